"""Sections on the retrieval quality of search in the user's FAQ."""

from ssm_core.analysis.faq_judging import MAX_QUERIES, RETRIEVAL_METRICS
from ssm_core.charts.theme import GREY, get_model_colour
from ssm_core.data.summary import NoticeKind
from ssm_core.evaluation.switching import Decision, PairedSample, Recommendation, decide_switch
from ssm_core.locales.translator import Translator, format_count_per_hundred
from ssm_core.matcher.registry import AUTO, resolve_model
from ssm_core.matcher.validation import format_rejection
from ssm_core.report.content import Chart, Column, Headline, Section, Series, Table, format_cell
from ssm_core.report.findings import format_model_title
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import FaqReportData
from ssm_core.report.sections.common import (
    OUTCOME_COLOURS,
    format_dataset_title,
    make_columns,
    make_sheet,
)
from ssm_core.report.sections.decision import format_gain_values
from ssm_core.report.sections.quality import round_to_thousand
from ssm_core.retrieval.retriever import get_retrieval_thresholds

_OUTCOMES = ("right answer", "rightly unanswered", "wrong answer", "missed")
_MAX_SLIDE_ROWS = 5  # on a slide


def _format_source_line(data: FaqReportData, translate: Translator) -> str:
    dataset_title = format_dataset_title(data.dataset, translate)
    return translate("source.faq", data=dataset_title, count=len(data.evaluation.queries))


def _compare_with_keyword_search(data: FaqReportData) -> Decision | None:
    """Compare top-1 accuracy with that of TF-IDF, or return None if no query is answerable."""
    queries = data.evaluation.queries
    if not len(answerable := queries[queries["expected"] != ""]):
        return None
    model, tfidf = answerable[["found", "tfidf_found"]].eq(answerable["expected"], axis=0).T.values
    sample = PairedSample.from_sentences(answerable["query"], answerable["expected"])
    return decide_switch(sample, {"model": model}, tfidf)


