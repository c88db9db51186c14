"""Selection of the data set and the models."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.errors import InputError
from ssm_core.evaluation.datasets import DatasetInfo, list_available_datasets
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.registry import AUTO, ERROR_ANALYSIS_MODELS, list_models
from ssm_core.matcher.scorers.column import list_column_models
from ssm_ui.cache.shared import get_dataset_pairs
from ssm_ui.components.featured_models import list_visible_models, show_all_models_switch
from ssm_ui.components.language import get_model_title, get_translator, localise, translate
from ssm_ui.components.url_state import write_url
from ssm_ui.components.widgets import show_warning
from ssm_ui.errors.corpora import install_requested_corpus, show_corpus_menu
from ssm_ui.errors.view import View, bind_widget, get_current_view, save_view

_DEFAULT_DATASET = "challenge:zh"


def _show_selectors(view: View, datasets: dict[str, DatasetInfo], models: list[str]) -> None:
    data, model, versus = map(view.get_value, ("data", "model", "versus"))
    titles = {name: localise(dataset.title) for name, dataset in datasets.items()}
    models = list_visible_models(models, keep=view.models)
    if datasets[data].language and AUTO not in view.models:  # it repeats that language's model
        models.remove(AUTO)
    help_keys = ["dataset_help"] if is_read_only() else ["dataset_help", "saved_dataset_help"]
    help_sentences = [translate(f"errors_page.{key}") for key in help_keys]
    st.html(Path(__file__).with_name("page.css"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            translate("widgets.dataset"),
            titles,
            format_func=titles.__getitem__,
            help=get_translator().join_sentences(help_sentences),
            **bind_widget("data", data),
        )
        label = translate("errors_page.model")
        st.selectbox(label, models, format_func=get_model_title, **bind_widget("model", model))
        st.selectbox(
            translate("errors_page.versus"),
            [name for name in models if name != model],
            index=None,
            format_func=get_model_title,
            placeholder=translate("errors_page.no_versus"),
            **bind_widget("versus", versus or None),
        )
        show_all_models_switch()
        show_corpus_menu()


def select_dataset_and_models() -> View:
    """Return the current view, with an existing data set and models that support its language."""
    view, warnings = get_current_view(), []
    datasets = {dataset.name: dataset for dataset in list_available_datasets()}
    if (data := view.get_value("data", _DEFAULT_DATASET)) not in datasets:
        key = "missing_read_only_dataset" if is_read_only() else "missing_dataset"
        key = "hidden_train_split" if data.endswith(":train") else key
        warnings.append(translate(f"errors_page.{key}", name=data))
        view, data = view.apply_edits(view.reset_edits), _DEFAULT_DATASET
    language = datasets[data].language
    columns = []
    if datasets[data].is_user_data:
        with suppress(InputError):  # a damaged data set is reported below the selectors
            columns = list_column_models(get_dataset_pairs(data))
    models = [*columns, *list_models(language)[0], AUTO]
    model, versus = view.get_value("model"), view.get_value("versus")
    for name in {model, versus} - {"", *models}:
        if name not in list_models()[0] and not is_column_model(name):
            warnings.append(translate("errors_page.missing_model", name=name))
    candidates = model, ERROR_ANALYSIS_MODELS.get(language or ""), AUTO
    model = next(name for name in candidates if name in models)
    if versus == model or versus not in models:
        versus = ""
    view = view.apply_edits({"data": data, "model": model, "versus": versus})
    save_view(view)
    write_url()
    _show_selectors(view, datasets, models)
    for warning in warnings:
        show_warning(warning)
    install_requested_corpus()
    return view
