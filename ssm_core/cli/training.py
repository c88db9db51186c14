"""`ssm train` and `ssm finetune`."""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ssm_core.cli.common import (
    EncodingOption,
    FirstOption,
    HeaderOption,
    JsonOption,
    LabelOption,
    OriginalLabelsOption,
    PositiveOption,
    SecondOption,
    SheetOption,
    join_positive_labels,
    print_json,
    print_read_summary,
    print_table,
    show_progress_bar,
)
from ssm_core.errors import InputError
from ssm_core.training.hyperparameters import Hyperparameters

if TYPE_CHECKING:
    from ssm_core.storage.history import History
    from ssm_core.training.recipes import Recipe

_DATA_HELP = "A labelled file, a saved data set, or a corpus split such as bq:train."
TestOption = Annotated[
    str | None,
    typer.Option(metavar="DATA", help="A fixed test set, whose pairs never reach training."),
]
EpochsOption = Annotated[int | None, typer.Option(help="The number of epochs; the best is saved.")]
LearningRateOption = Annotated[float | None, typer.Option(help="The peak learning rate.")]
LossOption = Annotated[
    str | None, typer.Option(help="The loss: m, im, c, ic or o. By default, the model's own.")
]
KOption = Annotated[float | None, typer.Option(help="The smoothing weight of the loss im.")]
MOption = Annotated[float | None, typer.Option(help="The margin of the losses ic and o.")]
POption = Annotated[float | None, typer.Option(help="The weight of the error to 0.5 in loss o.")]
QOption = Annotated[float | None, typer.Option(help="The weight of cross-entropy in loss o.")]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Replace your own model of that name.")
]


class Step(StrEnum):
    prepare = "prepare"
    fit = "fit"
    finish = "finish"


def _drop_unset[T](**values: T | None) -> dict[str, T]:
    return {name: value for name, value in values.items() if value is not None}


@contextmanager
def _show_training_progress(name: str, to_stderr: bool) -> Iterator[Callable[[History], None]]:
    """Yield a callback that draws a progress bar, and prints the status after each epoch."""
    from ssm_core.training.fit import format_status

    with show_progress_bar(name) as update_progress:

        def report_progress(history: History) -> None:
            text = f"{name}: {format_status(history)}"
            update_progress(history.losses[-1].epoch / history.planned_epochs, text)
            is_logged = not (to_stderr or sys.stderr.isatty())
            if is_logged or history.losses[-1].epoch == len(history.epochs):
                print(text, flush=True, file=sys.stderr if to_stderr else sys.stdout)

        yield report_progress


def _train_on_data(
    data: str,
    test: str | None,
    read_options: dict[str, Any],
    *,
    base: str,
    from_scratch: bool,
    name: str,
    replace: bool,
    overrides: Hyperparameters,
    as_json: bool,
) -> None:
    """Train the user model `name` on `data`, and print its comparison on the test set."""
    from ssm_core.training.finetune import finetune, get_new_model_directory
    from ssm_core.training.lesson import plan_lesson, read_named_pairs

    directory, test_pairs = get_new_model_directory(name, replace), None
    with print_read_summary() as summary:
        pairs = read_named_pairs(data, summary=summary, **read_options)
    if test is not None:
        with print_read_summary("Test set: ") as summary:
            test_pairs = read_named_pairs(test, summary=summary, **read_options)
    dataset = plan_lesson(pairs, base, test=test_pairs, from_scratch=from_scratch)
    loss, schedule = dataset.resolve_settings(overrides)
    typer.echo("\n".join(dataset.split_sizes.format_summary()), err=as_json)
    with _show_training_progress(name, to_stderr=True) as report_progress:
        result = finetune(dataset, name, replace=replace, on_log=report_progress, **vars(overrides))
    if as_json:
        print_json(
            dataclasses.asdict(result)
            | {"helped": result.is_improvement, "outcome": result.outcome}
            | {"required_pairs": result.required_pair_count, "folder": str(directory)}
            | {"loss": loss, "schedule": schedule}
        )
        return
    table = result.build_metric_table()
    print_table(list(table.columns), table.to_numpy().tolist())
    print(result.verdict(), result.format_forgetting(), sep="\n")
    print(f"Wrote {directory}: use it with --model {name}")


