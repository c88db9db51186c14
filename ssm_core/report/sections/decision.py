"""The recommendation, and the comparisons with the current system that it rests on."""

import numpy as np

from ssm_core.charts.theme import GREY, get_model_colour
from ssm_core.evaluation.switching import Gain, Recommendation
from ssm_core.locales.names import METRIC_NAMES
from ssm_core.locales.translator import Translator
from ssm_core.report.content import Cell, Chart, Headline, Section, Series, Table, format_cell
from ssm_core.report.decision_data import DecisionReportData, Training
from ssm_core.report.findings import format_column_rule, format_model_title, format_p_value
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import ModelEvaluation
from ssm_core.report.sections.common import (
    format_source_line,
    format_threshold_cell,
    make_columns,
    make_sheet,
)
from ssm_core.report.sections.operations import compute_error_counts, format_volume
from ssm_core.report.sections.systems import (
    format_current,
    format_name,
    format_system_title,
    get_system_colour,
    list_ranked_systems,
    list_slide_systems,
)


def _format_points(fraction: float) -> str:
    """Format `fraction` in percentage points, with enough decimals to show its sign."""
    return f"{100 * fraction:+.{1 if abs(fraction) >= 0.0005 else 2}f}"


def format_gain_values(gain: Gain) -> dict[str, object]:
    """Return the values for a message on `gain`."""
    return {
        "value": 100 * gain.value,
        "change": _format_points(gain.value),
        "low": _format_points(gain.low),
        "high": _format_points(gain.high),
        "fixed": gain.fixed_count,
        "broken": gain.broken_count,
        "p": format_p_value(gain.p_value),
    }


def _format_recommendation(data: DecisionReportData, translate: Translator) -> str:
    decision = data.decision
    gain = decision.gains[decision.best]
    if decision.retuning_gain and decision.recommendation == Recommendation.RETUNE:
        gain = decision.retuning_gain
    key = str(decision.recommendation)
    if key == Recommendation.SWITCH and data.retuned:
        key = "switch_over_retuned"
    return translate(
        f"{'baseline_' if data.is_stand_in else ''}recommendations.{key}",
        model=format_name(data.best, translate),
        current=format_name(data.current, translate),
        value=100 * gain.value,
    )


def _build_headlines(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Headline]:
    is_retuning = data.decision.recommendation == Recommendation.RETUNE
    systems = data.current, data.retuned if data.retuned and is_retuning else data.best
    figures = {
        "accuracy": [format_cell(each.metrics.accuracy) for each in systems],
        "errors": [f"{sum(compute_error_counts(each, options)):,}" for each in systems],
        "automated": [f"{data.get_automation(each, options).automated:.0%}" for each in systems],
    }
    values = {"volume": format_volume(options, translate), "precision": 100 * options.precision}
    before, after = (format_system_title(each, data, translate) for each in systems)
    return [
        Headline(
            " → ".join(cells),
            translate(f"decision_headlines.{key}", **values),
            f"{before} → {after}",
        )
        for key, cells in figures.items()
    ]


def _list_next_steps(data: DecisionReportData, translate: Translator) -> list[str]:
    decision = data.decision
    if not data.sample.has_both_classes:
        return [translate("decision.one_class")]
    is_trained = any(training.after is data.best for training in data.trainings)
    points = 100 * max(abs(decision.gains[decision.best].value), decision.min_gain, 0.01)
    step = translate(
        f"next_steps.{decision.recommendation}",
        threshold=format_threshold_cell(data.retuned or data.current),
        model=format_name(data.best, translate),
        count=decision.required_pair_count,
        labelled=len(data.sample),
        points=points,
        minimum=100 * decision.min_gain,
    )
    has_advice = not is_trained and decision.recommendation != Recommendation.INCONCLUSIVE
    return [translate.join_sentences([step, translate("next_steps.train")]) if has_advice else step]


