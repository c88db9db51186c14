"""The switch that extends pickers and tables from the featured models to all of them."""

from collections.abc import Iterable

import streamlit as st

from ssm_core.matcher.featured import select_featured_models
from ssm_ui.components.language import translate
from ssm_ui.components.url_state import bind_flag

ALL_MODELS_KEY = "all_models"  # has no page prefix, so that all pages share the switch


def show_all_models_switch() -> None:
    """Show the switch, at most once per page."""
    label, help_text = translate("featured_models.all"), translate("featured_models.help")
    st.toggle(label, help=help_text, **bind_flag(ALL_MODELS_KEY))


def sort_models(names: Iterable[str]) -> list[str]:
    """Return all of `names` with the featured ones first, for a picker that has no switch."""
    return select_featured_models(names, include_others=True)


def list_visible_models(names: Iterable[str], keep: Iterable[str] = ()) -> list[str]:
    """Filter and order `names` by the switch. The page must show the switch.

    Pass a picker's selection as `keep`, so that a link to any model opens.
    """
    bind_flag(ALL_MODELS_KEY)  # applies the URL parameter before the switch is drawn
    include_others = st.session_state.get(ALL_MODELS_KEY, False)
    return select_featured_models(names, keep=keep, include_others=include_others)
