"""Sections built from the evaluation records, whatever data set the report is on."""

import math

import pandas as pd

from ssm_core.charts.theme import GREY, SLATE, get_model_colour, get_model_line_style
from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.challenge import TARGET_KINDS_TOTAL
from ssm_core.evaluation.published import PAPER_ACCURACY, PUBLISHED_RESULTS, REFERENCE_RESULTS
from ssm_core.evaluation.results import compare_with_published, filter_by_corpus
from ssm_core.locales.translator import Translator
from ssm_core.report import findings
from ssm_core.report.content import Cell, Chart, Column, NumberStyle, Section, Series, Table
from ssm_core.report.findings import format_model_title
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import ReportData
from ssm_core.report.sections.common import format_kind, make_columns, make_sheet
from ssm_core.storage.history import History

_MAX_SLIDE_ROWS = 6
_MAX_KIND_SERIES = 3


def build_challenge_sections(
    data: ReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    results = {name: data.results.get(name) for name in data.models} | data.benchmark_results
    accuracies = {
        name: result.accuracy_by_kind.drop(TARGET_KINDS_TOTAL)
        for name, result in results.items()
        if result and result.entry.config.language == data.language and len(result.accuracy_by_kind)
    }
    if not accuracies:
        return []
    primary = next(iter(accuracies))
    table = pd.DataFrame(accuracies).sort_values(primary, ascending=False, kind="stable")
    kinds = [format_kind(kind, translate) for kind in table.index]
    series = [
        Series(format_model_title(name, translate), table[name].tolist(), [get_model_colour(name)])
        for name in accuracies
    ]
    finding = translate(
        "challenge.finding",
        model=series[0].name,
        good=int((table[primary] >= 0.9).sum()),
        count=len(kinds),
        worst=kinds[-1],
        low=table[primary].min(),
    )
    columns = make_columns("kind", translate) + [Column(each.name, "percent") for each in series]
    rows = list(zip(kinds, *(each.values for each in series), strict=True))
    sheets = [Table(translate("sheets.challenge"), columns, rows)]
    chart = Chart("columns", translate("challenge.chart"), kinds, series[:_MAX_KIND_SERIES])
    count = len(data.results[primary].record["challenge"].labels)
    dataset_title = translate(f"data.challenge_{data.language}")
    source = translate("source.challenge", data=dataset_title, count=count)
    points = [translate("challenge.what"), translate("challenge.caveat")]
    return [Section(translate("topics.challenge"), finding, [chart], points, source, sheets=sheets)]


def build_published_sections(
    data: ReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    if not data.benchmark_results:
        return []
    name, result = next(iter(data.benchmark_results.items()))
    model, reference = format_model_title(name, translate), REFERENCE_RESULTS[data.corpus]
    ours, theirs, _ = zip(*compare_with_published(result, reference).values(), strict=True)
    published = sorted(PUBLISHED_RESULTS[data.corpus], key=lambda r: (r != reference, -r.accuracy))
    rows: list[list[Cell]] = [[model, translate("common.measured_uncalibrated"), *ours, ""]]
    for title, citation, test, dev in published:
        if dev:
            rows.append([title, translate("common.published"), dev / 100, test / 100, citation])
    columns = make_columns("model origin dev% test% source", translate)
    sheet = Table(translate("sheets.published"), columns, rows, range(1, len(rows)))
    slide_rows = [row[:-1] for row in rows[:_MAX_SLIDE_ROWS]]
    table = Table(sheet.name, columns[:-1], slide_rows, sheet.published_rows)
    reference_title = translate("published.theirs", model=reference.title)
    series = [
        Series(translate("published.ours", model=model), ours, [get_model_colour(name)]),
        Series(reference_title, theirs, [GREY], is_published=True),
    ]
    splits = [translate("columns.dev"), translate("columns.test")]
    title = translate("common.accuracy_on", data=CORPORA[data.corpus].title)
    exhibits = Chart("columns", title, splits, series), table
    finding, split_lines = findings.format_published_comparison(result, translate)
    points = [
        translate.join_sentences(split_lines),
        findings.format_threshold_note(result, translate),
        translate("published.splits"),
        *findings.list_training_size_notes(data.benchmark_results, translate),
    ]
    citations = dict.fromkeys(str(row[-1]) for row in rows[1:_MAX_SLIDE_ROWS])
    source = translate("source.published", sources="; ".join(citations))
    return [Section(translate("topics.published"), finding, exhibits, points, source, (), [sheet])]


def build_paper_sections(
    data: ReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    results = filter_by_corpus(data.results, data.corpus)
    if not (names := [name for name in results if name in PAPER_ACCURACY]):
        return []
    # Networks come before formulas, then the report's models before the others.
    names.sort(key=lambda n: (not results[n].history, n not in data.models, -PAPER_ACCURACY[n]))
    ours = [results[name].uncalibrated_metrics.accuracy for name in names]
    theirs = [PAPER_ACCURACY[name] / 100 for name in names]
    gaps = [100 * (measured - published) for measured, published in zip(ours, theirs, strict=True)]
    titles = [format_model_title(name, translate) for name in names]
    columns = make_columns("model measured_uncalibrated% as_published% difference+", translate)
    columns[2] = columns[2]._replace(is_published=True)
    rows = list(zip(titles, ours, theirs, gaps, strict=True))
    sheet = Table(translate("sheets.paper"), columns, rows)
    series = [
        Series(translate("common.measured_uncalibrated"), ours[:_MAX_SLIDE_ROWS], [SLATE]),
        Series(translate("common.published"), theirs[:_MAX_SLIDE_ROWS], [GREY], is_published=True),
    ]
    dataset_title = translate("data.test", corpus=CORPORA[data.corpus].title)
    chart_title = translate("common.accuracy_on", data=dataset_title)
    chart = Chart("bars", chart_title, titles[:_MAX_SLIDE_ROWS], series)
    finding = translate("paper.finding", model=titles[0], ours=ours[0], theirs=theirs[0])
    points = [findings.format_threshold_note(results[names[0]], translate)]
    if len(names) > 1:
        points.insert(0, translate("paper.range", count=len(names), low=min(gaps), high=max(gaps)))
    if not all(results[name].history for name in names):
        points.append(translate("paper.formulas"))
    points += translate("paper.departures"), *findings.list_training_size_notes(results, translate)
    source = translate("source.published", sources="Zhang, Lu et al. 2019; Wen et al. 2021")
    return [Section(translate("topics.paper"), finding, [chart], points, source, sheets=[sheet])]


def _build_history_chart(runs: dict[str, History], metric: str, translate: Translator) -> Chart:
    epochs = sorted({point.epoch for history in runs.values() for point in history.epochs})
    series = []
    for name, history in runs.items():
        by_epoch = {point.epoch: getattr(point, metric) for point in history.epochs}
        values = [by_epoch.get(epoch, math.nan) for epoch in epochs]
        title, line = format_model_title(name, translate), get_model_line_style(name)
        series.append(Series(title, values, [line["color"]], dash=line["dash"]))
    title, categories = translate(f"training.{metric}"), [str(epoch) for epoch in epochs]
    style: NumberStyle = "percent" if metric == "dev_accuracy" else "score"
    return Chart("lines", title, categories, series, style, translate("columns.epoch"))


def build_training_sections(
    data: ReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    runs = {name: each.history for name, each in data.benchmark_results.items() if each.history}
    if not runs:
        return []
    charts = [
        _build_history_chart(runs, key, translate) for key in ("dev_accuracy", "dev_log_loss")
    ]
    name, history = next(iter(runs.items()))
    finding = translate(
        "training.finding",
        model=format_model_title(name, translate),
        accuracy=history.best_epoch.dev_accuracy,
        epoch=history.best_epoch.epoch,
        minutes=max(math.ceil(history.best_epoch.seconds / 60), 1),
    )
    rows: list[list[Cell]] = []
    for name, history in runs.items():
        model, devices = format_model_title(name, translate), "; ".join(history.devices)
        for p in history.epochs:
            rows.append([model, p.epoch, p.seconds / 60, p.dev_accuracy, p.dev_log_loss, devices])
    keys = "model epoch# minutes. dev_accuracy% dev_loss. device"
    sheet = make_sheet("training", keys, rows, translate)
    points = [translate("training.what"), format_training_devices(data, translate)]
    source = translate("source.training", corpus=CORPORA[data.corpus].title)
    return [Section(translate("topics.training"), finding, charts, points, source, sheets=[sheet])]


def format_training_devices(data: ReportData, translate: Translator) -> str:
    """State the training device of each model in `data`, from its history."""
    titles_by_device: dict[str, list[str]] = {}
    for name in dict.fromkeys([*data.models, *data.benchmark_results]):
        if (result := data.results.get(name)) and result.history:
            device = " + ".join(result.history.devices)
            titles_by_device.setdefault(device, []).append(format_model_title(name, translate))
    return translate("common.space").join(
        translate("training.device", models=translate.join_items(titles), device=device)
        for device, titles in titles_by_device.items()
    )
