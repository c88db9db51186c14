"""The form that starts a training run: its data, its starting point and its hyperparameters."""

from dataclasses import replace

import streamlit as st

from ssm_core.data.corpora import CORPORA, list_installed_splits
from ssm_core.evaluation.datasets import get_dataset_version, resolve_dataset
from ssm_core.locales.names import LOSS_NAMES
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO, get_model_fingerprint
from ssm_core.matcher.validation import detect_main_language
from ssm_core.storage import datasets
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.finetuning import DataSource
from ssm_core.training import background, hyperparameters
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.lesson import (
    MIN_PAIRS,
    FinetuningDataset,
    NamedPairs,
    list_scratch_recipes,
    plan_lesson,
    read_named_pairs,
)
from ssm_ui.cache.session import get_session_result
from ssm_ui.components import widgets
from ssm_ui.components.featured_models import sort_models
from ssm_ui.components.language import (
    get_model_title,
    localise,
    translate,
)
from ssm_ui.components.losses import bind_loss_parameter, get_loss_title
from ssm_ui.components.pair_file import select_pair_file
from ssm_ui.components.url_state import bind_choice, bind_number, get_bound_values
from ssm_ui.components.widgets import escape_markdown, show_input_errors

# No data set's name has a space.
_UPLOAD_OPTION = Message("training_form.upload")
_HELD_OUT_OPTION = Message("training_form.held_out")
_METHODS = "finetune", "scratch"
_DEFAULT_LOSS = "default"
_DEFAULT_RECIPES = {"zh": "dff-o-char", "en": "dff-o-en"}


def _list_labelled_datasets() -> dict[str, str]:
    """Return the titles of the saved data sets with labels and of the installed corpus splits."""
    names = [*filter(datasets.has_labels, datasets.list_datasets())]
    splits = [f"{corpus}:{split}" for corpus in CORPORA for split in list_installed_splits(corpus)]
    return {name: name for name in names} | {name: resolve_dataset(name).title for name in splits}


def _read_dataset(name: str, role: str) -> tuple[NamedPairs, str]:
    """Return the pairs of the data set `name`, and their version."""
    version = f"{name} {get_dataset_version(name)}"
    pairs = get_session_result(role, version, lambda: read_named_pairs(name, allow_files=False))
    return pairs, version


def _select_training_pairs(titles: dict[str, str]) -> tuple[NamedPairs, str] | None:
    """Return the pairs of the selected data set or file, and their version."""
    source: str = _UPLOAD_OPTION
    key = "your_data_source"
    if titles or get_bound_values(key):
        source = widgets.select_dataset(
            {source: source} | titles, key, translate("training_form.source"), width=320
        )
    if source != _UPLOAD_OPTION:
        return _read_dataset(source, "training_pairs")
    file = select_pair_file(translate("training_form.prompt", count=MIN_PAIRS))
    return None if file is None else (NamedPairs(file.pairs, DataSource(file.name)), file.version)


def _select_test_pairs(titles: dict[str, str]) -> tuple[NamedPairs | None, str]:
    name = widgets.select_dataset(
        {_HELD_OUT_OPTION: _HELD_OUT_OPTION} | titles,
        "your_data_test",
        translate("training_form.test"),
        width=320,
        help=translate("training_form.test_help"),
    )
    return (None, "") if name == _HELD_OUT_OPTION else _read_dataset(name, "test_pairs")


def _select_recipe(pairs: NamedPairs, version: str) -> str:
    language = get_session_result(
        "training_language", version, lambda: detect_main_language(pairs.pairs.sentence1.tolist())
    )
    names = sort_models(list_scratch_recipes(language))
    index = names.index(_DEFAULT_RECIPES[language])
    binding = bind_choice("your_data_recipe", names, get_model_title, index)
    return st.selectbox(translate("training_form.recipe"), width=320, **binding)


def _select_loss() -> str | None:
    titles = {_DEFAULT_LOSS: translate("training_form.default_loss")} | {
        name: get_loss_title(name) for name in LOSS_NAMES
    }
    binding = bind_choice("your_data_loss", titles, titles.__getitem__)
    loss = st.selectbox(translate("training_form.loss"), width=320, **binding)
    return None if loss == _DEFAULT_LOSS else loss


def _select_hyperparameters(dataset: FinetuningDataset) -> Hyperparameters:
    """Show an input for each hyperparameter. An empty one shows its default as a placeholder."""
    overrides = Hyperparameters(loss=_select_loss())
    loss, schedule = dataset.resolve_settings(overrides)
    parameters = {
        name: st.number_input(
            step=0.05,
            placeholder=f"{getattr(loss, name):g}",
            width=152,
            **bind_loss_parameter("your_data", name, None),
        )
        for name in hyperparameters.LOSS_PARAMETERS[loss.name]
    }
    learning_rate = st.number_input(
        translate("training_form.learning_rate"),
        step=0.0001,
        format="%g",
        placeholder=f"{schedule.learning_rate:g}",
        help=translate("training_form.learning_rate_help"),
        width=152,
        **bind_number("your_data_learning_rate", 0.0, hyperparameters.MAX_LEARNING_RATE, None),
    )
    epochs = st.number_input(
        translate("training_form.epochs"),
        placeholder=str(schedule.epochs),
        help=translate("training_form.epochs_help"),
        width=152,
        **bind_number("your_data_epochs", 1, hyperparameters.MAX_EPOCHS, None),
    )
    parameters = {name: value for name, value in parameters.items() if value is not None}
    return replace(
        overrides, epochs=epochs, learning_rate=learning_rate, loss_parameters=parameters
    )


@show_input_errors()
def show_training_form(models: list[CheckpointEntry]) -> None:
    titles = _list_labelled_datasets()
    if (source := _select_training_pairs(titles)) is None:
        return
    pairs, version = source
    methods = bind_choice(
        "your_data_method", _METHODS, lambda name: translate(f"training_form.{name}")
    )
    help_text = translate("training_form.method_help")
    method = st.radio(translate("training_form.method"), horizontal=True, help=help_text, **methods)
    from_scratch = method == "scratch"
    with st.container(horizontal=True):
        if from_scratch:
            base = _select_recipe(pairs, version)
            version += f" recipe {base}"
        else:
            names = sort_models([AUTO, *(entry.name for entry in models)])
            base = widgets.select_model(
                translate("training_form.base"), names, "tune_base", width=320
            )
            version += get_model_fingerprint(base)
        test, test_version = _select_test_pairs(titles)
        name = st.text_input(
            translate("training_form.name"),
            "my-model",
            key="tune_name",
            persist_state="session",
            width=320,
        ).strip()
    with st.spinner(translate("training_form.splitting")):
        dataset = get_session_result(
            "splits",
            version + test_version,
            lambda: plan_lesson(pairs, base, test=test, from_scratch=from_scratch),
        )
    with st.container(horizontal=True):
        overrides = _select_hyperparameters(dataset)
    summary = map(localise, dataset.split_sizes.format_summary())
    st.caption("  \n".join(map(escape_markdown, summary)))
    from ssm_core.training.finetune import get_new_model_directory  # imports torch

    exists = get_new_model_directory(name, replace=True).exists()
    label = translate("training_form.replace", name=escape_markdown(name))
    may_replace = exists and st.checkbox(label, key=f"replace_{name}", persist_state=None)
    label = translate(f"training_form.start_{method}")
    if st.button(label, type="primary", disabled=exists and not may_replace):
        get_new_model_directory(name, may_replace)
        background.start_run(
            pairs, base, name, may_replace, overrides, test=test, from_scratch=from_scratch
        )
        st.rerun()
