"""Naming columns of a file or a saved data set as systems."""

import pandas as pd
import streamlit as st

from ssm_core.data.score_columns import (
    Direction,
    ScoreColumn,
    get_score_columns,
    list_likely_score_columns,
    list_numeric_columns,
)
from ssm_ui.cache.session import get_session_result
from ssm_ui.components.language import (
    translate,
)
from ssm_ui.components.widgets import escape_markdown

_DIRECTIONS: dict[str, Direction | None] = {"detect": None, "higher": "higher", "lower": "lower"}


def _select_rule(column: ScoreColumn, key: str) -> ScoreColumn:
    name = escape_markdown(column.name)
    with st.container(horizontal=True):
        threshold = st.number_input(
            translate("score_column_inputs.threshold", name=name),
            value=column.threshold,
            format="%g",
            placeholder=translate("score_column_inputs.cross_validate"),
            help=translate("score_column_inputs.threshold_help"),
            key=f"{key}_threshold",
            persist_state="session",
            width=250,
        )
        direction = st.selectbox(
            translate("score_column_inputs.direction", name=name),
            _DIRECTIONS,
            [*_DIRECTIONS.values()].index(column.direction),
            format_func=lambda option: translate(f"score_column_inputs.{option}"),
            help=translate("score_column_inputs.direction_help"),
            key=f"{key}_direction",
            persist_state="session",
            width=250,
        )
    return ScoreColumn(column.name, threshold, _DIRECTIONS[direction])


def _format_placeholder(likely_names: list[str]) -> str:
    if likely_names:
        return translate("score_column_inputs.example", name=likely_names[0])
    return translate("score_column_inputs.choose")


def select_score_columns(pairs: pd.DataFrame, version: str) -> list[ScoreColumn]:
    """Show selectors that start from the score columns of `pairs`, and reset with `version`."""
    current, key = get_score_columns(pairs), f"score_columns_{version}"
    numeric, likely = get_session_result(
        "numeric_columns",
        version,
        lambda: (list_numeric_columns(pairs), list_likely_score_columns(pairs)),
    )
    if not (options := list(dict.fromkeys([*current, *likely, *numeric]))):
        return []
    names = st.multiselect(
        translate("score_column_inputs.columns"),
        options,
        list(current),
        placeholder=_format_placeholder(likely),
        help=translate("score_column_inputs.columns_help"),
        select_all=False,
        key=key,
        persist_state="session",
        width=520,
    )
    return [_select_rule(current.get(name, ScoreColumn(name)), f"{key}_{name}") for name in names]
