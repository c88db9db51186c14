"""The filters above the table, and the export buttons."""

from collections.abc import Iterator
from functools import partial

import streamlit as st

from ssm_core.analysis.conditions import (
    DIFFERENCE_DESCRIPTIONS,
    GLOSS_COLUMNS,
    format_slice_title,
)
from ssm_core.analysis.review import export_table
from ssm_core.arrays import Interval
from ssm_core.tables.writer import serialise_table
from ssm_ui.components.language import localise, translate
from ssm_ui.components.widgets import escape_markdown
from ssm_ui.errors.state import ErrorAnalysisState
from ssm_ui.errors.view import (
    CONTAINS_PREFIX,
    EQUALS_PREFIX,
    View,
    bind_widget,
    format_range,
    update_view,
)

_MAX_OPTIONS = 200  # a column with more distinct values gets a substring filter
_UNKNOWN_OPTIONS = "yes", "no"


def _show_range_filter(
    view: View, name: str, full_range: Interval, number_format: str, help_key: str
) -> None:
    """Show a slider over `full_range`, whose bounds are both ints or both floats."""
    minimum, maximum = full_range
    number_type = type(maximum)
    bounds = view.get_range(name) or full_range
    value = tuple(number_type(min(max(bound, minimum), maximum)) for bound in bounds)
    binding = bind_widget(name, value, lambda new: "" if new == full_range else format_range(*new))
    step = 1 if number_type is int else (maximum - minimum) / 100
    label, help_text = translate(f"pair_features.{name}"), translate(f"error_filters.{help_key}")
    st.slider(label, *full_range, step=step, format=number_format, help=help_text, **binding)


def _show_multiselect_filter(view: View, name: str, label: str, titles: dict[str, str]) -> None:
    titles = {value: value for value in view.get_values(name)} | titles
    binding = bind_widget(name, view.get_values(name))
    st.multiselect(
        label,
        titles,
        format_func=titles.__getitem__,
        placeholder=translate("error_filters.any"),
        select_all=False,
        **binding,
    )


def _show_column_filter(state: ErrorAnalysisState, column: str) -> None:
    values = state.cases.extra_columns[column].unique()
    label = escape_markdown(state.get_column_title(column))
    if len(values) <= _MAX_OPTIONS:
        titles = {value: state.get_value_title(column, value) for value in sorted(values)}
        _show_multiselect_filter(state.view, EQUALS_PREFIX + column, label, titles)
    else:
        name = CONTAINS_PREFIX + column
        label = translate("error_filters.column_contains", column=label)
        st.text_input(label, **bind_widget(name, state.view.get_value(name)))


def _get_difference_titles() -> dict[str, str]:
    return {kind: localise(title) for kind, title in DIFFERENCE_DESCRIPTIONS.items()}


def _show_more_filters(state: ErrorAnalysisState) -> None:
    view = state.view
    left, right = st.container(width=620).columns(2, gap="medium")
    with left:
        score_range = state.cases.score_range
        if not state.cases.labelled_scores.column:
            _show_range_filter(view, "score", score_range, "percent", "score_help")
        elif score_range[0] < score_range[1]:
            _show_range_filter(view, "score", score_range, "%.3g", "column_score_help")
        _show_range_filter(view, "overlap", (0.0, 1.0), "percent", "overlap_help")
        max_length = max(int(state.cases.table["length"].max()), 1)
        _show_range_filter(view, "length", (0, max_length), "%d", "length_help")
        if state.cases.has_vocabulary:
            unknown = view.get_value("unknown")
            st.selectbox(
                translate("pair_features.unknown"),
                _UNKNOWN_OPTIONS,
                index=None,
                format_func=lambda option: translate(f"error_filters.unknown_{option}"),
                placeholder=translate("error_filters.any"),
                help=translate("error_filters.unknown_help"),
                **bind_widget("unknown", unknown if unknown in _UNKNOWN_OPTIONS else None),
            )
    with right:
        label = translate("pair_features.difference")
        _show_multiselect_filter(view, "differs", label, _get_difference_titles())
        if state.tags:
            label = translate("pair_features.tag")
            _show_multiselect_filter(view, "tag", label, {tag: tag for tag in state.tags})
        if columns := [name for name in state.cases.extra_columns if name not in GLOSS_COLUMNS]:
            column = st.selectbox(
                translate("error_filters.column"),
                list(map(str, columns)),
                format_func=state.get_column_title,
                key="errors_column",
                persist_state="session",
            )
            _show_column_filter(state, column)


