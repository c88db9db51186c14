"""The model card of a run, in the session's language."""

import streamlit as st

from ssm_core.evaluation.results import RecordedResults
from ssm_core.locales.descriptions import describe_model
from ssm_core.storage.config import translate_checkpoint_errors
from ssm_core.storage.finetuning import read_finetuning_result
from ssm_core.training.model_card import render_card_body
from ssm_ui.components.featured_models import list_visible_models, show_all_models_switch
from ssm_ui.components.language import get_model_title, get_translator, translate
from ssm_ui.components.url_state import bind_choice, get_bound_values

_KEY = "training_run"
_STYLE = "<style>.stMarkdown td:first-child { word-break: keep-all }</style>"


def show_cards(results: RecordedResults) -> None:
    trained = [name for name, result in results.items() if result.entry.config.training]
    if not (names := list_visible_models(trained, get_bound_values(_KEY))):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = bind_choice(_KEY, names, get_model_title)
        name = st.selectbox(translate("run_columns.run"), width=320, **binding)
        show_all_models_switch()
    if description := describe_model(name, get_translator()):
        st.caption(description)
    result = results[name]
    _, directory, config = result.entry
    assert result.history
    with translate_checkpoint_errors(directory):
        finetuning = read_finetuning_result(directory)
        card = render_card_body(config, result.history, result.record, finetuning, get_translator())
    st.html(_STYLE)
    st.markdown(card.replace("\n## ", "\n### "), width=900, anchors=False)
