"""The tabs beside the confusion matrix. Clicking a finding filters the table."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Literal

import streamlit as st

from ssm_core.analysis.review import find_rows_by_key
from ssm_core.analysis.slices import Slice
from ssm_core.charts.errors import MAX_POINTS, plot_score_against_overlap
from ssm_core.evaluation.significance import ALPHA
from ssm_ui.components.language import get_model_title, get_translator, localise, translate
from ssm_ui.components.widgets import escape_markdown, show_chart, show_input_errors
from ssm_ui.errors.groups import show_group_metrics
from ssm_ui.errors.state import ErrorAnalysisState, get_error_tokens, get_slices
from ssm_ui.errors.view import (
    COMPARISON_OPTIONS,
    View,
    bind_toggle_button,
    bind_widget,
    format_range,
    update_view,
)

_SCATTER_KEY = "score_against_overlap"
_LIST_KEY = "errors_findings"  # styled by page.css
_LIST_HEIGHT = 160  # about that of the confusion matrix, so that the table starts in view
_SCOPES_BY_LABEL = {None: "all", True: "match", False: "no_match"}


def _show_finding(view: View, name: str, values: Sequence[str], title: str, detail: str) -> None:
    """Show a button that sets the parameter `name` to `values`. `detail` is Markdown."""
    label = f"**{escape_markdown(' '.join(title.split()))}**  \n:gray[{detail}]"
    st.button(label, key=f"errors_{name}_{values}", **bind_toggle_button(view, name, values))


def _show_error_rates(view: View, name: str, slices: list[Slice], scope: str) -> None:
    """List `slices`. A click writes its conditions to the parameter `name`."""
    height: Literal["content"] | int = "content" if len(slices) <= 3 else _LIST_HEIGHT
    with st.container(key=_LIST_KEY, gap=None, height=height, border=False):
        for data_slice in slices:
            rate, (low, high) = data_slice.error_rate, data_slice.interval
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                values = {"count": data_slice.size, "excess": data_slice.excess_errors}
                detail = translate("error_findings.excess", **values)
                _show_finding(view, name, data_slice.conditions, localise(data_slice.title), detail)
                text = translate("error_findings.rate", rate=rate, low=low, high=high)
                st.progress(rate, text, width=210)
    caption = translate("error_findings.hint", scope=scope, rate=slices[0].overall_error_rate)
    st.caption(caption, help=translate("error_findings.rate_help"))


def _show_slices(state: ErrorAnalysisState) -> None:
    """Show weak slices, among the pairs whose label allows the selected type of error."""
    label = {"false_match": False, "missed_match": True}.get(state.view.show)
    scope = translate(f"error_findings.scope_{_SCOPES_BY_LABEL[label]}")
    with st.spinner(translate("errors_page.finding_slices")):
        slices = get_slices(state.version, label, state.cases)
    if slices:
        _show_error_rates(state.view, "slice", slices, scope)
    else:
        st.info(translate("error_findings.no_slices", scope=scope))


def _show_error_tokens(state: ErrorAnalysisState) -> None:
    overall_rate = float(state.cases.is_error.mean())
    with st.spinner(translate("errors_page.counting_words")):
        tokens = get_error_tokens(state.version, state.cases)
    slices = [
        Slice((token,), token, size, errors, overall_rate)
        for token, size, errors, is_significant in tokens
        if is_significant
    ]
    if slices:
        _show_error_rates(state.view, "token", slices, translate("error_findings.scope_all"))
    else:
        st.info(translate("error_findings.no_words"))


def _apply_box_selection(is_column: bool) -> None:
    def encode_range(bounds: list[float]) -> str:
        low, high = (min(max(bound, 0), 1) for bound in sorted(bounds))
        return format_range(math.floor(100 * low) / 100, math.ceil(100 * high) / 100)

    if boxes := st.session_state[_SCATTER_KEY]["selection"]["box"]:
        box = boxes[-1]
        score = format_range(*sorted(box["y"])) if is_column else encode_range(box["y"])
        update_view({"overlap": encode_range(box["x"]), "score": score})


def _show_scatter(state: ErrorAnalysisState) -> None:
    filters = state.view.filters
    chart = plot_score_against_overlap(
        state.cases, get_translator(), filters.score, filters.overlap
    )
    on_select = partial(_apply_box_selection, bool(state.cases.labelled_scores.column))
    show_chart(chart, _SCATTER_KEY, on_select=on_select, selection_mode="box")
    sentences = [translate("error_findings.scatter_hint")]
    if len(state.cases.table) > MAX_POINTS:
        sentences.append(translate("error_findings.scatter_sample", count=MAX_POINTS))
    st.caption(get_translator().join_sentences(sentences))


def _show_count(view: View, show: str, title: str, count: int, description: str) -> None:
    """Show a button that sets the `show` parameter."""
    title = translate("error_findings.count", title=title, count=count)
    _show_finding(view, "show", [show], title, escape_markdown(description))


def _show_comparison(state: ErrorAnalysisState) -> None:
    if not (diff := state.prediction_diff):
        st.info(translate("error_findings.no_versus"))
        return
    model, versus = map(get_model_title, state.view.models)
    with st.container(key=_LIST_KEY, gap=None):
        for show in COMPARISON_OPTIONS:
            title = translate(f"error_findings.{show}")
            description = translate(f"error_findings.{show}_detail", model=model, versus=versus)
            _show_count(state.view, show, title, len(getattr(diff, show)), description)
    gain = len(diff.fixed) - len(diff.broken)
    significance = "significant" if diff.p_value < ALPHA else "not_significant"
    caption = translate(
        "error_findings.loss" if gain < 0 else "error_findings.gain",
        model=escape_markdown(model),
        count=abs(gain),
        significance=translate(f"error_findings.{significance}"),
        alpha=ALPHA,
    )
    st.caption(caption)


@show_input_errors()
def _show_suspects(state: ErrorAnalysisState) -> None:
    keys = [key for key, note in state.notes.items() if note.label is not None]
    with st.container():
        suspects = state.suspects
    reviewed_count = suspects.index.isin(find_rows_by_key(state.cases, keys)).sum()
    description = translate("error_findings.suspect_detail", count=reviewed_count)
    with st.container(key=_LIST_KEY, gap=None):
        title = translate("show_options.suspect")
        _show_count(state.view, "suspect", title, len(suspects), description)
    st.caption(translate("error_findings.suspect_method"))


_TABS = {
    "slices": _show_slices,
    "groups": show_group_metrics,
    "words": _show_error_tokens,
    "overlap": _show_scatter,
    "models": _show_comparison,
    "labels": _show_suspects,
}


def show_findings(state: ErrorAnalysisState) -> None:
    """Show the tabs, and compute only the one that the `tab` parameter selects."""
    name = state.view.get_value("tab")
    if name not in _TABS:
        name = "models" if state.prediction_diff else "slices"
    names_by_title = {translate(f"finding_tabs.{tab_name}"): tab_name for tab_name in _TABS}
    binding = bind_widget("tab", translate(f"finding_tabs.{name}"), names_by_title.__getitem__)
    with st.tabs(list(names_by_title), **binding)[list(_TABS).index(name)]:
        _TABS[name](state)
