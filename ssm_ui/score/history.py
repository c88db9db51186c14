"""The pairs scored in this session."""

import time
from typing import NamedTuple

import streamlit as st

from ssm_core.matcher.explanation import Explanation
from ssm_ui.components.language import translate
from ssm_ui.components.predictions import Prediction, make_prediction, render_scores
from ssm_ui.score.rows import show_pair_row

_MAX_ENTRIES = 20
_TYPING_TIMEOUT_SECONDS = 3.0  # a pair that is edited again sooner counts as incomplete


class HistoryEntry(NamedTuple):
    pair: tuple[str, str]
    predictions: list[Prediction]
    timestamp: float


def extend_history(history: list[HistoryEntry], new: HistoryEntry) -> list[HistoryEntry]:
    """Prepend `new` to `history`, dropping its duplicate and an incompletely typed predecessor."""
    if history and history[0].pair == new.pair:
        return [new._replace(timestamp=history[0].timestamp), *history[1:]]
    if len(history) > 1 and new.timestamp - history[0].timestamp < _TYPING_TIMEOUT_SECONDS:
        is_edit = history[0].pair[0] == new.pair[0] or history[0].pair[1] == new.pair[1]
        history = history[1:] if is_edit else history
    return [new, *(entry for entry in history if entry.pair != new.pair)][:_MAX_ENTRIES]


def record_history(first: str, second: str, explanations: list[Explanation]) -> None:
    predictions = [make_prediction(each.info, each.score) for each in explanations]
    new = HistoryEntry((first, second), predictions, time.monotonic())
    st.session_state["history"] = extend_history(st.session_state.get("history", []), new)


def show_history() -> None:
    st.caption(translate("score_history.caption", count=_MAX_ENTRIES))
    for index, entry in enumerate(st.session_state["history"]):
        title = translate(f"score_history.{'earlier' if index else 'now'}", count=index)
        scores = render_scores(entry.predictions)
        show_pair_row(f"history_{index}", entry.pair, title, scores=scores)
