"""Tags, notes, label corrections and pins. Each change is saved immediately."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.evaluation.datasets import resolve_dataset
from ssm_core.storage import notes
from ssm_core.storage.labels import record_decision
from ssm_ui.components.language import translate
from ssm_ui.components.widgets import show_read_only_notice, show_warning
from ssm_ui.errors.state import ErrorAnalysisState
from ssm_ui.errors.table import LABEL_KEYS, get_label_title

_SUGGESTED_TAG_KEYS = "error_review.ambiguous", "error_review.needs_knowledge"


class _UnsavedEdit(NamedTuple):
    save: Callable[[Any], object]
    value: object
    error_message: str


def _get_unsaved_edits() -> dict[str, _UnsavedEdit]:
    """Return the edits that failed to save, by widget key."""
    return st.session_state.setdefault("errors_unsaved", {})


def _save_edit(key: str, save: Callable[[Any], object], value: object) -> None:
    try:
        save(value)
    except InputError as error:
        _get_unsaved_edits()[key] = _UnsavedEdit(save, value, str(error))
    else:
        _get_unsaved_edits().pop(key, None)


def _retry_edits() -> None:
    for key, edit in list(_get_unsaved_edits().items()):
        _save_edit(key, edit.save, edit.value)


def _discard_edits() -> None:
    for key in _get_unsaved_edits():
        st.session_state.pop(key, None)
    _get_unsaved_edits().clear()


def _bind_note_widget(key: str, stored: object, save: Callable[[Any], object]) -> dict[str, Any]:
    """Return arguments for a widget that displays `stored`, or an edit that failed to save."""
    session = st.session_state
    if key not in session or session.get(f"{key}_stored") != stored:
        edit = _get_unsaved_edits().get(key)
        session[key] = edit.value if edit else stored
        session[f"{key}_stored"] = stored
    return {"key": key, "on_change": lambda: _save_edit(key, save, session[key])}


def show_unsaved_edits() -> None:
    """Show failed saves outside the open pair, which the click that saves can also close."""
    if not _get_unsaved_edits():
        return
    for message in dict.fromkeys(edit.error_message for edit in _get_unsaved_edits().values()):
        show_warning(translate("error_review.unsaved", error=message))
    with st.container(horizontal=True):
        st.button(translate("error_review.retry"), key="errors_retry", on_click=_retry_edits)
        st.button(translate("error_review.discard"), key="errors_discard", on_click=_discard_edits)


def show_review(state: ErrorAnalysisState, key: str, first: str, second: str) -> None:
    if is_read_only():
        show_read_only_notice(translate("error_review.features"))
        return
    note = state.notes.get(key, notes.Note(first, second))

    def save_tags(tags: list[str]) -> None:
        notes.update_tags(first, second, {*tags} - {*note.tags}, {*note.tags} - {*tags})

    help_key = "label_help" if resolve_dataset(state.data).is_user_data else "public_label_help"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect(
            translate("error_review.tags"),
            sorted({*state.tags, *map(translate, _SUGGESTED_TAG_KEYS)}),
            placeholder=translate("error_review.tags_placeholder"),
            accept_new_options=True,
            select_all=False,
            **_bind_note_widget(f"tags_{key}", list(note.tags), save_tags),
        )
        st.segmented_control(
            translate("error_review.label"),
            LABEL_KEYS,
            format_func=get_label_title,
            help=translate(f"error_review.{help_key}"),
            **_bind_note_widget(
                f"label_{state.data}_{key}",
                note.label,
                partial(record_decision, state.data, first, second),
            ),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        save_text = partial(notes.write_note, first, second, previous_text=note.text)
        st.text_area(
            translate("error_review.note"),
            height="content",
            placeholder=translate("error_review.note_placeholder"),
            **_bind_note_widget(f"note_{key}", note.text, save_text),
        )
        save_pin = partial(notes.set_pinned, first, second)
        label = translate("error_review.pin")
        st.toggle(label, **_bind_note_widget(f"pin_{key}", note.pinned, save_pin))
