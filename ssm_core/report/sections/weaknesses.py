"""The section on the primary model's weakest slices, with a sheet of its errors."""

import numpy as np

from ssm_core.analysis.cases import Cases
from ssm_core.analysis.slices import Slice
from ssm_core.charts.theme import GREY, NO_MATCH_COLOUR
from ssm_core.locales.translator import Translator
from ssm_core.matcher.validation import format_rejection
from ssm_core.report.content import Cell, Chart, Section, Series, Table, truncate_text
from ssm_core.report.decision_data import DecisionReportData
from ssm_core.report.findings import format_model_title
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import PairReportData
from ssm_core.report.sections.common import (
    format_dataset_source,
    format_dataset_title,
    format_kind,
    format_label,
    make_sheet,
)
from ssm_core.report.sections.systems import format_system_title, get_system_colour
from ssm_core.storage.notes import read_notes

_MAX_ERROR_ROWS = 20_000  # in the sheet
_MAX_SLICES = 4  # in the chart
_MAX_TITLE_LENGTH = 80
_CLASS_KEYS = {True: "matches", False: "non_matches"}


def _format_condition(key: str, cases: Cases, translate: Translator) -> str:
    for column in cases.extra_columns.columns:
        if key.startswith(f"{column}="):
            value = key.removeprefix(f"{column}=") or translate("slice_text.blank")
            if column == "kind":
                return translate("slices.kind", value=format_kind(value, translate))
            return translate("slice_text.equals", column=column, value=value)
    return translate(f"pair_conditions.{key}")


def _build_error_sheet(data: PairReportData, translate: Translator) -> Table:
    cases, notes = data.cases, read_notes()
    dataset_title = format_dataset_title(data.cases_dataset, translate)
    rows = []
    for case in cases.table[cases.is_error].head(_MAX_ERROR_ROWS).to_dict("records"):
        label = format_label(case["label"], translate)
        outcome = translate(f"outcome.{'refused' if case['rejection'] else case['outcome']}")
        rejection = format_rejection(case["rejection"], translate.language)
        note = notes[case["key"]].text if case["key"] in notes else ""
        pair = dataset_title, case["row"] + 1, case["sentence1"], case["sentence2"], label
        rows.append([*pair, outcome, case["score"], case["threshold"], rejection, note])
    keys = "data row# first second label outcome score. threshold. refusal note"
    return make_sheet("errors", keys, rows, translate)


def _format_slice(weak_slice: Slice, cases: Cases, translate: Translator) -> str:
    conditions = (_format_condition(key, cases, translate) for key in weak_slice.conditions)
    return translate("slice_text.conjunction").join(conditions)


def _format_group(label: bool | None, title: str, translate: Translator) -> str:
    return title if label is None else translate(f"slices.{_CLASS_KEYS[label]}", title=title)


def _build_slice_chart(
    data: PairReportData, slices: list[tuple[bool | None, Slice]], translate: Translator
) -> Chart:
    """Chart the error rate in each of `slices`, and then in all pairs with the same label."""
    cases, groups = data.cases, []
    labels = cases.table["label"].to_numpy(bool)
    class_masks = {None: np.ones_like(labels), True: labels, False: ~labels}
    for label, each in slices:
        title = truncate_text(_format_slice(each, cases, translate), _MAX_TITLE_LENGTH)
        masks = [class_masks[label], *(cases.conditions[key].mask for key in each.conditions)]
        groups.append((_format_group(label, title, translate), np.all(masks, axis=0)))
    for label in dict.fromkeys(label for label, _ in slices):
        key = "all" if label is None else f"all_{_CLASS_KEYS[label]}"
        groups.append((translate(f"slices.{key}"), class_masks[label]))
    names = [translate("slices.sized", title=title, count=mask.sum()) for title, mask in groups]
    rates = [float(cases.is_error[mask].mean()) for _, mask in groups]
    colours = [NO_MATCH_COLOUR] * len(slices) + [GREY] * (len(groups) - len(slices))
    series = [Series(translate("columns.error_rate"), rates, colours)]
    if isinstance(data, DecisionReportData):
        series = []
        for system in dict.fromkeys([data.current, data.evaluations[0]]):
            indices = np.searchsorted(system.scores.rows, cases.table["row"])
            is_error = ~system.scores.is_correct[indices]
            rates = [float(is_error[mask].mean()) for _, mask in groups]
            title = format_system_title(system, data, translate)
            series.append(Series(title, rates, [get_system_colour(system, data)]))
    return Chart("bars", translate("columns.error_rate"), names, series)


def build_slice_sections(
    data: PairReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    cases, model = data.cases, format_model_title(data.models[0], translate)
    error_count, pair_count = int(cases.is_error.sum()), len(cases.is_error)
    dataset_title = format_dataset_title(data.cases_dataset, translate)
    rows: list[list[Cell]] = []
    for label, each in data.slices:
        group = _format_group(label, _format_slice(each, cases, translate), translate)
        figures = each.size, each.errors, each.error_rate, *each.interval, each.overall_error_rate
        rows.append([dataset_title, group, *figures])
    keys = "data slice pairs# errors# error_rate% low% high% overall%"
    sheets = make_sheet("slices", keys, rows, translate), _build_error_sheet(data, translate)
    if worst := data.slices[:_MAX_SLICES]:
        label, weakest = worst[0]
        finding = translate(
            "slices.finding" if label is None else f"slices.{_CLASS_KEYS[label]}_finding",
            model=model,
            title=truncate_text(_format_slice(weakest, cases, translate), _MAX_TITLE_LENGTH),
            rate=weakest.error_rate,
            overall=weakest.overall_error_rate,
        )
        chart = _build_slice_chart(data, worst, translate)
    else:
        finding = translate("slices.none" if error_count else "slices.perfect")
        fp, fn = cases.metrics.confusion.false_matches, cases.metrics.confusion.missed_matches
        names = [translate("outcome.false_match"), translate("outcome.missed_match")]
        bars = Series(translate("columns.errors"), [fp, fn], [NO_MATCH_COLOUR])
        chart = Chart("bars", bars.name, names, [bars], "count")
    totals = translate("slices.errors", model=model, errors=error_count, count=pair_count)
    points = [totals, translate("slices.method")]
    if len(chart.series) > 1:
        points.append(translate("slices.selection", model=model))
    if data.dataset.pairs is None:
        missing_title = format_dataset_title(data.dataset, translate)
        points.append(translate("slices.substitute", data=missing_title))
    if error_count > _MAX_ERROR_ROWS:
        points.append(translate("slices.capped", limit=_MAX_ERROR_ROWS))
    source = format_dataset_source(data.cases_dataset, pair_count, translate)
    return [Section(translate("topics.slices"), finding, [chart], points, source, sheets=sheets)]
