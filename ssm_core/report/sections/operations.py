"""What each system means in production: automation, expected errors, cost and latency."""

import os
from dataclasses import replace

from ssm_core.charts.theme import GREY, MATCH_COLOUR, NO_MATCH_COLOUR
from ssm_core.evaluation.switching import Recommendation
from ssm_core.locales.translator import Translator
from ssm_core.report.content import Cell, Chart, Section, Series
from ssm_core.report.decision_data import DecisionReportData
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import ModelEvaluation
from ssm_core.report.sections import quality
from ssm_core.report.sections.common import format_source_line, make_sheet
from ssm_core.report.sections.systems import (
    format_current,
    format_name,
    format_system_title,
    get_system_colour,
    list_ranked_systems,
    list_slide_systems,
)

_DEFAULT_VOLUME = 1_000
_SHARE_COLOURS = {"accepted": MATCH_COLOUR, "rejected": NO_MATCH_COLOUR, "reviewed": GREY}


def format_volume(options: ReportOptions, translate: Translator) -> str:
    key = "volumes.monthly" if options.volume else "volumes.default"
    return translate(key, count=options.volume or _DEFAULT_VOLUME)


def _scale_to_volume(share: float, options: ReportOptions) -> int:
    """Return `share` of the volume, to three significant digits, as it is an estimate."""
    return round(float(f"{share * (options.volume or _DEFAULT_VOLUME):.3g}"))


def compute_error_counts(evaluation: ModelEvaluation, options: ReportOptions) -> tuple[int, int]:
    """Return the false positives and false negatives at the match rate and volume of `options`."""
    confusion = evaluation.metrics.confusion
    _, fp, fn, _ = confusion.scale_to_thousand(options.match_rate or confusion.match_rate)
    return _scale_to_volume(fp / 1000, options), _scale_to_volume(fn / 1000, options)