def finetune_model(
    data: Annotated[str, typer.Argument(help=_DATA_HELP)],
    name: Annotated[str, typer.Option(help="The new model's name.")],
    base: Annotated[str, typer.Option("--from", help="The model to start from.")] = "auto",
    test: TestOption = None,
    epochs: EpochsOption = None,
    learning_rate: LearningRateOption = None,
    loss: LossOption = None,
    k: KOption = None,
    m: MOption = None,
    p: POption = None,
    q: QOption = None,
    seed: Annotated[int, typer.Option(min=1, help="The seed of data order and dropout.")] = 1,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
    original_labels: OriginalLabelsOption = False,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Adapt a model to your labelled pairs, and test whether that helped."""
    read_options: dict[str, Any] = {"first": first, "second": second, "label": label}
    read_options |= {"header": header, "sheet": sheet, "encoding": encoding}
    _train_on_data(
        data,
        test,
        read_options
        | {"positive": join_positive_labels(positive), "original_labels": original_labels},
        base=base,
        from_scratch=False,
        name=name,
        replace=replace,
        overrides=Hyperparameters(
            epochs, learning_rate, loss, _drop_unset(k=k, m=m, p=p, q=q), seed
        ),
        as_json=as_json,
    )


def _train_recipes(
    items: list[Recipe | str],
    name: str | None,
    out: Path | None,
    until: Step,
    replace: bool,
    as_json: bool,
) -> None:
    """Train each of `items` on its own corpus, or resume it."""
    from ssm_core.storage.config import read_config
    from ssm_core.training.baselines import record_baseline
    from ssm_core.training.device import get_distributed_state
    from ssm_core.training.export import export_checkpoint
    from ssm_core.training.fit import fit_run
    from ssm_core.training.plan import choose_model_name, find_finished_model
    from ssm_core.training.preprocessing.prepare import prepare_run

    if name is not None and len(items) > 1:
        raise InputError(f"name applies to one recipe, got {len(items)}.")
    names = [choose_model_name(item, name, out) for item in items]
    may_replace = replace or out or until != Step.finish
    finished = [
        None if may_replace else find_finished_model(item, model_name)
        for item, model_name in zip(items, names, strict=True)
    ]
    processes, records = get_distributed_state(), []
    should_export = until == Step.finish and processes.is_main_process

    def print_status(text: str) -> None:
        processes.print(text, flush=True, file=sys.stderr if as_json else sys.stdout)

    for item, model_name, directory in zip(items, names, finished, strict=True):
        if directory:
            print_status(f"{model_name}: already in {directory}; --replace writes it again")
        elif isinstance(item, str):
            if not should_export:
                continue
            directory = record_baseline(item, out, model_name)
            print_status(f"{model_name}: recorded in {directory}")
        else:
            print_status(f"{item.name}: preparing")
            with processes.main_process_first():
                directory = prepare_run(item)
            if until != Step.prepare:
                with _show_training_progress(item.name, to_stderr=as_json) as report_progress:
                    fit_run(directory, report_progress)
            if should_export:
                recipe = dataclasses.replace(item, name=model_name)
                directory = export_checkpoint(recipe, directory, out)
            print_status(f"{model_name}: written to {directory}")
        accuracy = read_config(directory).accuracy if should_export else None
        records.append({"name": model_name, "folder": str(directory), "accuracy": accuracy})
    if as_json and processes.is_main_process:
        print_json(records[0] if len(records) == 1 else records)


def train_models(
    recipes: Annotated[list[str], typer.Argument(help="Model names, or `all`.")],
    data: Annotated[
        str | None, typer.Option(help=f"{_DATA_HELP} By default, the recipe's corpus.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The model's name. A shipped name gets the suffix -local.")
    ] = None,
    test: TestOption = None,
    epochs: EpochsOption = None,
    learning_rate: LearningRateOption = None,
    loss: LossOption = None,
    k: KOption = None,
    m: MOption = None,
    p: POption = None,
    q: QOption = None,
    seed: Annotated[int, typer.Option(min=1, help="Other seeds are named NAME.seedN.")] = 1,
    paper_schedule: Annotated[
        bool, typer.Option("--paper-schedule", help="The paper's long schedule, for a GPU.")
    ] = False,
    teacher: Annotated[
        bool, typer.Option("--teacher", help="Distil from a fine-tuned transformer, for a GPU.")
    ] = False,
    until: Annotated[Step, typer.Option(help="Stop after this step.")] = Step.finish,
    out: Annotated[
        Path | None, typer.Option(help="Write here, sharing frozen tables, as in checkpoints/.")
    ] = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
    original_labels: OriginalLabelsOption = False,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Train models by their recipes, on their own corpus or on your pairs."""
    from ssm_core.training.plan import override_recipe, plan_training

    overrides = Hyperparameters(epochs, learning_rate, loss, _drop_unset(k=k, m=m, p=p, q=q))
    items = plan_training(recipes, seed, epochs, paper_schedule, teacher)
    read_options = _drop_unset(
        first=first,
        second=second,
        label=label,
        positive=join_positive_labels(positive),
        header=header,
        sheet=sheet,
        encoding=encoding,
        original_labels=original_labels or None,
    )
    if data is None:
        if unused := [*_drop_unset(test=test), *read_options]:
            option = unused[0].replace("_", "-")
            raise InputError(f"--{option} applies only with --data, such as lcqmc:train.")
        items = [override_recipe(item, overrides) for item in items]
        _train_recipes(items, name, out, until, replace, as_json)
        return
    if len(items) > 1 or name is None:
        raise InputError("--data needs one recipe, and --name for the new model.")
    corpus_options = {"paper-schedule": paper_schedule, "teacher": teacher, "out": out}
    for option, value in (corpus_options | {"until": until != Step.finish}).items():
        if value:
            raise InputError(f"--{option} applies only to a recipe's own corpus: omit --data.")
    _train_on_data(
        data,
        test,
        read_options,
        base=recipes[0],
        from_scratch=True,
        name=name,
        replace=replace,
        overrides=dataclasses.replace(overrides, seed=seed),
        as_json=as_json,
    )
