"""The featured Chinese models beside pretrained ones: a table, and accuracy against speed."""

from html import escape

import plotly.graph_objects as go
import streamlit as st

from ssm_core.analysis.headlines import ModelSummary, list_model_summaries
from ssm_core.charts.overview import plot_accuracy_against_speed
from ssm_core.evaluation.published import BERT_BASE
from ssm_core.evaluation.results import RecordedResults
from ssm_core.locales.descriptions import describe_model
from ssm_core.locales.translator import Translator
from ssm_core.matcher.registry import get_model_title
from ssm_core.report import findings
from ssm_core.storage.benchmarks import BenchmarkResults
from ssm_ui.cache.shared import cache_by_results
from ssm_ui.components.html_table import MISSING, render_row, show_table
from ssm_ui.components.language import get_language, translate
from ssm_ui.components.widgets import show_chart


def _render_model(model: ModelSummary, translate: Translator) -> str:
    fractions = model.dev_accuracy, model.test_accuracy, model.out_of_domain_auc
    cells = [MISSING if value is None else f"{value:.1%}" for value in fractions]
    cells.append(f"{model.pairs_per_second:,.0f}" if model.pairs_per_second else MISSING)
    if model.origin == "published":
        cells[:2] = (f"<i>{cell}</i>" for cell in cells[:2])
    if model.origin == "ours":
        description = describe_model(model.name, translate)
    else:
        description = translate(f"overview_models.{model.origin}_description")
    row = render_row(get_model_title(model.name, translate.language), cells)
    return f'{row}<tr class="description"><td colspan="99">{escape(description)}</td></tr>'


def _list_speed_findings(
    primary_model: str, models: list[ModelSummary], translate: Translator
) -> list[str]:
    """List how much faster one of `primary_model` and BERT-base is, if both have a speed."""
    speeds = sorted(
        (model.pairs_per_second, get_model_title(model.name, translate.language))
        for model in models
        if model.pairs_per_second and model.name in (primary_model, BERT_BASE.title)
    )
    if len(speeds) < 2:
        return []
    (low, slower), (high, faster) = speeds
    ratio = f"{high / low:.1f}" if high < 10 * low else f"{high / low:,.0f}"
    return [translate("overview_models.faster", faster=faster, slower=slower, ratio=ratio)]


@cache_by_results
def _show_comparison(
    results: RecordedResults, benchmarks: BenchmarkResults, primary_model: str, locale: str
) -> None:
    translate, models = Translator(locale), list_model_summaries(results, benchmarks)
    finding, _ = findings.format_published_comparison(results[primary_model], translate)
    sentences = [finding, *_list_speed_findings(primary_model, models, translate)]
    full_stop = translate("common.full_stop")
    st.markdown(translate.join_sentences([sentence + full_stop for sentence in sentences]))
    headers = [
        translate(f"overview_models.{key}") for key in ("dev", "test", "out_of_domain", "speed")
    ]
    show_table(["", *headers], [_render_model(model, translate) for model in models])
    notes = [
        findings.format_threshold_note(results[primary_model], translate),
        translate("overview_models.thresholds"),
        translate("overview_models.caption", source=BERT_BASE.source),
    ]
    st.caption(translate.join_sentences(notes))


@cache_by_results
def _build_speed_chart(
    results: RecordedResults, benchmarks: BenchmarkResults, locale: str
) -> go.Figure | None:
    models = list_model_summaries(results, benchmarks)
    has_speeds = any(model.pairs_per_second for model in models)
    return plot_accuracy_against_speed(models, Translator(locale)) if has_speeds else None


def show_models(results: RecordedResults, benchmarks: BenchmarkResults, primary_model: str) -> None:
    st.header(translate("overview_models.title"), anchor=False)
    table_column, chart_column = st.container(key="models").columns([3, 2], gap="medium")
    with table_column:
        _show_comparison(results, benchmarks, primary_model, get_language())
    with chart_column:
        if chart := _build_speed_chart(results, benchmarks, get_language()):
            show_chart(chart, "accuracy-and-speed")
        else:
            st.info(translate("overview_models.no_speeds"))