def _format_reached_targets(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> str:
    outcome, model = data.get_automation(data.best, options), format_name(data.best, translate)
    if not outcome.accepted:
        return translate("automation.none_accepted", model=model)
    low, high = outcome.precision_interval
    values = {"precision": outcome.precision, "recall": outcome.recall, "low": low, "high": high}
    sentences = [translate("automation.reached", model=model, **values)]
    if round(outcome.precision, 2) < round(options.precision, 2):
        sentences.append(translate("automation.below_target"))
    if (before := data.get_automation(data.current, options)).accepted:
        current, precision = format_current(data, translate), before.precision
        sentences.append(
            translate("automation.current_reached", current=current, precision=precision)
        )
    return translate.join_sentences(sentences)


def build_automation_sections(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    systems = list_ranked_systems(data, has_retuned=False)
    titles = [format_system_title(each, data, translate) for each in systems]
    outcomes = [data.get_automation(each, options) for each in systems]
    count = len(list_slide_systems(data, has_retuned=False))
    series = [
        Series(translate(f"columns.{key}"), [getattr(o, key) for o in outcomes[:count]], [colour])
        for key, colour in _SHARE_COLOURS.items()
    ]
    chart = Chart("stack", translate("automation.chart"), titles[:count], series)
    rows = [
        (title, o.automated, o.accepted, o.rejected, o.reviewed, o.precision, o.recall)
        for title, o in zip(titles, outcomes, strict=True)
    ]
    keys = "system automated% accepted% rejected% reviewed% precision% recall%"
    sheet = make_sheet("automation", keys, rows, translate)
    current, best = outcomes[:2]
    values = {"precision": 100 * options.precision, "recall": 100 * options.recall}
    names = {"model": format_name(data.best, translate), "current": format_current(data, translate)}
    finding = translate(
        "automation.finding", after=best.automated, before=current.automated, **values, **names
    )
    points = [
        translate("automation.rule", **values),
        _format_reached_targets(data, options, translate),
        translate(
            "automation.workload",
            volume=format_volume(options, translate),
            before=_scale_to_volume(current.reviewed, options),
            after=_scale_to_volume(best.reviewed, options),
            **names,
        ),
    ]
    source = format_source_line(data, translate)
    return [Section(translate("topics.automation"), finding, [chart], points, source, (), [sheet])]


def build_outcome_sections(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    [section] = quality.build_outcome_sections(data, options, translate)
    counts = {each: compute_error_counts(each, options) for each in list_ranked_systems(data)}
    titles = {each: format_system_title(each, data, translate) for each in counts}
    series = [
        Series(titles[each], counts[each], [get_system_colour(each, data)])
        for each in dict.fromkeys([data.current, data.best, data.evaluations[0]])
    ]
    volume = format_volume(options, translate)
    names = [translate("outcome.false_match"), translate("outcome.missed_match")]
    chart = Chart("bars", translate("outcomes.errors", volume=volume), names, series, "count")
    finding = translate(
        "outcomes.comparison",
        volume=volume,
        model=format_name(data.best, translate),
        current=format_current(data, translate),
        before=sum(counts[data.current]),
        after=sum(counts[data.best]),
    )
    points = [translate("outcomes.terms"), section.points[0], translate("outcomes.no_review")]
    if data.retuned:
        points.append(translate("outcomes.retuned", count=sum(counts[data.retuned])))
    if data.decision.recommendation == Recommendation.INCONCLUSIVE:
        points.insert(0, translate("outcomes.inconclusive"))
    total = options.volume or _DEFAULT_VOLUME
    rows = [(titles[each], total, data.sample.match_rate, *counts[each]) for each in counts]
    keys = "system pairs# match_rate% false_positives# false_negatives#"
    sheets = [make_sheet("expected_errors", keys, rows, translate), *section.sheets]
    return [replace(section, finding=finding, exhibits=[chart], points=points, sheets=sheets)]


def _format_duration(seconds: float, translate: Translator) -> str:
    unit, size = next(
        (unit, size)
        for unit, size in (("hours", 3600), ("minutes", 60), ("seconds", 1))
        if seconds >= 2 * size or size == 1
    )
    return translate(f"durations.{unit}", count=f"{float(f'{seconds / size:.2g}'):,g}")


def build_cost_sections(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    volume, unknown = options.volume or _DEFAULT_VOLUME, translate("cost.unknown")
    rows: list[list[Cell]] = []
    durations: list[Cell] = []
    for each in list_ranked_systems(data, has_retuned=False):
        cells: list[Cell] = [unknown] * 4
        if speed := data.get_speed(each):
            rate, median, p95 = speed
            cells = [1000 * median, 1000 * p95, float(f"{rate:.2g}"), volume / rate]
        durations.append(_format_duration(volume / speed[0], translate) if speed else unknown)
        reviews = _scale_to_volume(data.get_automation(each, options).reviewed, options)
        rows.append([format_system_title(each, data, translate), *cells, reviews])
    keys = "system median_latency~ p95_latency~ speed# {} reviews#"
    sheet = make_sheet("cost", keys.format("seconds."), rows, translate)
    slide_rows = [[*row[:4], text, row[5]] for row, text in zip(rows, durations, strict=True)]
    slide_rows = slide_rows[: len(list_slide_systems(data, has_retuned=False))]
    table = make_sheet("cost", keys.format("duration."), slide_rows, translate)
    model, volume_text = format_name(data.best, translate), format_volume(options, translate)
    finding = translate("cost.not_measured", model=model)
    if speed := data.get_speed(data.best):
        values = {"latency": 1000 * speed.median_latency, "duration": durations[1]}
        finding = translate("cost.finding", model=model, volume=volume_text, **values)
    points = [
        translate("cost.latency"),
        translate("cost.basis", volume=volume_text, precision=100 * options.precision),
    ]
    if any(each.scores.column for each in data.evaluations):
        points.append(translate("cost.column"))
    source = translate("cost.source", cores=os.process_cpu_count())
    exhibits = [replace(table, bold_rows=(0, 1))]
    return [Section(translate("topics.cost"), finding, exhibits, points, source, (), [sheet])]
