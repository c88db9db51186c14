"""Popovers that save a pair as a link or as a row of a data set."""

from urllib.parse import urlencode, urljoin

import streamlit as st
from streamlit.elements.lib.mutable_popover_container import PopoverContainer

from ssm_core.access import is_read_only
from ssm_core.analysis.model_comparison import explain_with_models
from ssm_core.errors import InputError
from ssm_core.storage.datasets import add_pair, list_datasets
from ssm_ui.components.language import translate
from ssm_ui.components.widgets import escape_markdown, show_input_errors, show_read_only_notice

_DEFAULT_DATASET = "my-pairs"
_NAME_KEY = "save_into"


def _show_popover(key: str) -> PopoverContainer:
    label = translate(f"save_pair.{key}")
    return st.popover(label, icon=f":material/{key}:", type="tertiary", key=key, on_change="rerun")


def show_link_popover(first: str, second: str, models: list[str]) -> None:
    box = _show_popover("link")
    if box.open:
        query = urlencode({"a": first, "b": second, "compare": models}, doseq=True)
        box.caption(translate("save_pair.link_caption"))
        box.code(urljoin(st.context.url or "", f"score?{query}"), None, wrap_lines=True, width=420)


def _select_dataset_name() -> str:
    """Show a name field, and buttons that fill it: a select box would discard a name on Tab."""
    label = translate("widgets.dataset")
    name = st.text_input(label, _DEFAULT_DATASET, key=_NAME_KEY, persist_state="session")
    st.caption(translate("save_pair.name_caption"))
    with st.container(horizontal=True, gap="xxsmall", width=340):
        for existing in list_datasets():
            st.button(
                escape_markdown(existing),
                key=f"save_into_{existing}",
                on_click=st.session_state.update,
                args=[{_NAME_KEY: existing}],
                size="small",
            )
    return name.strip()


def show_save_popover(first: str, second: str, models: list[str]) -> None:
    box = _show_popover("save")
    if not box.open:
        return
    with box, show_input_errors():
        if is_read_only():
            show_read_only_notice(translate("save_pair.read_only"))
            return
        name = _select_dataset_name()
        with st.container(horizontal=True):
            match = st.button(translate("save_pair.match"))
            no_match = st.button(translate("save_pair.no_match"))
        if match or no_match:
            try:
                explain_with_models(first, second, models)
            except InputError as error:
                raise InputError(translate("save_pair.failed", error=error)) from error
            add_pair(name, first, second, match)
            key = "save_pair.saved_match" if match else "save_pair.saved_no_match"
            st.success(translate(key, name=escape_markdown(name)))