def build_decision_sections(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    decision = data.decision
    points = [
        translate(
            "decision.evidence",
            model=format_name(data.best, translate),
            current=format_current(data, translate, is_retuned=data.retuned is not None),
            **format_gain_values(decision.gains[decision.best]),
        )
    ]
    if len(decision.gains) > 1:
        points.append(translate("decision.basis", count=len(decision.gains)))
    if data.retuned:
        values = {"accuracy": data.retuned.metrics.accuracy}
        threshold = format_threshold_cell(data.retuned)
        points.append(translate("decision.retuned", threshold=threshold, **values))
    if count := data.current.metrics.refused:
        points.append(translate("decision.unscored", count=count))
    if data.is_stand_in:
        points.append(translate("decision.stand_in", current=format_name(data.current, translate)))
    if decision.recommendation == Recommendation.SWITCH and (speed := data.get_speed(data.best)):
        model = format_name(data.best, translate)
        points.append(
            translate("decision.latency", model=model, latency=1000 * speed.median_latency)
        )
    points += _list_next_steps(data, translate)
    return [
        Section(
            translate("topics.decision"),
            _format_recommendation(data, translate),
            points=points,
            source=format_source_line(data, translate),
            headlines=_build_headlines(data, options, translate),
            sheets=[_build_decision_sheet(data, translate)],
        )
    ]


def _get_gain(evaluation: ModelEvaluation, data: DecisionReportData) -> Gain | None:
    return data.decision.gains.get(evaluation.model)


def _build_decision_sheet(data: DecisionReportData, translate: Translator) -> Table:
    rows: list[list[Cell]] = []
    for each in list_ranked_systems(data):
        cells: list[Cell] = [None] * 6
        if gain := _get_gain(each, data):
            cells = [*(100 * value for value in gain[:3]), *gain[3:]]
        rows.append([format_system_title(each, data, translate), each.metrics.accuracy, *cells])
    keys = "system accuracy% gain+ gain_low+ gain_high+ p_value. fixed# broken#"
    return make_sheet("decision", keys, rows, translate)


def _format_threshold_policy(data: DecisionReportData, translate: Translator) -> str:
    fixed = [each for each in data.evaluations if each.scores.selected_threshold is None]
    if len(fixed) == len(data.evaluations):
        return translate("decision.own_thresholds")
    names = translate.join_items([format_name(each, translate) for each in fixed])
    return translate(f"decision.{'mixed' if fixed else 'tuned'}_thresholds", models=names)


def _build_metric_table(data: DecisionReportData, translate: Translator) -> Table:
    systems = list_slide_systems(data)
    has_refusals = any(each.metrics.refused for each in systems)
    keys = "system threshold. accuracy% precision% recall% f1% auc% gain+ gain_interval+"
    rows = []
    for each in systems:
        row: list[Cell] = [format_system_title(each, data, translate), format_threshold_cell(each)]
        row += [getattr(each.metrics, name) for name in METRIC_NAMES]
        if gain := _get_gain(each, data):
            interval = translate("decision.interval", **format_gain_values(gain))
            row += _format_points(gain.value), interval
        else:
            row += None, None
        rows.append([*row, each.metrics.refused] if has_refusals else row)
    columns = make_columns(f"{keys} refused#" if has_refusals else keys, translate)
    bold_rows = [index for index, each in enumerate(systems) if each in (data.current, data.best)]
    return Table(translate("topics.comparison"), columns, rows, bold_rows=bold_rows)


def build_comparison_sections(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    systems, gains = list_slide_systems(data), data.decision.gains.values()
    bars = Series(
        translate("columns.accuracy"),
        [each.metrics.accuracy for each in systems],
        [get_system_colour(each, data) for each in systems],
    )
    titles = [format_system_title(each, data, translate) for each in systems]
    current = format_current(data, translate, is_retuned=data.retuned is not None)
    winner_count = sum(gain.low > 0 for gain in gains)
    key = "winners" if winner_count > 1 else "one_winner" if winner_count else "no_winner"
    values = {"model": format_name(data.best, translate), "current": current, "count": len(gains)}
    rate = data.sample.match_rate
    points = [
        translate("decision.same_pairs", count=len(data.sample)),
        _format_threshold_policy(data, translate),
        translate("decision.majority", rate=rate, majority=max(rate, 1 - rate)),
        translate("decision.correction"),
    ]
    topic, source = translate("topics.comparison"), format_source_line(data, translate)
    finding = translate(f"decision.{key}", winners=winner_count, **values)
    chart = Chart("bars", bars.name, titles, [bars])
    top = max(data.evaluations, key=lambda each: each.metrics.auc)
    auc_key = "auc" if top is not data.current else "current_auc"
    auc_finding = translate(
        f"decision.{auc_key if top.metrics.auc >= 0 else 'no_auc'}",
        model=format_name(top, translate),
        auc=top.metrics.auc,
        current_auc=data.current.metrics.auc,
        current=format_current(data, translate),
    )
    notes = [translate("comparison.glossary"), translate("decision.gain", current=current)]
    notes += filter(
        None, (format_column_rule(e.name, e.scores, translate) for e in data.evaluations)
    )
    if any(each.metrics.refused for each in systems):
        notes.append(translate("evaluation.refused"))
    table = _build_metric_table(data, translate)
    return [
        Section(topic, finding, [chart], list(dict.fromkeys(points)), source),
        Section(topic, auc_finding, [table], list(dict.fromkeys(notes)), source),
    ]


def _build_training_section(
    training: Training, data: DecisionReportData, translate: Translator
) -> Section:
    result, before, after = training
    model, base = format_name(after, translate), format_model_title(result.base, translate)
    if before:
        figures = [[getattr(e.metrics, name) for name in METRIC_NAMES] for e in (before, after)]
        gain = data.sample.estimate_gain(before.scores.is_correct, after.scores.is_correct)
        (low, high), source = (gain.low, gain.high), format_source_line(data, translate)
        note = translate("decision.evidence", model=model, current=base, **format_gain_values(gain))
    else:
        recorded = [
            [each[name][0] for name in METRIC_NAMES] for each in (result.before, result.after)
        ]
        figures = np.array(recorded, float).tolist()
        (low, high), source = result.gain.interval, ""
        note = translate("decision.recorded", count=result.parts.test)
    table = "scratch_findings" if result.recipe else "finetuning_findings"
    outcome = "improved" if low > 0 else "degraded" if high < 0 else "inconclusive"
    names = {"model": model, "base": base}
    accuracies = {"before": figures[0][0], "after": figures[1][0]}
    finding = translate(f"{table}.{outcome}", count=result.parts.train, **accuracies, **names)
    series = [
        Series(translate(f"{table}.before", **names), figures[0], [GREY]),
        Series(translate(f"{table}.after", **names), figures[1], [get_model_colour(after.name)]),
    ]
    metrics = [translate(f"columns.{name}") for name in METRIC_NAMES]
    chart = Chart("columns", translate("decision.unseen_pairs"), metrics, series)
    points = [note, result.format_forgetting(translate.language)]
    return Section(translate("topics.finetuning"), finding, [chart], points, source)


def build_training_sections(
    data: DecisionReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    return [_build_training_section(each, data, translate) for each in data.trainings]
