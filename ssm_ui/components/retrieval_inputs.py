"""Selectors and messages that duplicate detection, FAQ search and FAQ evaluation share."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.elements.lib.column_types import ColumnConfig

from ssm_core import InputError
from ssm_core.data.columns import NO_COLUMN
from ssm_core.data.faq_columns import FaqColumns, find_faq_columns
from ssm_core.locales.translator import Message
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.matcher.registry import AUTO, get_model_fingerprint, list_models
from ssm_core.progress import ProgressCallback
from ssm_core.storage.catalogue import get_results_version
from ssm_ui.components.featured_models import sort_models
from ssm_ui.components.language import (
    localise,
    translate,
)
from ssm_ui.components.upload import get_upload_version
from ssm_ui.components.widgets import select_model

FAQ_PROMPT = Message("retrieval_inputs.faq_prompt")
QUESTIONS_PROMPT = Message("retrieval_inputs.questions_prompt")
MAX_DISPLAYED_ROWS = 5_000  # a download has every row


def get_score_column_config() -> ColumnConfig:
    title = translate("scoring_tab.score")
    return st.column_config.NumberColumn(title, format="%.3f", width="small")


def detect_columns[T](find_columns: Callable[[pd.DataFrame], T], table: pd.DataFrame) -> T | None:
    """Return `find_columns(table)`, or None if the user has to select the columns."""
    try:
        return find_columns(table)
    except InputError:
        return None


def compute_on_click[T](
    label: str, key: str, version: object, compute: Callable[[ProgressCallback], T]
) -> T | None:
    """Run `compute` when the button `label` is clicked, and cache it until `version` changes."""
    cached_version, result = st.session_state.get(key, (None, None))
    if cached_version != version:
        placeholder = st.empty()
        if not placeholder.button(label, key=f"{key}_start", type="primary"):
            return None
        show_progress = partial(placeholder.progress, text=translate("retrieval_inputs.comparing"))
        show_progress(0.0)
        try:
            result = compute(show_progress)
            st.session_state[key] = version, result
        finally:
            placeholder.empty()
    return result


def select_column(
    label: str, table: pd.DataFrame, default: str | None, key: str, optional: bool = False
) -> str | None:
    st.session_state.setdefault(key, default)  # a default passed as `index` cannot be cleared
    return st.selectbox(
        label,
        list(table.columns),
        None,
        key=key,
        placeholder=translate("retrieval_inputs.none" if optional else "pair_file.choose_column"),
        persist_state="session",
    )


def _select_candidate_model(models: Mapping[str, ModelInfo], key: str) -> str | None:
    """Show a selector only if the user has added an embedding model. None means automatic."""
    names = [
        name
        for name, info in models.items()
        if info.pretrained and info.pretrained.kind == "embedding"
    ]
    if not names:
        return None
    return st.selectbox(
        translate("retrieval_inputs.candidates"),
        [AUTO, *names],
        index=None,
        format_func=lambda name: "Align" if name == AUTO else name,
        key=f"{key}_candidates",
        placeholder=translate("retrieval_inputs.automatic"),
        help=translate("retrieval_inputs.candidates_help"),
        persist_state="session",
    )


def select_retrieval_settings(key: str) -> tuple[str, float | None, str | None, Hashable]:
    """Return the model, the threshold and the candidate model (None: automatic), and a version."""
    models, _ = list_models()
    model = select_model(
        translate("retrieval_inputs.model"), sort_models([AUTO, *models]), f"{key}_model"
    )
    candidates = _select_candidate_model(models, key)
    threshold = st.number_input(
        translate("retrieval_inputs.threshold"),
        0.01,
        1.0,
        None,
        0.01,
        key=f"{key}_threshold",
        placeholder=translate("retrieval_inputs.automatic"),
        help=translate("retrieval_inputs.threshold_help"),
        persist_state="session",
    )
    results_version = get_results_version()  # covers retrieval.json
    fingerprints = tuple(map(get_model_fingerprint, filter(None, (model, candidates))))
    return model, threshold, candidates, (model, threshold, fingerprints, results_version)


def select_faq_columns(table: pd.DataFrame, upload_key: str) -> FaqColumns | None:
    """Show column selectors for `table`. Return None until the questions' column is known."""
    key = f"{upload_key}_{get_upload_version(upload_key)}"
    detected = detect_columns(find_faq_columns, table)
    question, alternatives, answer = detected[:3] if detected else (None, [], None)
    question = select_column(
        translate("retrieval_inputs.questions"), table, question, f"{key}_question"
    )
    alternatives = st.multiselect(
        translate("retrieval_inputs.alternatives"),
        list(table.columns),
        alternatives,
        key=f"{key}_alternatives",
        placeholder=translate("retrieval_inputs.none"),
        select_all=False,
        help=translate("retrieval_inputs.alternatives_help"),
        persist_state="session",
    )
    answer = select_column(
        translate("retrieval_inputs.answers"), table, answer, f"{key}_answer", optional=True
    )
    if question is None:
        return None
    if detected and detected[:3] == (question, alternatives, answer):
        return detected
    return find_faq_columns(table, question, alternatives, answer or NO_COLUMN)


def show_column_prompt(
    table: pd.DataFrame, message_key: str = "retrieval_inputs.choose_questions"
) -> None:
    st.info(translate(message_key))
    st.dataframe(table.head(5), hide_index=True)


def show_faq_warnings(warnings: list[str]) -> None:
    if warnings:
        title = translate("retrieval_inputs.left_out", count=len(warnings))
        reasons = pd.DataFrame({translate("retrieval_inputs.reason"): map(localise, warnings)})
        st.expander(title, icon=":material/warning:").dataframe(reasons, hide_index=True)
