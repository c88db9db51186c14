"""`ssm evaluate` and `ssm threshold`."""

import math
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from ssm_core.cli.common import (
    CrossValidateOption,
    EncodingOption,
    FirstOption,
    HeaderOption,
    JsonOption,
    LabelOption,
    OriginalLabelsOption,
    PositiveOption,
    ScoreColumnOption,
    SecondOption,
    SheetOption,
    join_positive_labels,
    print_json,
    print_read_summary,
    print_table,
)
from ssm_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from ssm_core.arrays import Interval
    from ssm_core.evaluation.datasets import DatasetInfo
    from ssm_core.evaluation.metrics import LabelledScores

_DataArgument = Annotated[
    str, typer.Argument(help="A labelled file, a saved data set, lcqmc:test or challenge:zh.")
]


def _read_pairs(
    data: str, models: list[str], score_columns: list[str], context: typer.Context
) -> tuple[DatasetInfo, pd.DataFrame]:
    """Read `data` with the command's file options, unless one of `models` was trained on it."""
    from ssm_core.evaluation.datasets import resolve_dataset
    from ssm_core.evaluation.leakage import check_held_out_split

    dataset = resolve_dataset(data, allow_files=True)
    for model in models:
        check_held_out_split(model, dataset)
    names = "first", "second", "label", "header", "sheet", "encoding", "original_labels"
    options = {name: context.params[name] for name in names}
    options["positive"] = join_positive_labels(context.params["positive"])
    with print_read_summary() as summary:
        return dataset, dataset.read_pairs(score_columns, summary=summary, **options)


def _print_estimates(estimates: dict[str, tuple[float, Interval]]) -> None:
    rows = [
        [title, "undefined", ""]
        if math.isnan(value)
        else [title, f"{value:.2%}", "{:.2%} to {:.2%}".format(*interval)]
        for title, (value, interval) in estimates.items()
    ]
    print_table(["Metric", "Value", "95% interval"], rows)


def _describe_system(model: str, scores: LabelledScores) -> dict[str, object]:
    """Return the JSON fields that identify a system and its threshold."""
    record: dict[str, object] = {"model": scores.column.name if scores.column else model}
    if scores.column:
        record["direction"] = "higher" if scores.sign > 0 else "lower"
    if scores.column or scores.selected_threshold is not None:
        record["threshold"] = scores.threshold
        record["cross_validated"] = scores.selected_threshold is not None
    return record


def _print_comparison(results: dict[str, LabelledScores]) -> None:
    """Print a row for each system, with a paired test against the first column or model."""
    from ssm_core.evaluation.significance import compare_on_common_rows
    from ssm_core.locales.names import METRIC_NAMES
    from ssm_core.report.content import format_cell
    from ssm_core.report.findings import format_p_value

    reference_name = max(results, key=lambda name: bool(results[name].column))
    reference, rows = results[reference_name], []
    for name, scores in results.items():
        row = [name, *(format_cell(getattr(scores.metrics, key)) for key in ("accuracy", "auc"))]
        if name != reference_name:
            with suppress(InputError):  # no pair counts for both
                test = compare_on_common_rows(scores, reference)
                row += [f"{test.only_first:,}", f"{test.only_second:,}"]
                row.append(format_p_value(test.p_value))
        rows.append(row)
    print(f"\nAgainst {reference_name}")
    header = ["System", METRIC_NAMES["accuracy"], METRIC_NAMES["auc"], "Fixes", "Breaks"]
    print_table([*header, "McNemar's test"], rows)


