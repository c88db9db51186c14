"""The `ssm models` commands."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ssm_core.cli.common import (
    EncodingOption,
    FirstOption,
    HeaderOption,
    JsonOption,
    LabelOption,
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

if TYPE_CHECKING:
    from ssm_core.matcher.protocol import ModelInfo

app = typer.Typer()

_DATA_HELP = "A labelled file, a saved data set or a corpus split. Half of its pairs are used."
_FILE_OPTIONS = ("first", "second", "label", "positive", "header", "sheet", "encoding")
_ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Replace your added model of this name.")
]
_NameArgument = Annotated[str, typer.Argument(help="A Hugging Face model or ensemble of yours.")]


def _print_notes(*names: str) -> None:
    """Print the origin, the calibration state and the saved threshold of each of `names`."""
    from ssm_core.locales.translator import Translator
    from ssm_core.matcher.notes import list_model_notes, list_origins

    for name in names:
        for origin in list_origins(name, Translator("en")):
            print(f"{name}: {origin}")
        for note in list_model_notes(name, Translator("en")):
            print(note)


def _read_fitting_data(data: str | None, context: typer.Context) -> dict[str, Any]:
    """Read `data` with the command's file options into `pairs` and `dataset` arguments."""
    if data is None:
        return {}
    from ssm_core.evaluation.datasets import resolve_dataset

    dataset = resolve_dataset(data, allow_files=True)
    options = {name: context.params[name] for name in _FILE_OPTIONS}
    options["positive"] = join_positive_labels(options["positive"])
    with print_read_summary() as summary:
        return {"pairs": dataset.read_pairs(**options, summary=summary), "dataset": dataset.name}


def _get_source(info: ModelInfo) -> str:
    if info.registration_directory:
        return "ensemble" if info.stack else "added"
    return "yours" if info.checkpoint and not info.checkpoint.is_shipped else "shipped"


def _format_cell(key: str, value: object) -> str:
    return "-" if value is None else format(value, ".2%" if key.endswith("accuracy") else "")


