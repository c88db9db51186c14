"""The papers' result tables, with our figures at 0.5 beside theirs."""

from collections.abc import Mapping
from html import escape

import streamlit as st

from ssm_core.evaluation import published
from ssm_core.evaluation.published import PublishedMetrics, PublishedResult
from ssm_core.evaluation.results import RecordedResult, RecordedResults
from ssm_core.locales.translator import Translator
from ssm_core.report import findings
from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.html_table import (
    MISSING,
    render_comparison,
    render_group_row,
    render_row,
    show_table,
)
from ssm_ui.components.metrics import format_metric_glossary
from ssm_ui.components.url_state import bind_choice

_LCQMC_TABLES = {"dff_lcqmc": published.LCQMC_DFF, "mgfsn_lcqmc": published.LCQMC_MGFSN}


def render_header(title: str, translate: Translator) -> str:
    return escape(title) + render_comparison(translate("papers.paper"), translate("papers.ours"))


def render_figures(published_percent: float | None, measured_fraction: float | None) -> str:
    """Render a published figure beside ours, both in per cent."""
    return render_comparison(
        MISSING if published_percent is None else f"{published_percent:.2f}",
        MISSING if measured_fraction is None else f"{100 * measured_fraction:.2f}",
    )


def _get_title(result: PublishedResult, translate: Translator) -> str:
    return translate.get_term("published_titles", result.title, result.title)


def _format_difference(accuracy: float, result: RecordedResult | None) -> str:
    if result is None:
        return MISSING
    return f"{round(100 * result.compute_uncalibrated_accuracy('test'), 2) - accuracy:+.2f}"


def _render_lcqmc_row(title: str, metrics: PublishedMetrics, result: RecordedResult | None) -> str:
    cells = [
        render_figures(value, getattr(result.uncalibrated_metrics, name) if result else None)
        for name, value in metrics._asdict().items()
    ]
    return render_row(title, [*cells, _format_difference(metrics.accuracy, result)])


def _show_lcqmc_table(
    models: Mapping[str, PublishedMetrics], results: RecordedResults, translate: Translator
) -> None:
    rows = []
    for group, table in ("proposed", models), ("baselines", published.LCQMC_BASELINES):
        rows.append(render_group_row(translate(f"paper_tables.{group}")))
        rows += [
            _render_lcqmc_row(findings.format_model_title(name, translate), row, results.get(name))
            for name, row in table.items()
        ]
    rows += [
        _render_lcqmc_row(_get_title(published.BIMPM[unit], translate), metrics, None)
        for unit, metrics in published.LCQMC_BIMPM.items()
    ]
    _show_comparison_table(PublishedMetrics._fields, rows, translate)
    st.caption(translate("paper_tables.lcqmc_note"))


def _show_quora_table(results: RecordedResults, translate: Translator) -> None:
    rows = [render_group_row(translate("paper_tables.proposed"))]
    for name, row in published.QUORA_DFF.items():
        result = results.get(name)
        cells = [
            render_figures(value, result.compute_uncalibrated_accuracy(split) if result else None)
            for split, value in (("dev", row.dev), ("test", row.accuracy))
        ]
        title = findings.format_model_title(name, translate)
        rows.append(render_row(title, [*cells, _format_difference(row.accuracy, result)]))
    rows.append(render_group_row(translate("paper_tables.baselines")))
    rows += [
        render_row(
            _get_title(row, translate),
            [render_figures(row.dev, None), render_figures(row.accuracy, None), MISSING],
        )
        for row in published.QUORA_BASELINES
    ]
    _show_comparison_table(("dev", "test"), rows, translate)
    trained = {name: results[name] for name in published.QUORA_DFF if name in results}
    st.caption(translate.join_sentences(findings.list_training_size_notes(trained, translate)))


def _show_comparison_table(keys: tuple[str, ...], rows: list[str], translate: Translator) -> None:
    headers = [render_header(translate(f"paper_tables.{key}"), translate) for key in keys]
    show_table(["", *headers, translate("paper_tables.difference")], rows)


def show_tables(translate: Translator) -> None:
    binding = bind_choice(
        "papers_table", [*_LCQMC_TABLES, "dff_quora"], lambda key: translate(f"paper_tables.{key}")
    )
    table = st.radio(
        translate("paper_tabs.tables"), horizontal=True, label_visibility="collapsed", **binding
    )
    glossary = format_metric_glossary(PublishedMetrics._fields)
    st.caption(translate("paper_tables.caption"), help=glossary)
    if table in _LCQMC_TABLES:
        _show_lcqmc_table(_LCQMC_TABLES[table], get_recorded_results(), translate)
    else:
        _show_quora_table(get_recorded_results(), translate)