def evaluate_models(
    context: typer.Context,
    data: _DataArgument,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="A name, a directory or auto (default). Repeat to compare."),
    ] = None,
    score_columns: ScoreColumnOption = None,
    cross_validate: CrossValidateOption = False,
    original_labels: OriginalLabelsOption = False,
    as_json: JsonOption = False,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Evaluate models and score columns on labelled pairs, without a model's training pairs."""
    from ssm_core.evaluation.corrections import count_corrections
    from ssm_core.evaluation.scoring import USER_DATA_BASELINES, evaluate_model
    from ssm_core.locales.names import METRIC_NAMES
    from ssm_core.locales.translator import Translator
    from ssm_core.matcher.registry import AUTO
    from ssm_core.matcher.scorers.column import list_column_models
    from ssm_core.report.findings import list_evaluation_notes

    models = models or ([] if as_json and score_columns else [AUTO])
    dataset, pairs = _read_pairs(data, models, score_columns or [], context)
    if score_columns or not as_json:  # JSON has only the systems on the command line
        models = [*models, *list_column_models(pairs)]
    results = {name: evaluate_model(name, pairs, cross_validate) for name in dict.fromkeys(models)}
    translate, unlabelled = Translator("en"), int(pairs["label"].isna().sum())
    records = []
    if cross_validate:
        typer.echo(translate("decision_rule.cross_validated"), err=as_json)
    for model, scores in results.items():
        metrics = scores.metrics
        for note in list_evaluation_notes(model, scores, translate, dataset.name):
            typer.echo(note, err=as_json)
        if as_json:
            extra = {
                "confusion": metrics.confusion._asdict(),
                "unlabelled": unlabelled,
                "trained_on": scores.seen_count,
            }
            if correction_count := count_corrections(pairs):
                extra["corrections"] = correction_count
            records.append(_describe_system(model, scores) | asdict(metrics) | extra)
            continue
        suffix = f"; {unlabelled:,} more have no label and are left out" if unlabelled else ""
        print(f"{model} on {metrics.n:,} pairs, {metrics.refused:,} refused{suffix}")
        intervals = metrics.intervals
        _print_estimates({t: (getattr(metrics, k), intervals[k]) for k, t in METRIC_NAMES.items()})
    if as_json:
        print_json(records if len(records) > 1 else records[0])
        return
    for name in USER_DATA_BASELINES if dataset.is_user_data else ():
        with suppress(InputError):  # a baseline may refuse every pair that a column scores
            results[name] = results.get(name) or evaluate_model(name, pairs, cross_validate)
    if len(results) > 1:
        _print_comparison(results)


def select_threshold(
    context: typer.Context,
    data: _DataArgument,
    model: Annotated[str | None, typer.Option(help="A name, a directory or auto.")] = None,
    score_column: Annotated[
        str | None, typer.Option(metavar="NAME[:lower]", help="A column, instead of a model.")
    ] = None,
    precision: Annotated[float | None, typer.Option(help="A minimum, such as 0.95.")] = None,
    recall: Annotated[
        float | None, typer.Option(help="A minimum. With --precision, a person reviews a band.")
    ] = None,
    false_match_cost: Annotated[float, typer.Option(help="Used without a target.")] = 1.0,
    missed_match_cost: Annotated[float, typer.Option(help="Used without a target.")] = 1.0,
    review_cost: Annotated[
        float | None, typer.Option(help="The cost of sending a pair to a person.")
    ] = None,
    match_rate: Annotated[
        float | None, typer.Option(help="The share of pairs that match. By default, the data's.")
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Save the result with the model.")] = False,
    original_labels: OriginalLabelsOption = False,
    as_json: JsonOption = False,
    first: FirstOption = None,
    second: SecondOption = None,
    label: LabelOption = None,
    positive: PositiveOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Select a threshold for a target precision or recall, or for costs, by cross-validation."""
    from ssm_core.evaluation.decision_rules import ThresholdGoal, select_decision_rule
    from ssm_core.evaluation.scoring import attach_labels, score_dataset
    from ssm_core.locales.translator import Translator
    from ssm_core.matcher.registry import AUTO, save_operating_point
    from ssm_core.matcher.scorers.column import list_column_models
    from ssm_core.report import findings, rule_findings

    if score_column and (model or save):
        raise InputError("--score-column cannot be combined with --model or --save.")
    costs = false_match_cost, missed_match_cost, review_cost
    goal, model = ThresholdGoal(precision, recall, *costs, match_rate), model or AUTO
    dataset, pairs = _read_pairs(data, [model], [score_column] if score_column else [], context)
    model = list_column_models(pairs)[0] if score_column else model
    predictions = score_dataset(model, pairs)
    predictions.raise_if_all_rejected()
    if model == AUTO and len(used_models := set(predictions.models) - {""}) == 1:
        (model,) = used_models  # the other language's model keeps its threshold
    selected = select_decision_rule(attach_labels(predictions, pairs), goal)
    _, rule, scores, outcome = selected
    translate = Translator("en")
    notes = findings.list_leakage_notes(model, scores, translate)
    notes += rule_findings.list_rule_caveats(selected, False, translate)
    if save:
        save_operating_point(model, selected.make_operating_point(dataset.name))
        notes.append(f"Saved as the threshold of {model}.")
    if as_json:
        band = sorted(scores.sign * bound for bound in (rule.low, rule.high))
        record = _describe_system(model, scores)
        record["review_band"] = band if rule.low < rule.high else None
        print_json(record | {"automated": outcome.automated} | outcome._asdict())
    else:
        print(f"{model}: {rule_findings.format_rule(rule, scores.sign, translate)}")
        print(rule_findings.format_rule_outcome(outcome, goal, translate))
        _print_estimates(
            {
                "Precision": (outcome.precision, outcome.precision_interval),
                "Recall": (outcome.recall, outcome.recall_interval),
            }
        )
    for note in notes:
        typer.echo(note, err=as_json)
