"""The language of the interface: from the switch, `?lang=` or the browser, in that order."""

from enum import Enum

import streamlit as st

from ssm_core.locales.translator import Translator
from ssm_core.matcher import registry
from ssm_ui.components.url_state import get_chosen_language, set_chosen_language

_LANGUAGE_TITLES = {"en": "EN", "zh": "中文"}
_SWITCH_KEY = "language_switch"


def get_language() -> str:
    """Return `en` or `zh`. A tag such as `zh-TW` counts as its primary language."""
    tags = get_chosen_language(), st.context.locale
    languages = (tag[:2].lower() for tag in tags if tag)
    return next((language for language in languages if language in _LANGUAGE_TITLES), "en")


def get_translator() -> Translator:
    return Translator(get_language())


def translate(key: str, /, **values: object) -> str:
    """Return the message `key` in the session's language. A shared cache must not store it."""
    return get_translator()(key, **values)


def localise(text: object) -> str:
    """Return a `Message` or an `InputError` in the session's language; other `text` as it is."""
    return get_translator().localise(text)


def get_model_title(name: str) -> str:
    """Return the title of the model `name` in the session's language."""
    return registry.get_model_title(name, get_language())


def _switch_language() -> None:
    """Store the choice, and resend each selection, which the browser holds as its old label."""
    set_chosen_language(st.session_state[_SWITCH_KEY])
    for key, value in st.session_state.to_dict().items():
        option = value[0] if isinstance(value, list) and value else value
        if isinstance(option, str | int | Enum) and not isinstance(option, bool):
            st.session_state[key] = value


def show_language_switch() -> None:
    st.session_state[_SWITCH_KEY] = get_language()
    st.segmented_control(
        translate("shell.language"),
        _LANGUAGE_TITLES,
        format_func=_LANGUAGE_TITLES.__getitem__,
        key=_SWITCH_KEY,
        on_change=_switch_language,
        required=True,
        label_visibility="collapsed",
        persist_state="session",
    )