def _serialise_rows(state: ErrorAnalysisState, suffix: str) -> bytes:
    diff = state.prediction_diff
    other_models = {state.view.get_value("versus"): diff} if diff else {}
    return serialise_table(export_table(state.cases, state.rows, state.notes, other_models), suffix)


def show_filter_bar(state: ErrorAnalysisState) -> None:
    view, excel_error = state.view, state.cases.get_excel_limit_error(state.rows)
    bar = st.container()
    with bar.container(horizontal=True, vertical_alignment="bottom", key="errors_filter_bar"):
        st.selectbox(
            translate("error_filters.show"),
            view.show_options,
            format_func=lambda option: translate(f"show_options.{option}"),
            label_visibility="collapsed",
            width=260,
            **bind_widget("show", view.show),
        )
        st.text_input(
            translate("error_filters.search"),
            placeholder=translate("error_filters.search_placeholder"),
            icon=":material/search:",
            label_visibility="collapsed",
            **bind_widget("q", view.get_value("q")),
        )
        label, icon = translate("error_filters.more"), ":material/filter_list:"
        popover = st.popover(label, icon=icon, key="errors_more", on_change="rerun")
        if popover.open:
            with popover:
                _show_more_filters(state)
        for label, suffix in ("CSV", ".csv"), ("Excel", ".xlsx"):
            st.download_button(
                label,
                partial(_serialise_rows, state, suffix),
                f"{view.get_value('data').replace(':', '-')}-pairs{suffix}",
                icon=":material/download:",
                help=translate("error_filters.export_help"),
                disabled=suffix == ".xlsx" and bool(excel_error),
                on_click="ignore",
            )
    if excel_error:
        bar.caption(escape_markdown(localise(excel_error)))


def _iter_active_filters(state: ErrorAnalysisState) -> Iterator[tuple[str, str]]:
    """Yield the parameter name and a description of each active filter, except `show`."""
    view, filters = state.view, state.view.filters
    join_alternatives = translate("error_filters.or").join
    if filters.conditions:
        title = format_slice_title(filters.conditions, state.cases.conditions)
        yield "slice", translate("error_filters.slice", values=title)
    score_spec = "g" if state.cases.labelled_scores.column else ".0%"
    for name, spec in ("score", score_spec), ("overlap", ".0%"), ("length", "g"):
        if bounds := view.get_range(name):
            low, high = (format(bound, spec) for bound in bounds)
            feature = translate(f"pair_features.{name}")
            yield name, translate("error_filters.range", feature=feature, low=low, high=high)
    if filters.unknown is not None:
        yield "unknown", translate(f"error_filters.unknown_{view.get_value('unknown')}")
    if filters.differences:
        titles = _get_difference_titles()
        yield "differs", join_alternatives(titles.get(kind, kind) for kind in filters.differences)
    for name in "q", "token", "tag":
        if terms := view.get_values(name):
            yield name, translate(f"error_filters.{name}", values=join_alternatives(terms))
    if group := view.get_value("group"):
        group = next((key for key in state.groups if key == group), group)  # may be a `Message`
        yield "group", translate("error_filters.group", values=state.get_group_title(group))
    for column, values in filters.equals.items():
        value = join_alternatives(state.get_value_title(column, value) for value in values)
        title = state.get_column_title(column)
        yield EQUALS_PREFIX + column, translate("slice_text.equals", column=title, value=value)
    for column, text in filters.contains.items():
        description = translate("error_filters.contains", column=column, text=text)
        yield CONTAINS_PREFIX + column, description


def show_active_filters(state: ErrorAnalysisState) -> None:
    """Show the number of matching pairs, and a button to remove each active filter."""
    row_count, filters = len(state.rows), dict(_iter_active_filters(state))
    count_key = "error_filters.one_pair" if row_count == 1 else "error_filters.pairs"
    with st.container(horizontal=True, vertical_alignment="center", key="errors_summary"):
        st.markdown(f"**{translate(count_key, count=row_count)}**", width="content")
        for name, description in filters.items():
            st.button(
                escape_markdown(description),
                key=f"errors_remove_{name}",
                icon=":material/close:",
                icon_position="right",
                size="medium",
                wrap=True,
                on_click=update_view,
                args=[{name: ""}],
            )
        if len(filters) > 1:
            label, edits = translate("error_filters.clear"), state.view.reset_edits
            st.button(label, size="medium", on_click=update_view, args=[edits])
