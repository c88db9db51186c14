"""The metric tables and their charts."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from ssm_core.charts.results import plot_accuracy
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.evaluation.published import PUBLISHED_RESULTS
from ssm_core.evaluation.results import (
    RecordedResults,
    build_metric_columns,
    build_published_comparison,
    build_results_table,
    select_shipped_networks,
)
from ssm_core.evaluation.seeds import format_seed_range
from ssm_core.locales.descriptions import describe_model
from ssm_core.locales.names import METRIC_NAMES, get_family, is_robust
from ssm_core.locales.translator import Translator
from ssm_core.report import findings
from ssm_core.storage.benchmarks import BenchmarkResults, read_benchmark_results
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_ui.cache.shared import cache_by_results
from ssm_ui.components.language import get_language, get_model_title, get_translator, translate
from ssm_ui.components.sortable_table import show_sortable_table
from ssm_ui.components.url_state import bind_flag
from ssm_ui.components.widgets import escape_markdown, show_chart

_MARGIN_SUFFIX = "_margin"
_FORMATS = {
    "parameters": "%,d",
    "speed": "%,d",
    "pairs": "%,d",
    "refused": "%d",
    "threshold": "%g",
    "difference": "%+.2f",
}
_PUBLISHED_STYLE = "background-color: rgba(138, 143, 152, 0.18)"
_MAX_WIDTH = 900  # of a chart or a narrow table: any wider, a value is too far from its label


def _get_column_title(column: str) -> str:
    if column.endswith(_MARGIN_SUFFIX):
        metric = _get_column_title(column.removesuffix(_MARGIN_SUFFIX))
        return translate("results_columns.margin", metric=metric)
    if column == "seeds":
        return translate("seeds.title")
    return translate(f"{'metric_names' if column in METRIC_NAMES else 'results_columns'}.{column}")


def _get_column_header(column: str) -> str:
    return "±" if column.endswith(_MARGIN_SUFFIX) else _get_column_title(column)


def _get_column_help(column: str) -> str:
    """Return the explanation of `column`, or an empty string if it needs none."""
    if column == "seeds":
        return translate("seeds.help")
    table = "metric_help" if column in METRIC_NAMES else "results_help"
    return get_translator().get_term(table, "margin" if _MARGIN_SUFFIX in column else column, "")


def _show_table(table: pd.DataFrame, cell_styles: pd.DataFrame, file_stem: str) -> None:
    titles = {column: _get_column_title(column) for column in table.columns}
    config = {
        column: st.column_config.NumberColumn(
            _get_column_header(column), format=_FORMATS.get(column, "%.2f")
        )
        for column in table.select_dtypes("number").columns
    }
    show_sortable_table(table, titles, config, cell_styles, "results", file_stem)


def _show_legend(table: pd.DataFrame, notes: Iterable[str] = ()) -> None:
    """Explain the columns of `table`, and the model names in its index."""
    translator = get_translator()
    columns = {_get_column_header(column): _get_column_help(column) for column in table.columns}
    models = {get_model_title(name): describe_model(name, translator) for name in table.index}
    with st.expander(translate("results_page.legend")):
        for container, definitions in zip(st.columns(2), (columns, models), strict=True):
            items = (
                translate("results_page.definition", term=term, definition=definition)
                for term, definition in definitions.items()
                if definition
            )
            container.markdown("\n".join(f"- {item}" for item in items))
        if text := translator.join_sentences(list(notes)):
            st.caption(escape_markdown(text))


def _show_accuracy_chart(chart: go.Figure) -> None:
    with st.container(width=_MAX_WIDTH):
        show_chart(chart, "accuracy")


def _is_beyond_papers(name: str) -> bool:
    return is_robust(name) or get_family(name) == "align"


def format_row_title(entry: CheckpointEntry) -> str:
    title = get_model_title(entry.name)
    if not entry.is_shipped:
        return translate("results_page.user_model", model=title)
    if _is_beyond_papers(entry.name):
        return translate("results_page.beyond_papers", model=title)
    return title


@cache_by_results
def _build_table(results: RecordedResults, benchmarks: BenchmarkResults) -> pd.DataFrame:
    return build_results_table(results, benchmarks)


@cache_by_results
def _build_accuracy_chart(results: RecordedResults, language: str) -> go.Figure:
    measured = {name: result.test_metrics for name, result in results.items()}
    return plot_accuracy(measured, Translator(language))


def _iter_training_notes(results: RecordedResults) -> Iterator[str]:
    if any(map(is_robust, results)):
        yield translate("model_descriptions.robust_note")
    histories = [result.history for result in results.values() if result.history]
    if devices := sorted({device for history in histories for device in history.devices}):
        yield translate("results_page.devices", devices="; ".join(devices))


def show_recorded_results(
    corpus: str, results: RecordedResults, seed_runs: RecordedResults
) -> None:
    """Show a row for each of `results`, with its range over any of `seed_runs`."""
    translator, table = (
        get_translator(),
        _build_table(results | seed_runs, read_benchmark_results()),
    )
    table = table.assign(
        model=[format_row_title(results[name].entry) for name in table.index],
        seeds=[format_seed_range(accuracies, translator) for accuracies in table["seeds"]],
    )[["model", *table.columns]]
    count = next(iter(results.values())).test_metrics.n
    notes = findings.list_training_size_notes(results, translator)
    st.caption(translator.join_sentences([translate("results_page.recorded", count=count), *notes]))
    hidden = [] if seed_runs else ["seeds"]
    table_container = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        if not st.toggle(translate("results_page.intervals"), **bind_flag("results_intervals")):
            hidden += [name + _MARGIN_SUFFIX for name in METRIC_NAMES if name != "accuracy"]
        if any(map(_is_beyond_papers, results)):
            st.caption(translate("results_page.beyond_papers_note"), width="content")
    table = table.drop(columns=hidden)
    with table_container:
        styles = pd.DataFrame({"published": _PUBLISHED_STYLE}, table.index)
        _show_table(table, styles, f"results_{corpus}")
    _show_legend(table, _iter_training_notes(results))
    _show_accuracy_chart(_build_accuracy_chart(results, get_language()))


def show_published_results(corpus: str, results: RecordedResults) -> None:
    translator, results = get_translator(), select_shipped_networks(results)
    best = max(results.values(), key=lambda result: result.entry.config.accuracy["dev"])
    finding, _ = findings.format_published_comparison(best, translator)
    st.markdown(f"**{escape_markdown(finding + translate('common.full_stop'))}**")
    notes = findings.list_training_size_notes(results, translator)
    st.caption(translator.join_sentences([translate("results_page.published"), *notes]))
    table = build_published_comparison(results, corpus)
    styles = pd.DataFrame(_PUBLISHED_STYLE, table.index[table["source"] != ""], table.columns)
    table[["model", "source"]] = [
        (
            translator.get_term("published_titles", model, model),
            translator.get_term("published_sources", source, source),
        )
        if source
        else (get_model_title(model), translate("results_page.measured"))
        for model, source in zip(table["model"], table["source"], strict=True)
    ]
    with st.container(width=_MAX_WIDTH):
        _show_table(table, styles, f"published_{corpus}")
    measured = {name: result.uncalibrated_metrics for name, result in results.items()}
    _show_accuracy_chart(plot_accuracy(measured, translator, PUBLISHED_RESULTS[corpus]))


def show_computed_results(models: Mapping[str, LabelledScores]) -> None:
    measured = {name: scores.metrics for name, scores in models.items()}
    st.caption(translate("results_page.computed"))
    rows = [
        {
            "model": get_model_title(name),
            **build_metric_columns(metrics),
            "threshold": models[name].threshold,
            "pairs": metrics.n,
            "refused": metrics.refused,
        }
        for name, metrics in measured.items()
    ]
    table = pd.DataFrame(rows, list(measured))
    _show_table(table, pd.DataFrame(), "results")
    _show_legend(table)
    _show_accuracy_chart(plot_accuracy(measured, get_translator()))
