"""The pair inputs, each model's prediction, and one model's explanation."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ssm_core.access import is_read_only
from ssm_core.analysis.model_comparison import ModelComparison, explain_with_models
from ssm_core.locales.translator import Message
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.protocol import SupportsAttention
from ssm_ui.components import heatmaps
from ssm_ui.components.explanation import show_reason
from ssm_ui.components.language import get_model_title, get_translator, translate
from ssm_ui.components.pair_input import show_pair_inputs
from ssm_ui.components.predictions import show_predictions
from ssm_ui.components.widgets import select_model, show_input_errors, show_tabs, show_warning
from ssm_ui.score.history import record_history, show_history
from ssm_ui.score.neighbours import show_neighbours
from ssm_ui.score.tokenisation import show_tokenisation
from ssm_ui.score.variations import show_variations


@st.fragment
def show_live_comparison(model_names: list[str], outputs: DeltaGenerator) -> tuple[str, str]:
    """Show the inputs, draw the results of `model_names` in `outputs`, and return the pair."""
    first, second = show_pair_inputs()
    with outputs, show_input_errors():
        comparison = explain_with_models(first, second, model_names)
        record_history(first, second, comparison.explanations)
        with st.container():  # a warning must not change the position of the later elements
            show_predictions(comparison.explanations)
            _show_model_warnings(comparison)
        explanation = _select_explanation(comparison.explanations)
        _show_details(comparison, explanation)
    return first, second


def _show_model_warnings(comparison: ModelComparison) -> None:
    for error in comparison.errors:
        show_warning(error)
    if titles := get_translator().join_items([*map(get_model_title, comparison.skipped_models)]):
        language = translate(f"languages.{comparison.language}")
        show_warning(translate("score_page.skipped", language=language, models=titles))


def _select_explanation(explanations: list[Explanation]) -> Explanation:
    """Show a model selector, and that model's reason and heatmap. Return its explanation."""
    by_model = {explanation.model: explanation for explanation in explanations}
    label = translate("score_page.explain")
    explanation = by_model[select_model(label, list(by_model), "explain", width=320)]
    show_reason(explanation, "score")
    heatmaps.show_cross_sentence_heatmap(explanation, "heatmap")
    return explanation


def _show_details(comparison: ModelComparison, explanation: Explanation) -> None:
    explanations = [explanation, *comparison.explanations]
    views: dict[str, Callable[[], None]] = {
        "tokens": partial(show_tokenisation, explanation),
        "self_attention": partial(heatmaps.show_self_attention, explanations, "self"),
        "variations": partial(show_variations, comparison),
        "neighbours": partial(show_neighbours, explanation),
        "history": show_history,
    }
    if is_read_only():
        del views["neighbours"]
    if not explanation.tokenisations:
        del views["tokens"]
    if not any(isinstance(each.scorer, SupportsAttention) for each in explanations):
        del views["self_attention"]
    show_tabs({Message(f"score_tabs.{key}"): view for key, view in views.items()}, "view")
