"""A table whose order and columns are page parameters, so that its exports match it."""

from collections.abc import Mapping
from typing import Any
from unicodedata import east_asian_width

import pandas as pd
import streamlit as st

from ssm_ui.components.language import translate
from ssm_ui.components.url_state import bind_choice, bind_choices
from ssm_ui.components.widgets import show_table_exports

_MIN_TOOLBAR_CELLS = 130  # a smaller table is read at a glance
# The grid's controls sort and hide columns in the browser only, which an export cannot follow.
_STYLE = """<style>
[class*=st-key-sortable_] button[aria-label="Show/hide columns"],
body:has([class*=st-key-sortable_]) [aria-label="Dataframe column menu"] > :not(:first-child) {
  display: none
}
</style>"""


def _get_sort_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Map each value of the sort parameter to its title. `-NAME` is descending."""
    options = {"": translate("sortable_table.default")}
    for name, title in titles.items():
        options[f"-{name}"] = translate("sortable_table.descending", column=title)
        options[name] = translate("sortable_table.ascending", column=title)
    return options


def _configure_text_column(texts: pd.Series, title: str, is_pinned: bool) -> Any:
    """Fit the longest of `texts`, which the grid's automatic width cuts off as an outlier."""
    length = max(
        sum(1 + (east_asian_width(character) in "WF") for character in text)
        for text in [title, *texts.dropna()]
    )
    return st.column_config.TextColumn(width=int(7.5 * length) + 20, pinned=is_pinned)


def show_grid(
    table: pd.DataFrame,
    titles: Mapping[str, str],
    column_config: Mapping[str, Any],
    cell_styles: pd.DataFrame,
    **options: Any,
) -> None:
    """Show all rows of `table`, with its first column pinned.

    `titles` and `column_config` are keyed by column name. `cell_styles` holds CSS declarations, for
    any of the rows and columns of `table`.
    """
    styles = cell_styles.reindex_like(table).astype(object).fillna("").to_numpy()
    column_config = {
        name: _configure_text_column(table[name], titles[name], name == table.columns[0])
        for name in table.select_dtypes(exclude="number").columns
    } | dict(column_config)
    table = table.rename(columns=titles).reset_index(drop=True)
    st.dataframe(
        table.style.apply(lambda _: styles, axis=None),
        column_config={titles[name]: config for name, config in column_config.items()},
        hide_index=True,
        height="content",
        placeholder="",
        **options,
    )


def show_sortable_table(
    table: pd.DataFrame,
    titles: Mapping[str, str],
    column_config: Mapping[str, Any],
    cell_styles: pd.DataFrame,
    key: str,
    file_stem: str,
) -> None:
    """Apply `show_grid`. A large table also gets selectors, and exports of what is shown."""
    if table.size < _MIN_TOOLBAR_CELLS:
        show_grid(table, titles, column_config, cell_styles)
        return
    sort_key, grid_key = f"{key}_sort", f"sortable_{key}"
    names = {title: name for name, title in titles.items()}

    def sort_by_selected_column() -> None:
        for title in st.session_state[grid_key]["selection"]["columns"]:
            is_descending = st.session_state[sort_key] == f"-{names[title]}"
            st.session_state[sort_key] = names[title] if is_descending else f"-{names[title]}"
        st.session_state[grid_key] = {"selection": {"columns": []}}

    st.html(_STYLE)
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    sort_titles = _get_sort_titles(titles)
    binding = bind_choice(sort_key, sort_titles, sort_titles.__getitem__)
    sort = toolbar.selectbox(translate("sortable_table.sort"), width=260, **binding)
    hidden = toolbar.multiselect(
        translate("sortable_table.hide"),
        placeholder=translate("sortable_table.none"),
        select_all=False,
        width=260,
        **bind_choices(f"{key}_hide", list(titles)[1:], titles.__getitem__),
    )
    if sort:
        table = table.sort_values(sort.removeprefix("-"), ascending=sort[0] != "-", kind="stable")
    table = table.drop(columns=hidden)
    show_grid(
        table,
        titles,
        column_config,
        cell_styles,
        key=grid_key,
        on_select=sort_by_selected_column,  # column selection disables sorting in the browser
        selection_mode="single-column",
    )
    with toolbar.container(width="content"):
        show_table_exports(table.rename(columns=titles), file_stem)
