"""The notices beside an evaluation: the training pairs left out, and the system's caveats."""

import streamlit as st

from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.report.findings import list_evaluation_notes
from ssm_ui.components.language import get_translator
from ssm_ui.components.widgets import escape_markdown


def show_leakage_notes(model: str, scores: LabelledScores, dataset: str = "") -> None:
    for note in list_evaluation_notes(model, scores, get_translator(), dataset):
        st.info(escape_markdown(note))
