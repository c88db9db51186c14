"""The tab that adds, calibrates, stacks and removes models, and resets saved thresholds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.evaluation import added_models
from ssm_core.evaluation.datasets import list_available_datasets
from ssm_core.locales.translator import Message
from ssm_core.matcher import registry
from ssm_core.matcher.notes import format_operating_point, list_origins, list_score_notes
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.matcher.suggestions import MULTILINGUAL_MINILM, SUGGESTED_MODELS
from ssm_core.progress import ProgressCallback
from ssm_core.storage import datasets
from ssm_core.storage.registrations import list_registered_names
from ssm_ui.cache.shared import get_dataset_pairs
from ssm_ui.components import widgets
from ssm_ui.components.featured_models import sort_models
from ssm_ui.components.language import (
    get_model_title,
    get_translator,
    localise,
    translate,
)
from ssm_ui.components.widgets import escape_markdown, show_input_errors
from ssm_ui.shell import get_page

_OTHER_SOURCE = Message("models_tab.other_source")


@contextmanager
def _show_progress(stage: str) -> Iterator[ProgressCallback]:
    bar = st.progress(0.0, stage)

    def show_fraction(fraction: float) -> None:
        key = "models_tab.progress" if fraction < 1 else "models_tab.saving"
        bar.progress(fraction, translate(key, stage=stage, fraction=fraction))

    try:
        yield show_fraction
    finally:
        bar.empty()


def _select_fitting_data(label: str, key: str, placeholder: str) -> str | None:
    infos = sorted(list_available_datasets(), key=lambda info: not info.is_user_data)
    titles = {
        info.name: info.title
        for info in infos
        if not info.is_user_data or datasets.has_labels(info.name)
    }
    return st.selectbox(
        label,
        titles,
        index=None,
        format_func=lambda name: localise(titles[name]),
        key=key,
        help=translate("models_tab.data_help"),
        placeholder=placeholder,
        persist_state="session",
        width=280,
    )


def _load_fitting_data(dataset: str | None) -> dict[str, Any]:
    return {"pairs": get_dataset_pairs(dataset), "dataset": dataset} if dataset else {}


def _calibrate_model(name: str, dataset: str) -> None:
    with _show_progress(translate("models_tab.scoring")) as progress:
        added_models.calibrate_model(name, **_load_fitting_data(dataset), progress=progress)


@show_input_errors()
def _show_added_model(name: str, info: ModelInfo | None) -> None:
    """Show the model `name` and its actions. `info` is None if its registration is unusable."""
    st.markdown(f"**{escape_markdown(get_model_title(name))}**")
    dataset, is_submitted = None, False
    if info:
        translator = get_translator()
        notes = [*list_origins(name, translator), *list_score_notes(info, translator)]
        st.caption("  \n".join(map(escape_markdown, notes)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if info:
            label, placeholder = (
                translate("models_tab.calibrate_on"),
                translate("models_tab.choose_dataset"),
            )
            dataset = _select_fitting_data(label, f"calibrate_{name}", placeholder)
            is_submitted = st.button(
                translate("models_tab.calibrate"), key=f"calibrate_now_{name}", disabled=not dataset
            )
        with st.popover(
            translate("models_tab.remove"), icon=":material/delete:", key=f"remove_{name}"
        ):
            st.markdown(translate("models_tab.remove_question", name=escape_markdown(name)))
            is_removed = st.button(
                translate("models_tab.confirm_remove"), type="primary", key=f"remove_now_{name}"
            )
        if info:
            label = translate("finetuning_tab.try", name=escape_markdown(name))
            st.page_link(get_page("score"), label=label, query_params={"compare": name})
    if is_removed:
        added_models.remove_model(name)
        st.rerun()
    if is_submitted and dataset:
        _calibrate_model(name, dataset)
        st.rerun()


@show_input_errors()
def _show_add_form() -> None:
    st.subheader(translate("models_tab.add_title"), anchor=False)
    choice = st.radio(
        translate("models_tab.add_choice"),
        [*SUGGESTED_MODELS, _OTHER_SOURCE],
        captions=[
            *(model.format_description(get_translator()) for model in SUGGESTED_MODELS.values()),
            translate("models_tab.other_source_caption"),
        ],
        format_func=localise,
        key="add_choice",
        persist_state="session",
    )
    source, suggestion = choice, SUGGESTED_MODELS.get(choice)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if suggestion is None:
            source = st.text_input(
                translate("models_tab.source"), key="add_source", persist_state="session"
            )
        name = st.text_input(
            translate("models_tab.name"),
            suggestion.name if suggestion else "",
            key=f"add_name_{choice}",
            persist_state="session",
            width=220,
        ).strip()
        dataset = _select_fitting_data(
            translate("models_tab.calibrate_on"), "add_data", translate("models_tab.later")
        )
        is_submitted = st.button(translate("models_tab.add"), type="primary")
    replace = _confirm_replacement(name, "add")
    if is_submitted:
        stage = "models_tab.downloading_and_scoring" if dataset else "models_tab.downloading"
        with _show_progress(translate(stage)) as progress:
            options = _load_fitting_data(dataset)
            added_models.add_model(source, name, **options, replace=replace, progress=progress)
        _finish_form(name)


def _confirm_replacement(name: str, form: str) -> bool:
    is_used = name.lower() in list_registered_names()
    label = translate("training_form.replace", name=escape_markdown(name))
    return is_used and st.checkbox(label, key=f"{form}_replace_{name}", persist_state=None)


def _finish_form(name: str) -> None:
    st.toast(translate("models_tab.saved", name=escape_markdown(name.lower())))
    st.rerun()


@show_input_errors()
def _show_ensemble_form(models: dict[str, ModelInfo]) -> None:
    st.subheader(translate("models_tab.ensemble_title"), anchor=False)
    megabytes = SUGGESTED_MODELS[MULTILINGUAL_MINILM].megabytes
    kinds = "ready_made", "custom"
    kind = st.radio(
        translate("models_tab.members"),
        kinds,
        format_func=lambda kind: translate(f"models_tab.{kind}"),
        captions=[translate(f"models_tab.{kind}_caption", megabytes=megabytes) for kind in kinds],
        key="ensemble_kind",
        persist_state="session",
    )
    is_ready_made = kind == "ready_made"
    members: list[str] = []
    if not is_ready_made:
        options = sort_models(name for name, info in models.items() if not info.stack)
        members = st.multiselect(
            translate("models_tab.stacked_models"),
            options,
            format_func=get_model_title,
            placeholder=translate("widgets.choose"),
            select_all=False,
            key="ensemble_members",
            persist_state="session",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            translate("models_tab.ensemble_name"),
            added_models.READY_MADE_ENSEMBLE if is_ready_made else "my-ensemble",
            key=f"ensemble_name_{kind}",
            persist_state="session",
            width=220,
        ).strip()
        placeholder = translate(
            f"models_tab.{'preset_weights' if is_ready_made else 'choose_dataset'}"
        )
        dataset = _select_fitting_data(translate("models_tab.fit_on"), "ensemble_data", placeholder)
        is_submitted = st.button(
            translate("models_tab.save_ensemble"), disabled=not (is_ready_made or dataset)
        )
    replace = _confirm_replacement(name, "ensemble")
    if is_submitted:
        with _show_progress(translate("models_tab.building")) as progress:
            arguments = _load_fitting_data(dataset)
            arguments.update(replace=replace, progress=progress)
            if is_ready_made:
                added_models.add_ready_made_ensemble(name, **arguments)
            else:
                added_models.stack_models(members, name, **arguments)
        _finish_form(name)


@show_input_errors()
def _show_saved_thresholds(models: dict[str, ModelInfo]) -> None:
    if infos := [info for info in models.values() if info.operating_point]:
        st.subheader(translate("models_tab.thresholds"), anchor=False)
    for info in infos:
        with st.container(horizontal=True, vertical_alignment="center"):
            description = format_operating_point(info, get_translator())
            title = get_model_title(info.name)
            text = translate("models_tab.threshold", model=title, description=description)
            st.markdown(escape_markdown(text))
            is_reset = st.button(translate("models_tab.reset"), key=f"reset_threshold_{info.name}")
        if is_reset:
            registry.reset_operating_point(info.name)
            st.rerun()


def show_models() -> None:
    if is_read_only():
        st.markdown(translate("models_tab.introduction"))
        widgets.show_read_only_notice(translate("models_tab.read_only"))
        return
    models, errors = registry.list_models()
    with st.container():  # the forms keep their position when these change
        for error in errors:
            widgets.show_warning(error)
        for name in list_registered_names():
            with st.container(border=True):
                _show_added_model(name, models.get(name))
        _show_saved_thresholds(models)
    _show_add_form()
    _show_ensemble_form(models)
