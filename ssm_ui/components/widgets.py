"""Widgets and text helpers for every page."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from ssm_core import InputError
from ssm_core.locales.translator import Message, read_message_table
from ssm_core.tables.markup import format_latex_table, format_markdown_table
from ssm_core.tables.writer import serialise_table
from ssm_ui.components.language import get_language, get_model_title, localise, translate
from ssm_ui.components.url_state import bind_choice, bind_flag, bind_tabs, get_bound_values


def escape_markdown(text: str) -> str:
    """Escape `text` so that a label or message, which Streamlit parses, shows it literally."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    # Emoji, icons, arrows and links are matched after unescaping; a word joiner prevents that.
    return re.sub(r"[-:<>.@]", "\\g<0>\u2060", escaped)


def show_warning(message: str | Exception) -> None:
    """Localise `message` and show it literally, except that backticks mark code."""
    parts = localise(message).split("`")
    parts[::2] = map(escape_markdown, parts[::2])
    if len(parts) % 2 == 0:  # an unpaired backtick: close its code span
        parts.append("")
    st.warning("`".join(parts))


@contextmanager
def show_input_errors() -> Iterator[None]:
    """Show an `InputError` from the block as a warning, and continue with the rest of the page."""
    try:
        yield
    except InputError as error:
        show_warning(error)


def select_model(label: str, names: list[str], key: str, **options: Any) -> str:
    """Show the titles of the models `names` in a select box, and return the selected name."""
    return st.selectbox(
        label,
        names,
        format_func=get_model_title,
        key=key,
        placeholder=translate("widgets.choose"),
        persist_state="session",
        **options,
    )


def select_dataset(
    titles: Mapping[str, str], key: str, label: str | None = None, **options: Any
) -> str:
    """Return a name from `titles`, or raise `InputError` if the selected data set is gone."""
    known = {*titles, *titles.values()}
    missing = [name for name in get_bound_values(key)[:1] if name and name not in known]
    binding = bind_choice(key, [*titles, *missing], lambda name: localise(titles.get(name, name)))
    name: str = st.selectbox(label or translate("widgets.dataset"), **binding, **options)
    if name not in titles:
        raise InputError(Message("widgets.dataset_missing", name=name))
    return name


def select_cross_validation(page: str) -> bool:
    return st.toggle(
        translate("widgets.cross_validate"),
        help=translate("widgets.cross_validate_help"),
        **bind_flag(f"{page}_cross_validate"),
    )


def prompt_for_dataset_name(default: str, source: str = "") -> str | None:
    """Show a name field for the data from `source`, and return the name once it is submitted."""
    key = f"dataset_name_{source}"  # with a key, a typed name outlives a change of `default`
    with st.container(horizontal=True, vertical_alignment="bottom", key="form_dataset_name"):
        label = translate("widgets.dataset_name")
        name = st.text_input(label, default, key=key, persist_state="session", width=320)
        return name.strip() if st.button(translate("widgets.save_dataset")) else None


def show_read_only_notice(features: str) -> None:
    """Show that read-only mode disables `features`, a verb phrase."""
    st.caption(":material/lock: " + translate("shell.read_only_notice", features=features))


def show_chart(
    chart: go.Figure,
    key: str,
    image_format: str = "png",
    toolbar: Mapping[str, object] | None = None,
    **options: Any,
) -> Any:
    """Show `chart`, with `toolbar` added to its Plotly configuration.

    The browser renders the camera's download in `image_format`, so Chinese text uses local fonts.
    """
    language = get_language()
    config = {
        "toImageButtonOptions": {"filename": key, "format": image_format, "scale": 2},
        "locale": language,
        "locales": {language: {"dictionary": read_message_table(language, "plotly")}},
        **(toolbar or {}),
    }
    return st.plotly_chart(chart, key=key, config=config, **options)


def show_tabs[T: str](views: Mapping[T, Callable[[], object]], key: str) -> None:
    """Show a tab for each of `views`, and call only the function of the open tab.

    A `Message` in `views` gives a localised label, and its English text in the URL.
    """
    tabs = st.tabs(**bind_tabs(key, {str(name): localise(name) for name in views}))
    for tab, show_view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show_view()


def show_table_exports(table: pd.DataFrame, key: str) -> None:
    """Show buttons that export `table` as CSV, Markdown and LaTeX."""
    with st.container(horizontal=True):
        st.download_button(
            "CSV",
            lambda: serialise_table(table, ".csv"),
            f"{key}.csv",
            "text/csv",
            key=f"{key}_csv",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
        for name, format_table in (
            ("Markdown", format_markdown_table),
            ("LaTeX", format_latex_table),
        ):
            popover = st.popover(
                name,
                icon=":material/content_copy:",
                type="tertiary",
                key=f"{key}_{name}",
                on_change="rerun",
            )
            if popover.open:
                popover.code(format_table(table), name.lower())
