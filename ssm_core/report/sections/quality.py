"""Sections on the models' metrics and expected outcomes on the selected pairs."""

import math
from dataclasses import replace

from ssm_core.charts.theme import get_model_colour
from ssm_core.errors import InputError
from ssm_core.locales.names import METRIC_NAMES
from ssm_core.locales.translator import Message, Translator, format_count_per_hundred
from ssm_core.matcher.notes import format_threshold, list_prefixed_notes
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.matcher.registry import AUTO_MODELS, resolve_model
from ssm_core.report.content import (
    Cell,
    Chart,
    Column,
    Headline,
    Section,
    Series,
    Table,
    format_cell,
)
from ssm_core.report.findings import (
    format_accuracy,
    format_column_rule,
    format_model_comparison,
    format_model_title,
)
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import ModelEvaluation, PairReportData
from ssm_core.report.sections.common import (
    OUTCOME_COLOURS,
    format_dataset_title,
    format_score,
    format_source_line,
    format_threshold_cell,
    make_columns,
    make_sheet,
)
from ssm_core.storage.benchmarks import read_benchmark_results

_MIN_RELIABLE_PAIRS = 200


def _list_model_infos(evaluation: ModelEvaluation) -> list[ModelInfo]:
    """Resolve the model of `evaluation`, without an operating point that it did not use."""
    try:
        infos = resolve_model(evaluation.model).values()
    except InputError:  # a score column, or a model with only a record
        return []
    is_mixed = math.isnan(evaluation.threshold)
    return [
        info
        if is_mixed or info.threshold == evaluation.threshold
        else replace(info, operating_point=None)
        for info in infos
    ]


def _format_threshold(data: PairReportData, options: ReportOptions, translate: Translator) -> str:
    primary = data.evaluations[0]
    if primary.scores.column:
        return format_column_rule(primary.name, primary.scores, translate)
    if primary.scores.selected_threshold is not None:
        rule = translate("operating_point.rule", threshold=format_score(primary.threshold))
        return translate.join_sentences([rule, translate("score_column.cross_validated")])
    is_mixed, infos = math.isnan(primary.threshold), _list_model_infos(primary)
    if options.threshold is None and any(info.operating_point for info in infos):
        key = "operating_point.rule_by_language" if is_mixed else "operating_point.rule"
        return translate(key, threshold=format_threshold(primary.threshold))
    if is_mixed:
        return translate("summary.thresholds")
    key = "own_threshold" if options.threshold is None else "chosen_threshold"
    return translate(f"summary.{key}", threshold=primary.threshold)


def _list_model_notes(data: PairReportData, translate: Translator) -> list[str]:
    infos = [info for each in data.evaluations for info in _list_model_infos(each)]
    return list_prefixed_notes(infos, translate, data.dataset.name)