@app.callback(invoke_without_command=True)
def print_models(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the models with their recorded accuracy, add others, or save a threshold."""
    if context.invoked_subcommand:
        return
    from ssm_core.matcher.registry import is_uncalibrated, list_models, resolve_model
    from ssm_core.storage.catalogue import list_recorded_checkpoints

    models, errors = list_models()
    for error in errors:
        typer.echo(error, err=True)
    configs = {entry.name: entry.config for entry in list_recorded_checkpoints()[0]}
    rows: list[dict[str, Any]] = []
    for name, info in models.items():
        config, entry = configs.get(name), info.checkpoint
        rows.append(
            {
                "name": name,
                "language": ",".join(info.languages if entry else resolve_model(name)),
                "corpus": config and config.corpus,
                "dev_accuracy": config and config.accuracy["dev"],
                "test_accuracy": config and config.accuracy["test"],
                "threshold": info.threshold,
                "source": _get_source(info),
            }
        )
    if as_json:
        for row, info in zip(rows, models.values(), strict=True):
            if point := info.operating_point:
                row["default_threshold"] = info.calibration.threshold
                row |= {"review_band": point.review_band, "target": point.target}
            if info.registration_directory:
                row["calibrated"] = not is_uncalibrated(info.name)
        print_json(rows)
        return
    cells = [[_format_cell(*item) for item in row.items()] for row in rows]
    print_table(["Name", "Language", "Data", "Dev", "Test", "Threshold", "Source"], cells)
    _print_notes(*(n for n, i in models.items() if i.operating_point or i.registration_directory))


@app.command("add")
def register_model(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="A Hugging Face id, or a directory.")],
    name: Annotated[str, typer.Option(help="The name to use with --model.")],
    data: Annotated[str | None, typer.Option("--calibrate", help=_DATA_HELP)] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option("--language", help="zh or en (repeatable). By default, as its card says."),
    ] = None,
    prompt: Annotated[str, typer.Option(help="A prefix for each input, such as 'query: '.")] = "",
    replace: _ReplaceOption = False,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Add a Hugging Face embedding model or cross-encoder."""
    from ssm_core.evaluation.added_models import add_model

    options = _read_fitting_data(data, context)
    options.update(languages=languages or (), prompt=prompt)
    with show_progress_bar("Downloading, then calibrating" if data else "Downloading") as progress:
        add_model(source, name, **options, replace=replace, progress=progress)
    _print_notes(name.lower())


@app.command("calibrate")
def calibrate_registered_model(
    context: typer.Context,
    name: _NameArgument,
    data: Annotated[str, typer.Argument(help=_DATA_HELP)],
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Calibrate a Hugging Face model, or fit an ensemble again. Its saved threshold is reset."""
    from ssm_core.evaluation.added_models import calibrate_model

    options = _read_fitting_data(data, context)
    with show_progress_bar("Scoring") as progress:
        calibrate_model(name, **options, progress=progress)
    _print_notes(name.lower())


@app.command("stack")
def create_ensemble(
    context: typer.Context,
    models: Annotated[list[str] | None, typer.Argument(help="Two or more models.")] = None,
    name: Annotated[str | None, typer.Option(help="The name to use with --model.")] = None,
    data: Annotated[str | None, typer.Option(help=_DATA_HELP)] = None,
    ready_made: Annotated[
        bool,
        typer.Option("--ready-made", help="Use Align and multilingual MiniLM; --data is optional."),
    ] = False,
    replace: _ReplaceOption = False,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Stack models by logistic regression, and save the ensemble as a model."""
    from ssm_core.evaluation import added_models

    if bool(models) == ready_made or (models and not (name and data)):
        raise InputError("Give either two or more models with --data and --name, or --ready-made.")
    name, options = name or added_models.READY_MADE_ENSEMBLE, _read_fitting_data(data, context)
    with show_progress_bar("Building the ensemble") as progress:
        if models:
            added_models.stack_models(models, name, **options, replace=replace, progress=progress)
        else:
            added_models.add_ready_made_ensemble(
                name, **options, replace=replace, progress=progress
            )
    _print_notes(name.lower())


@app.command("remove")
def remove_registered_model(name: _NameArgument) -> None:
    """Remove a Hugging Face model or an ensemble. Downloads and directories are not deleted."""
    from ssm_core.evaluation.added_models import remove_model

    remove_model(name)
    print(f"Removed {name}.")


@app.command("suggest")
def print_suggestions() -> None:
    """List Hugging Face models that are worth trying."""
    from ssm_core.locales.translator import Translator
    from ssm_core.matcher.suggestions import SUGGESTED_MODELS

    for source, model in SUGGESTED_MODELS.items():
        print(f"# {model.format_description(Translator('en'))}")
        print(f"ssm models add {source} --name {model.name}")


@app.command("set-threshold")
def set_threshold(
    name: Annotated[str, typer.Argument(help="A model's name or directory, or auto.")],
    value: Annotated[float | None, typer.Argument(help="Above 0 and at most 1.")] = None,
    review_band: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Scores from LOW to below HIGH go to a person."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Restore the model's own.")] = False,
) -> None:
    """Save the threshold that every command, page and program then uses for a model."""
    from ssm_core.matcher.notes import format_threshold
    from ssm_core.matcher.registry import reset_operating_point, resolve_model, save_operating_point
    from ssm_core.storage.operating_points import OperatingPoint

    if reset == (value is not None) or (reset and review_band):
        raise InputError("Give either VALUE, such as 0.8, or --reset alone.")
    if value is not None:
        save_operating_point(name, OperatingPoint(value, review_band))
        _print_notes(name)
        return
    reset_operating_point(name)
    for language, info in resolve_model(name).items():
        print(f"{info.name} ({language}): the threshold is {format_threshold(info.threshold)}.")