def build_decision_sections(
    data: FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    if not (decision := _compare_with_keyword_search(data)):
        return []
    model, evaluation = format_model_title(data.models[0], translate), data.evaluation
    values = {"model": model, **format_gain_values(decision.gains[decision.best])}
    finding = translate(f"faq_recommendations.{decision.recommendation}", **values)
    headlines = [
        Headline(
            " → ".join(
                format_cell(each[key].value) for each in (evaluation.tfidf, evaluation.model)
            ),
            translate(f"faq_meaning.{key}"),
            f"TF-IDF → {model}",
        )
        for key in ("top1", "top3", "wrong")
    ]
    points = [translate("faq.evidence", **values), translate("faq.stand_in")]
    if decision.recommendation == Recommendation.INCONCLUSIVE:
        points.append(translate("faq.more_queries", count=decision.required_pair_count))
    source = _format_source_line(data, translate)
    return [Section(translate("topics.decision"), finding, (), points, source, headlines)]


def build_summary_sections(
    data: FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    metrics, model = data.evaluation.model, format_model_title(data.models[0], translate)
    headlines = [
        Headline(format_cell(metrics[name].value), translate(f"faq_meaning.{name}"))
        for name in ("top1", "top3", "answered", "wrong")
    ]
    query_origin = "faq.given" if data.dataset.queries else "faq.held_out"
    points = [translate("faq.purpose"), translate(query_origin)]
    if len(data.evaluation.queries) == MAX_QUERIES:
        points.append(translate("faq.sample", limit=MAX_QUERIES))
    if options.threshold:
        points.append(translate("faq.threshold", threshold=options.threshold))
    elif data.primary_model != AUTO:
        info = resolve_model(data.primary_model)[data.language]
        threshold = get_retrieval_thresholds(info).search
        points.append(translate("faq.own_threshold", threshold=threshold))
    skipped_rows = data.dataset.faq.summary.get_rows(NoticeKind.MISSING_QUESTIONS)
    if skipped_count := len(skipped_rows) + len(data.evaluation.warnings):
        points.append(translate("faq.left_out", count=skipped_count))
    key = "top1" if metrics["top1"].total else "false_alarms"
    count = format_count_per_hundred(metrics[key].value)
    dataset_title = format_dataset_title(data.dataset, translate)
    finding = translate(f"faq.{key}", model=model, correct=count, data=dataset_title)
    source = _format_source_line(data, translate)
    return [Section(translate("topics.summary"), finding, (), points, source, headlines)]


def build_metric_sheet(data: FaqReportData, translate: Translator) -> Table:
    model = format_model_title(data.models[0], translate)
    methods = {model: data.evaluation.model, "TF-IDF": data.evaluation.tfidf}
    rows: list[list[str | float]] = [
        [name, translate(f"faq_measure.{key}"), each.value, *each.interval, each.count, each.total]
        for name, metrics in methods.items()
        for key, each in metrics.items()
    ]
    return make_sheet(
        "metrics", "model measure share% low% high% queries# out_of#", rows, translate
    )


def build_comparison_sections(
    data: FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    evaluation, name = data.evaluation, data.models[0]
    model = format_model_title(name, translate)
    keys = [key for key in RETRIEVAL_METRICS if evaluation.model[key].total]
    methods = (model, evaluation.model, get_model_colour(name)), ("TF-IDF", evaluation.tfidf, GREY)
    series = [
        Series(
            title, [metrics[k].value for k in keys], [colour], [metrics[k].interval for k in keys]
        )
        for title, metrics, colour in methods
    ]
    categories = [translate(f"faq_measure.{key}") for key in keys]
    chart = Chart("bars", translate("faq.chart"), categories, series)
    columns = make_columns("measure", translate) + [Column(each.name, "percent") for each in series]
    rows = list(zip(categories, *(each.values for each in series), strict=True))
    table = Table(chart.title, columns, rows)
    finding = translate("faq.level", model=model)
    if decision := _compare_with_keyword_search(data):
        gain = decision.gains[decision.best]
        if gain.low > 0 or gain.high < 0:
            key = "faq.ahead" if gain.value > 0 else "faq.behind"
            finding = translate(key, model=model, gap=100 * abs(gain.value))
    points = [translate("faq.tfidf"), translate("faq.false_alarm")]
    source = _format_source_line(data, translate)
    return [Section(translate("topics.comparison"), finding, [chart, table], points, source)]


def build_outcome_sections(
    data: FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    queries = data.evaluation.queries
    counts = round_to_thousand(tuple(1000 * (queries["outcome"] == o).mean() for o in _OUTCOMES))
    names = [translate(f"outcome.{outcome}") for outcome in _OUTCOMES]
    bars = Series(translate("columns.queries"), counts, OUTCOME_COLOURS)
    chart = Chart("bars", translate("faq.per_thousand"), names, [bars], "count")
    finding = translate("faq.outcomes", correct=counts[0], wrong=counts[2], missed=counts[3])
    points = [
        translate("faq.mix", share=(queries["expected"] == "").mean()),
        translate("faq.trade"),
    ]
    rows = zip(names, counts, strict=True)
    sheet = make_sheet("outcomes", "outcome per_thousand#", rows, translate)
    source = _format_source_line(data, translate)
    return [Section(translate("topics.outcomes"), finding, [chart], points, source, sheets=[sheet])]


def build_error_sections(
    data: FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    queries = data.evaluation.queries
    notes = [format_rejection(each, options.language) for each in data.evaluation.rejections]
    errors = queries.assign(note=notes)[queries["outcome"].isin(_OUTCOMES[2:])]
    rows = []
    for row in errors.sort_values(["outcome", "score"], ascending=False).to_dict("records"):
        expected = row["expected"] or translate("faq.no_entry")
        outcome = translate(f"outcome.{row['outcome']}")
        rows.append([row["query"], expected, row["found"], outcome, row["score"], row["note"]])
    sheet = make_sheet("errors", "query expected found outcome score. refusal", rows, translate)
    table = Table(sheet.name, sheet.columns[:-1], [row[:-1] for row in rows[:_MAX_SLIDE_ROWS]])
    wrong = int((errors["outcome"] == "wrong answer").sum())
    finding = translate("faq.errors", count=len(queries), wrong=wrong, missed=len(errors) - wrong)
    exhibits = [table] if rows else []
    points = [translate("faq.remedy" if rows else "faq.perfect")]
    source = _format_source_line(data, translate)
    return [Section(translate("topics.slices"), finding, exhibits, points, source, sheets=[sheet])]
