"""One page of the filtered pairs, as HTML: `st.dataframe` cannot highlight parts of a cell."""

import math
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st

from ssm_core.analysis.cases import OUTCOME_NAMES
from ssm_core.analysis.conditions import GLOSS_COLUMNS
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.validation import MAX_SENTENCE_LENGTH, format_rejection
from ssm_core.storage.notes import Note
from ssm_ui.components.language import get_language, get_model_title, translate
from ssm_ui.components.sentences import render_differences
from ssm_ui.components.url_state import get_resettable_key
from ssm_ui.errors.state import ErrorAnalysisState
from ssm_ui.errors.view import NOTE_OPTIONS, update_view

PAGE_SIZE = 25
LABEL_KEYS = {True: "match", False: "no_match"}  # of the messages that depend on a label
_MAX_NOTE_PREVIEW_LENGTH = 200
_TABLE_KEY = "errors_table"

# The component does not sanitise its HTML, so the functions below escape all text.
_table_component = st.components.v2.component(
    "errors_table",
    html='<div class="root"></div>',
    css=Path(__file__).with_suffix(".css").read_text("utf-8"),
    js=Path(__file__).with_suffix(".js").read_text("utf-8"),
)


def get_label_title(label: bool) -> str:
    return translate(f"common.{LABEL_KEYS[label]}")


def _truncate_text(text: str, max_length: int = 2 * MAX_SENTENCE_LENGTH) -> str:
    return text if len(text) <= max_length else f"{text[:max_length]}…"


def render_caption(text: str) -> str:
    return f'<small style="display: block; opacity: 0.72">{escape(text)}</small>' if text else ""


def render_pair(state: ErrorAnalysisState, index: int, first: str, second: str) -> str:
    """Render both sentences with differences marked, and in English any glosses of case `index`."""
    sentences = render_differences(_truncate_text(first), _truncate_text(second))
    columns, is_english = state.cases.extra_columns, get_language() == "en"
    glosses = [
        columns[name].iat[index] if is_english and name in columns else "" for name in GLOSS_COLUMNS
    ]
    return "".join(
        f"<div>{sentence}{render_caption(gloss)}</div>"
        for sentence, gloss in zip(sentences, glosses, strict=True)
    )


def _render_note(note: Note, original_label: bool) -> str:
    parts = [translate("error_table.pinned")] if note.pinned else []
    parts += [f"#{tag}" for tag in note.tags]
    if note.label == original_label:
        parts.append(translate("error_table.confirmed"))
    elif note.label is not None:
        parts.append(translate(f"error_table.corrected_{LABEL_KEYS[note.label]}"))
    if note.text:
        parts.append(_truncate_text(note.text, _MAX_NOTE_PREVIEW_LENGTH))
    return f'<small class="note">{escape(" · ".join(parts))}</small>'


def _render_prediction(model: str, score: float, threshold: float, outcome: str) -> str:
    """Render a cell for `outcome`, a key of `OUTCOME_NAMES`."""
    is_column = is_column_model(model)
    if math.isnan(score):
        reason = translate("error_table.no_score" if is_column else "error_table.refused")
        return f'<td class="value"><span class="error">{reason}</span></td>'
    if is_column:
        detail = translate("error_table.score", score=f"{score:g}", threshold=f"{threshold:g}")
    else:
        percent = f"{100 * threshold:g}%"
        detail = translate("error_table.score", score=f"{score:.1%}", threshold=percent)
    style = "" if outcome.startswith("true_") else "error"
    title = translate(f"pair_outcomes.{outcome}")
    return f'<td class="value"><span class="{style}">{title}</span><small>{detail}</small></td>'


def _render_row(state: ErrorAnalysisState, case: Any) -> str:
    """Render `case`, a row of `Cases.table` from `itertuples`."""
    index = case.Index
    sentences = render_pair(state, index, case.sentence1, case.sentence2)
    captions = render_caption(format_rejection(case.rejection, get_language()))
    if note := state.notes.get(case.key):
        captions += _render_note(note, state.original_cases.table["label"].iat[index])
    if state.view.show == "suspect":
        probability = state.suspects[index]
        captions += render_caption(translate("error_table.suspect", probability=probability))
    cells = f'<td class="pair"><div class="sentences">{sentences}</div>{captions}</td>'
    cells += f'<td class="value">{get_label_title(case.label)}</td>'
    cells += _render_prediction(state.cases.model, case.score, case.threshold, case.outcome)
    if diff := state.prediction_diff:
        versus, outcome = state.view.models[1], [*OUTCOME_NAMES][diff.outcome_indices[index]]
        cells += _render_prediction(versus, diff.scores[index], diff.thresholds[index], outcome)
    aria_current = "true" if index == state.selected_index else "false"
    return f'<tr tabindex="0" data-row="{case.row + 1}" aria-current="{aria_current}">{cells}</tr>'


def _count_pages(state: ErrorAnalysisState) -> int:
    return math.ceil(len(state.rows) / PAGE_SIZE)


def _get_page_number(state: ErrorAnalysisState) -> int:
    """Return the 1-based page of the open pair, or else the clamped `page` parameter."""
    if state.anchor_rank is not None:
        return min(state.anchor_rank // PAGE_SIZE + 1, max(_count_pages(state), 1))
    return max(min(state.view.get_integer("page"), _count_pages(state)), 1)


def show_pagination(state: ErrorAnalysisState) -> None:
    if (page_count := _count_pages(state)) <= 1:
        return
    # The widget always has a default, so assigning its value logs a warning.
    page = _get_page_number(state)
    key = get_resettable_key("errors_page", lambda shown_page: shown_page == page)
    st.pagination(
        page_count,
        default=page,
        width=340,  # with "content", the widget hides page 2 of 2
        key=key,
        on_change=lambda: update_view({"page": str(st.session_state[key])}),
    )


def _open_clicked_row() -> None:
    if row := st.session_state[_TABLE_KEY].get("row"):
        update_view({"row": row})


def show_table(state: ErrorAnalysisState) -> None:
    if len(state.rows) == 0:
        key = f"empty_{state.view.show}" if state.view.show in NOTE_OPTIONS else "empty"
        st.info(translate(f"error_table.{key}"))
        return
    start = (_get_page_number(state) - 1) * PAGE_SIZE
    cases = state.cases.table.iloc[state.rows[start : start + PAGE_SIZE]]
    titles = [translate("error_table.pair"), translate("columns.label")]
    titles += map(get_model_title, state.view.models)
    header = "".join(f"<th>{escape(title)}</th>" for title in titles)
    body = "".join(_render_row(state, case) for case in cases.itertuples())
    html = f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
    _table_component(data=html, key=_TABLE_KEY, on_row_change=_open_clicked_row)