def build_summary_sections(
    data: PairReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    primary = data.evaluations[0]
    metrics, dataset_title = primary.metrics, format_dataset_title(data.dataset, translate)
    finding, interval = format_accuracy(
        primary.name, metrics, dataset_title, translate, primary.match_rate
    )
    headlines = [
        Headline(format_cell(getattr(metrics, name)), translate(f"summary.{name}"))
        for name in ("accuracy", "precision", "recall")
    ]
    benchmarks = read_benchmark_results()
    points = [
        translate("score_column.purpose" if primary.scores.column else "summary.purpose"),
        _format_threshold(data, options, translate),
        interval,
        *_list_model_notes(data, translate),
    ]
    source = format_source_line(data, translate)
    if data.dataset.is_user_data:  # the cost section has the speed on these pairs
        headlines.append(Headline(format_cell(metrics.auc), translate("summary.auc")))
    elif speed := benchmarks.pairs_per_second.get(primary.name):
        headlines.append(Headline(format_cell(speed, "count"), translate("summary.speed")))
        source += translate("source.speed", machine=benchmarks.machine)
    if metrics.n < _MIN_RELIABLE_PAIRS:
        points.append(translate("summary.few", count=metrics.n))
    if metrics.refused and not primary.scores.column:
        points.append(translate("summary.refused", count=metrics.refused))
    if count := len(data.other_language_rows):
        (language,) = AUTO_MODELS.keys() - {data.language}
        model = format_model_title(AUTO_MODELS[language], translate)
        values = {"language": translate(f"languages.{language}"), "model": model, "count": count}
        points.append(translate("summary.other_language", **values))
    pairs = data.dataset.pairs
    if pairs is not None and (unlabelled_count := int(pairs["label"].isna().sum())):
        points.append(translate("summary.unlabelled", count=unlabelled_count))
    if not data.dataset.is_user_data:
        points.append(translate("summary.elsewhere"))
    return [Section(translate("topics.summary"), finding, (), points, source, headlines)]


def build_metric_sheet(data: PairReportData, translate: Translator) -> Table:
    columns = make_columns("model data pairs# refused# threshold.", translate)
    for name in METRIC_NAMES:
        title = translate(f"columns.{name}")
        bounds = [translate(f"columns.{bound}_of", measure=title) for bound in ("low", "high")]
        columns += [Column(heading, "percent") for heading in (title, *bounds)]
    rows, dataset_title = [], format_dataset_title(data.dataset, translate)
    for each in data.evaluations:
        model, metrics = format_model_title(each.name, translate), each.metrics
        row: list[Cell] = [model, dataset_title, metrics.n, metrics.refused, each.threshold]
        for metric in METRIC_NAMES:
            row += [getattr(metrics, metric), *metrics.intervals[metric]]
        rows.append([*row, each.scores.seen_count])
    columns.append(Column(translate("evaluation.seen_column"), "count"))
    return Table(translate("sheets.metrics"), columns, rows)


def _format_ranking(
    ranked: list[ModelEvaluation], excluded_rows: list[int], translate: Translator
) -> tuple[str, list[str]]:
    """Return the finding on the two best models in `ranked`, and the statistics behind it."""
    best, title = ranked[0], format_model_title(ranked[0].name, translate)
    if len(ranked) == 1:
        low, high = best.metrics.intervals["accuracy"]
        return translate("comparison.alone", model=title, low=low, high=high), []
    if best.digest != ranked[1].digest:
        second = format_model_title(ranked[1].name, translate)
        return translate("comparison.unlike", first=title, second=second), []
    models = {each.name: each.scores for each in ranked[:2]}
    finding, statistics = format_model_comparison(models, translate, excluded_rows)
    return finding, [statistics]


def build_comparison_sections(
    data: PairReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    ranked = sorted(data.evaluations, key=lambda each: -each.metrics.accuracy)
    names = [format_model_title(each.name, translate) for each in ranked]
    dots = Series(
        translate("columns.accuracy"),
        [each.metrics.accuracy for each in ranked],
        [get_model_colour(each.name) for each in ranked],
        [each.metrics.intervals["accuracy"] for each in ranked],
    )
    columns = make_columns("model threshold. accuracy% precision% recall% f1% auc%", translate)
    rows: list[list[Cell]] = [
        [
            name,
            format_threshold_cell(each),
            *(getattr(each.metrics, metric) for metric in METRIC_NAMES),
        ]
        for name, each in zip(names, ranked, strict=True)
    ]
    has_refusals = any(each.metrics.refused for each in ranked)
    if has_refusals:
        columns += make_columns("refused#", translate)
        rows = [[*row, each.metrics.refused] for row, each in zip(rows, ranked, strict=True)]
    table = Table(translate("topics.comparison"), columns, rows)
    finding, points = _format_ranking(ranked, data.other_language_rows, translate)
    points += filter(None, (format_column_rule(e.name, e.scores, translate) for e in ranked))
    exhibits = Chart("dots", translate("comparison.chart"), names, [dots]), table
    source = format_source_line(data, translate)
    points.append(translate("comparison.glossary"))
    if has_refusals:
        points.append(translate("evaluation.refused"))
    return [Section(translate("topics.comparison"), finding, exhibits, points, source)]


def round_to_thousand(counts: tuple[float, ...]) -> list[int]:
    """Round `counts` by the largest remainder method, so that they sum to 1,000."""
    rounded = [math.floor(count) for count in counts]
    by_remainder = sorted(range(len(counts)), key=lambda index: rounded[index] - counts[index])
    for index in by_remainder[: 1000 - sum(rounded)]:
        rounded[index] += 1
    return rounded


def build_outcome_sections(
    data: PairReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    primary = data.evaluations[0]
    observed_rate = primary.metrics.confusion.match_rate
    if options.match_rate and observed_rate in (0, 1):
        raise InputError(Message("report_errors.one_class", rate=options.match_rate))
    rate = options.match_rate or observed_rate
    expected = primary.metrics.confusion.scale_to_thousand(rate)
    tp, fp, fn, tn = round_to_thousand(expected)
    counts = {"true_match": tp, "true_non_match": tn, "false_match": fp, "missed_match": fn}
    names = [translate(f"outcome.{name}") for name in counts]
    bars = Series(translate("columns.pairs"), list(counts.values()), OUTCOME_COLOURS)
    percent = f"{100 * rate:.3g}%"
    rate_key = "outcomes.chosen_rate" if options.match_rate else "outcomes.own_rate"
    points = [translate(rate_key, rate=percent)]
    if predicted_matches := expected[0] + expected[1]:
        precision = format_count_per_hundred(expected[0] / predicted_matches)
        points.append(translate("outcomes.trust", precision=precision))
    points.append(_format_threshold(data, options, translate))
    if primary.scores.sign > 0:
        points.append(translate("outcomes.trade"))
    rows = [(*row, rate, primary.threshold) for row in zip(names, counts.values(), strict=True)]
    sheet = make_sheet("outcomes", "outcome per_thousand# match_rate% threshold.", rows, translate)
    title = translate("outcomes.chart", model=format_model_title(primary.name, translate))
    chart = Chart("bars", title, names, [bars], "count")
    finding = translate("outcomes.finding", rate=percent, false=fp, missed=fn)
    source = format_source_line(data, translate)
    return [Section(translate("topics.outcomes"), finding, [chart], points, source, sheets=[sheet])]
