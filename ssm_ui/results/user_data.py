"""Models' scores on one of the user's data sets."""

import streamlit as st

from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.evaluation.scoring import (
    USER_DATA_BASELINES,
    attach_labels,
    cross_validate_predictions,
    list_default_added_models,
)
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO_MODELS, PAPER_MODELS, list_models
from ssm_core.matcher.scorers.column import list_column_models
from ssm_core.matcher.validation import detect_main_language
from ssm_core.report.findings import list_evaluation_notes
from ssm_ui.cache.shared import get_dataset_pairs, get_dataset_predictions
from ssm_ui.components.corrections import show_label_switch
from ssm_ui.components.featured_models import sort_models
from ssm_ui.components.language import get_model_title, get_translator, translate
from ssm_ui.components.url_state import bind_choices
from ssm_ui.components.widgets import escape_markdown, select_cross_validation, show_input_errors

_MAX_DEFAULT_CHECKPOINTS = 2  # each one scores the whole data set when the page opens


def detect_dataset_language(dataset: str) -> str:
    labelled = select_labelled_rows(get_dataset_pairs(dataset))
    return detect_main_language(labelled["sentence1"].tolist())


def _select_models(language: str) -> list[str]:
    infos = list_models(language)[0]
    options = sort_models(infos)
    entries = [info.checkpoint for info in infos.values() if info.checkpoint]
    entries.sort(key=lambda entry: -entry.directory.stat().st_mtime)
    latest = [entry.name for entry in entries if not entry.is_shipped][:_MAX_DEFAULT_CHECKPOINTS]
    shipped = AUTO_MODELS[language], *PAPER_MODELS[language]
    names = *shipped, *latest, *list_default_added_models(language)
    default = [name for name in names if name in options]
    return st.multiselect(
        translate("results_page.models"),
        help=translate("results_page.models_help"),
        placeholder=translate("widgets.choose"),
        wrap=True,
        select_all=False,
        **bind_choices("results_models", options, get_model_title, default),
    )


def select_model_scores(dataset: str, language: str) -> dict[str, LabelledScores]:
    """Return the scores of the selected models, the score columns and the baselines."""
    pairs = get_dataset_pairs(dataset)
    names = [*_select_models(language), *list_column_models(pairs), *USER_DATA_BASELINES]
    with st.container(horizontal=True, vertical_alignment="center"):
        cross_validate = select_cross_validation("results")
        original_labels = show_label_switch(dataset)
    pairs = get_dataset_pairs(dataset, original_labels)
    models, notes = {}, []
    with st.container():
        for name in dict.fromkeys(names):
            with show_input_errors():  # the other models are shown if this one fails
                predictions = get_dataset_predictions(dataset, name, original_labels)
                if cross_validate:
                    predictions = cross_validate_predictions(predictions, pairs)
                models[name] = attach_labels(predictions, pairs)
                notes += list_evaluation_notes(name, models[name], get_translator(), dataset)
        if notes:
            st.info("  \n".join(map(escape_markdown, notes)))
    if not models:
        raise InputError(Message("results_page.no_models"))
    return models
