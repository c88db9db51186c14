"""Saving pairs as a data set, and the tab that opens, renames and deletes them."""

from functools import partial

import pandas as pd
import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.data.score_columns import ScoreColumn, get_score_columns
from ssm_core.evaluation.datasets import get_dataset_version
from ssm_core.matcher.registry import AUTO
from ssm_core.matcher.scorers.column import list_column_models
from ssm_core.storage import datasets
from ssm_core.tables.writer import get_excel_limit_error, serialise_table
from ssm_ui.cache.session import get_session_result
from ssm_ui.cache.shared import get_dataset_pairs
from ssm_ui.components.corrections import show_label_switch
from ssm_ui.components.language import (
    get_translator,
    localise,
    translate,
)
from ssm_ui.components.pair_file import PairFile, get_pair_titles
from ssm_ui.components.widgets import (
    escape_markdown,
    prompt_for_dataset_name,
    show_input_errors,
    show_read_only_notice,
)
from ssm_ui.shell import get_page
from ssm_ui.your_data.score_columns import select_score_columns

_FORMATS = {".csv": "CSV", ".xlsx": "Excel", ".jsonl": "JSON Lines", ".parquet": "Parquet"}
_MAX_DISPLAYED_ROWS = 1_000


def show_download_menu(table: pd.DataFrame, stem: str, label: str) -> None:
    """Show a download button for each format. `table` is serialised only on a click."""
    with st.popover(label, icon=":material/download:"):
        for suffix, title in _FORMATS.items():
            error = get_excel_limit_error(table) if suffix == ".xlsx" else None
            st.download_button(
                title,
                partial(serialise_table, table, suffix),
                stem + suffix,
                help=error and escape_markdown(localise(error)),
                disabled=bool(error),
                type="tertiary",
                on_click="ignore",
            )


def _show_page_links(name: str, model: str = AUTO) -> None:
    parameters = {"label": {"data": name}}
    if datasets.has_labels(name):
        parameters["errors"] = {"data": name} | ({} if model == AUTO else {"model": model})
        if columns := list_column_models(get_dataset_pairs(name)):
            parameters["errors"]["versus"] = columns[0]
        parameters["results"] = {"data": name}
    for page, query in parameters.items():
        label = translate(f"datasets_tab.{page}_link")
        st.page_link(get_page(page), label=label, query_params=query)


@show_input_errors()
def show_save_form(file: PairFile, model: str) -> None:
    """Offer to save `file`. Once it is saved, a change of its score columns is saved too."""
    if is_read_only():
        show_read_only_notice(translate("datasets_tab.read_only"))
        return
    st.subheader(translate("datasets_tab.save"), anchor=False)
    saved: dict[str, list[ScoreColumn]] = get_session_result("saved", file.version, dict)
    columns = list(get_score_columns(file.pairs).values())
    if saved_name := next((name for name in saved if name in datasets.list_datasets()), None):
        if saved[saved_name] != columns:
            datasets.save_score_columns(saved_name, columns)
            saved[saved_name] = columns
        st.success(translate("datasets_tab.saved", name=escape_markdown(saved_name)))
        with st.container(horizontal=True):
            _show_page_links(saved_name, model)
        return
    st.caption(translate("datasets_tab.save_caption"))
    name = prompt_for_dataset_name(datasets.suggest_dataset_name(file.name), file.name)
    if name is not None:
        datasets.save_dataset(name, file.pairs)
        saved[name] = columns
        st.rerun()


def _show_edit_menus(name: str) -> None:
    rename_menu = st.popover(
        translate("datasets_tab.rename"), icon=":material/edit:", key=f"rename_{name}"
    )
    with rename_menu, st.container(key="form_rename"), show_input_errors():
        key = f"new_name_{name}"
        new_name = st.text_input(
            translate("datasets_tab.new_name"), name, key=key, persist_state="session"
        ).strip()
        if st.button(translate("datasets_tab.confirm_rename")) and new_name != name:
            datasets.rename_dataset(name, new_name)
            st.session_state["renamed_to"] = new_name
            st.rerun()
    with (
        st.popover(
            translate("datasets_tab.delete"), icon=":material/delete:", key=f"delete_{name}"
        ),
        show_input_errors(),
    ):
        st.markdown(translate("datasets_tab.delete_question", name=escape_markdown(name)))
        if st.button(
            translate("datasets_tab.confirm_delete"), type="primary", key=f"delete_now_{name}"
        ):
            datasets.delete_dataset(name)
            st.rerun()


@show_input_errors()
def _show_score_columns(name: str, pairs: pd.DataFrame) -> None:
    """Show the score columns of the data set `name`, and save each change."""
    current = list(get_score_columns(pairs).values())
    columns = select_score_columns(pairs, f"{name} {get_dataset_version(name)}")
    if columns != current:
        datasets.save_score_columns(name, columns)
        st.rerun()


def show_datasets() -> None:
    if not (names := datasets.list_datasets()):
        st.info(translate("datasets_tab.empty"))
        return
    if "renamed_to" in st.session_state:
        st.session_state["dataset"] = st.session_state.pop("renamed_to")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            translate("widgets.dataset"), names, key="dataset", persist_state="session", width=320
        )
        _show_edit_menus(name)  # before reading, so that a damaged data set can be deleted
        download = st.container(width="content")
    pairs = get_dataset_pairs(name, show_label_switch(name))
    with download:
        show_download_menu(pairs, name, translate("datasets_tab.download"))
    labels = pairs["label"].dropna() if "label" in pairs else pd.Series()
    key = "datasets_tab.labelled_size" if len(labels) else "datasets_tab.size"
    sentences = [translate(key, count=len(pairs), labelled=len(labels), match_rate=labels.mean())]
    if len(pairs) > _MAX_DISPLAYED_ROWS:
        sentences.append(translate("scoring_tab.truncated", count=_MAX_DISPLAYED_ROWS))
    st.caption(get_translator().join_sentences(sentences))
    st.dataframe(
        pairs.head(_MAX_DISPLAYED_ROWS),
        column_config=get_pair_titles(),
        hide_index=True,
        placeholder="",
    )
    if len(labels):
        _show_score_columns(name, pairs)
    with st.container(horizontal=True):
        _show_page_links(name)
