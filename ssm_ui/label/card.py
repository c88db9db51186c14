"""The server side of `card.js`: apply the browser's events, and send the next pairs."""

import uuid
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st

from ssm_core import InputError, Matcher
from ssm_core.charts.theme import MATCH_COLOUR, NO_MATCH_COLOUR
from ssm_core.labelling.queue import PREFETCH_COUNT, LabelQueue, QueuedPair
from ssm_core.locales.translator import Message, read_message_table
from ssm_core.matcher.validation import MAX_SENTENCE_LENGTH
from ssm_ui.components.language import (
    get_language,
    localise,
    translate,
)
from ssm_ui.components.predictions import Prediction, render_scores
from ssm_ui.components.sentences import render_differences
from ssm_ui.components.widgets import show_input_errors

_KEY = "label_card"
_HISTORY_LENGTH = 10  # decisions that the browser can undo without a round trip
_MAX_DISPLAYED_LENGTH = 2 * MAX_SENTENCE_LENGTH
_LABELS = {"match": True, "no_match": False, "skip": None}
_ACTIONS = {label: action for action, label in _LABELS.items()}

# The component does not sanitise its HTML, so the functions below escape all text.
_component = st.components.v2.component(
    _KEY,
    html=Path(__file__).with_suffix(".html").read_text("utf-8"),
    css=Path(__file__).with_suffix(".css").read_text("utf-8"),
    js=Path(__file__).with_suffix(".js").read_text("utf-8"),
)


@dataclass
class _EventReceiver:
    """Applies each event of one browser session once, however often it is sent."""

    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    acknowledged_id: int = 0
    notice: str = ""
    has_failed: bool = False

    def apply_events(self, queue: LabelQueue) -> None:
        batch = st.session_state[_KEY].get("batch") or {}
        if batch.get("session") != self.session:
            return
        events = [event for event in batch["events"] if event["id"] > self.acknowledged_id]
        try:
            for event in events:
                if event["action"] != "refresh":
                    self._apply_event(queue, event)
        except InputError as error:  # later events are dropped: an undo would miss its decision
            self.notice, self.has_failed = Message("label_page.failure", error=error), True
        self.acknowledged_id = events[-1]["id"] if events else self.acknowledged_id

    def _apply_event(self, queue: LabelQueue, event: dict[str, Any]) -> None:
        self.notice, self.has_failed = "", False
        if event["action"] == "undo":
            queue.undo_decision()
        elif queue.record_decision(event["key"], _LABELS[event["action"]]).is_conflict:
            self.notice = Message("label_page.conflict")


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_DISPLAYED_LENGTH else f"{text[:_MAX_DISPLAYED_LENGTH]}…"


def _render_hints(pairs: list[QueuedPair], model: str) -> list[str]:
    """Render the prediction of `model` for each of `pairs`, and the current label, if any."""
    result = Matcher.load(model).judge([p.first for p in pairs], [p.second for p in pairs])
    captions = {
        None: "",
        True: translate("label_page.current_match"),
        False: translate("label_page.current_no_match"),
    }
    columns = zip(pairs, result.models, result.scores, result.thresholds, strict=True)
    return [
        f"<div>{render_scores([Prediction(name or model, score, threshold)])}"
        f"<small>{captions[pair.label]}</small></div>"
        for pair, name, score, threshold in columns
    ]


def _serialise_pairs(pairs: list[QueuedPair], hint_model: str | None) -> list[dict[str, Any]]:
    hints = _render_hints(pairs, hint_model) if hint_model else [""] * len(pairs)
    items = []
    for pair, hint in zip(pairs, hints, strict=True):
        texts = _truncate_text(pair.first), _truncate_text(pair.second)
        html = "".join(f"<div>{sentence}</div>" for sentence in render_differences(*texts)) + hint
        previous = None if pair.label is None else _ACTIONS[pair.label]
        text = " · ".join(texts)
        items.append({"key": pair.key, "html": html, "text": text, "previous": previous})
    return items


def _build_card_data(queue: LabelQueue, hint_model: str | None) -> dict[str, Any]:
    history = queue.history[-_HISTORY_LENGTH:]
    pairs = [*(decision.pair for decision in history), *queue.get_next_pairs(PREFETCH_COUNT)]
    items = _serialise_pairs(pairs, hint_model)
    return {
        "queue": id(queue),
        "history": [
            {"action": _ACTIONS[decision.label], "pair": item}
            for decision, item in zip(history, items, strict=False)
        ],
        "upcoming": items[len(history) :],
        "counts": queue.get_counts()._asdict(),
    }


@st.fragment
def show_card(queue: LabelQueue, hint_model: str | None, empty_text: str) -> None:
    """Show the next pair of `queue`, with the prediction of `hint_model` unless that is None."""
    receiver: _EventReceiver = st.session_state.setdefault("label_receiver", _EventReceiver())
    with show_input_errors():
        data = _build_card_data(queue, hint_model) | {
            "session": receiver.session,
            "acknowledgedId": receiver.acknowledged_id,
            "notice": localise(receiver.notice),
            "language": get_language(),
            "texts": read_message_table(get_language(), "label_card"),
            "hasFailed": receiver.has_failed,
            "emptyHtml": f"<small>{escape(empty_text)}</small>",
            "colours": [MATCH_COLOUR, NO_MATCH_COLOUR],
        }
        # A callback also runs if the events arrive together with a change of page or queue.
        _component(key=_KEY, data=data, on_batch_change=lambda: receiver.apply_events(queue))
