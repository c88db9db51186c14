"""The table of metrics by a column, a feature or a tag."""

import math

import pandas as pd
import streamlit as st

from ssm_core.evaluation.groups import GroupMetrics, compute_group_metrics
from ssm_core.evaluation.metrics import Metrics
from ssm_core.locales.names import METRIC_NAMES
from ssm_ui.cache.session import get_session_result
from ssm_ui.components.language import get_model_title, translate
from ssm_ui.components.metrics import format_metric_glossary
from ssm_ui.errors.state import ErrorAnalysisState
from ssm_ui.errors.view import bind_widget, update_view

_TABLE_KEY = "errors_groups"
_ROW_HEIGHT, _MAX_VISIBLE_ROWS = 26, 5


def _format_estimate(metrics: Metrics, name: str) -> str:
    if math.isnan(value := getattr(metrics, name)):
        return ""
    low, high = metrics.intervals[name]
    return f"{value:.1%} ({100 * low:.0f}–{100 * high:.0f})"


def _build_table(state: ErrorAnalysisState, results: list[GroupMetrics]) -> pd.DataFrame:
    rows = []
    for group, model, metrics in results:
        row: dict[str, object] = {translate("error_groups.group"): state.get_group_title(group)}
        if state.prediction_diff:
            row[translate("errors_page.model")] = get_model_title(model)
        row[translate("columns.pairs")] = metrics.n
        for name in METRIC_NAMES:
            row[translate(f"metric_names.{name}")] = _format_estimate(metrics, name)
        rows.append(row)
    return pd.DataFrame(rows)


def show_group_metrics(state: ErrorAnalysisState) -> None:
    titles, groups = state.grouping_titles, state.groups
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            translate("error_groups.by"),
            titles,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
            width=220,
            **bind_widget("by", state.grouping),
        )
        st.caption(translate("error_groups.hint"), help=format_metric_glossary())
    if not groups:
        st.info(translate("error_groups.no_tags"))
        return
    results = get_session_result(
        "errors_groups",
        (
            state.version,
            state.versus_version,
            tuple((key, rows.tobytes()) for key, rows in groups.items()),
        ),
        lambda: compute_group_metrics(groups, state.model_scores),
    )

    def select_group() -> None:
        for row, _ in st.session_state[_TABLE_KEY]["selection"]["cells"]:
            update_view({"by": state.grouping, "group": results[row].group})
        st.session_state[_TABLE_KEY] = {"selection": {"cells": []}}

    table = _build_table(state, results)
    st.dataframe(
        table,
        column_config={table.columns[0]: st.column_config.TextColumn(pinned=True)},
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height=_ROW_HEIGHT * min(len(table), _MAX_VISIBLE_ROWS) + 38,
        key=_TABLE_KEY,
        on_select=select_group,
        selection_mode="single-cell",
    )
