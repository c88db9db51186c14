"""The confusion matrix, whose cells filter the table."""

import streamlit as st

from ssm_core.analysis.cases import OUTCOME_NAMES
from ssm_ui.components.language import get_translator
from ssm_ui.errors.state import ErrorAnalysisState
from ssm_ui.errors.view import bind_toggle_button

_OUTCOMES_BY_LABEL = {
    "match": ("true_match", "missed_match"),
    "no_match": ("false_match", "true_non_match"),
}
_GRID_KEY = "errors_matrix"  # styled by page.css


def show_confusion_matrix(state: ErrorAnalysisState) -> None:
    metrics, translate = state.cases.metrics, get_translator()
    counts = dict(zip(OUTCOME_NAMES, metrics.confusion, strict=True))
    low, high = metrics.intervals["accuracy"]
    values = {"accuracy": metrics.accuracy, "count": metrics.n, "low": low, "high": high}
    help_texts = [translate("metric_help.accuracy"), translate("confusion_matrix.interval_help")]
    st.markdown(
        translate("confusion_matrix.accuracy", **values), help=translate.join_sentences(help_texts)
    )
    with st.grid(3, min_column_width=60, gap="xsmall", vertical_alignment="center", key=_GRID_KEY):
        st.space(1)
        for label in _OUTCOMES_BY_LABEL:
            st.caption(translate(f"confusion_matrix.predicted_{label}"), text_alignment="center")
        for label, outcomes in _OUTCOMES_BY_LABEL.items():
            st.caption(translate(f"confusion_matrix.labelled_{label}"))
            for outcome in outcomes:
                st.button(
                    f"**{counts[outcome]:,}** {translate(f'show_options.{outcome}')}",
                    key=f"errors_{outcome}",
                    **bind_toggle_button(state.view, "show", [outcome]),
                )
    sentences = [translate("confusion_matrix.hint")]
    for key, count in ("refused", metrics.refused), ("unlabelled", state.unlabelled_count):
        if count:
            sentences.append(translate(f"confusion_matrix.{key}", count=count))
    st.caption(translate.join_sentences(sentences), help=translate("confusion_matrix.help"))
