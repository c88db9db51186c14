"""The Papers page: both architectures with a live trace, and the papers' results beside ours."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ssm_core.locales.translator import Message, Translator
from ssm_ui.components.language import get_translator
from ssm_ui.components.widgets import show_tabs
from ssm_ui.papers.architecture import show_align, show_architecture
from ssm_ui.papers.claims import show_claims
from ssm_ui.papers.diagrams import STYLESHEET
from ssm_ui.papers.experiments import show_corpora, show_settings
from ssm_ui.papers.losses import show_losses
from ssm_ui.papers.tables import show_tables
from ssm_ui.shell import render_page

_VIEWS: dict[str, Callable[[Translator], None]] = {
    "dff": partial(show_architecture, "dff"),
    "mgfsn": partial(show_architecture, "mgfsn"),
    "tables": show_tables,
    "claims": show_claims,
    "losses": show_losses,
    "settings": show_settings,
    "corpora": show_corpora,
    "align": show_align,
}

with render_page("papers"):
    st.html(STYLESHEET)
    translate = get_translator()
    show_tabs(
        {Message(f"paper_tabs.{key}"): partial(view, translate) for key, view in _VIEWS.items()},
        "papers_tab",
    )
