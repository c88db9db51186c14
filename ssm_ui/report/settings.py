"""The data set and option widgets of the Report page."""

from typing import Any

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.evaluation.datasets import RECORDED_DATASETS, list_available_datasets
from ssm_core.evaluation.results import (
    RecordedResults,
    filter_by_corpus,
    get_recorded_dataset_titles,
)
from ssm_core.matcher.registry import list_models
from ssm_core.matcher.scorers.column import list_column_models
from ssm_core.report.build import list_available_sections
from ssm_core.report.options import (
    DEFAULT_TARGET,
    LANGUAGES,
    MAX_MODELS,
    MAX_TITLE_LENGTH,
    MAX_VOLUME,
    ReportOptions,
    list_default_sections,
)
from ssm_core.storage.datasets import list_datasets
from ssm_ui.cache.shared import get_dataset_pairs
from ssm_ui.components import widgets
from ssm_ui.components.featured_models import list_visible_models, show_all_models_switch
from ssm_ui.components.language import get_language, get_model_title, translate
from ssm_ui.components.url_state import (
    bind_choice,
    bind_choices,
    bind_flag,
    bind_number,
    bind_text,
    get_bound_values,
)
from ssm_ui.report.template import select_template

FAQ_DATASET = "faq:"  # no data set's name has a colon at its end
_CROSS_VALIDATION = {"unset": None, "all": True, "none": False}


def select_dataset(results: RecordedResults) -> str:
    titles = get_recorded_dataset_titles(results)
    titles |= {info.name: info.title for info in list_available_datasets()}
    titles[FAQ_DATASET] = translate("report_page.faq")
    help_text = None if is_read_only() else translate("report_page.dataset_help")
    return widgets.select_dataset(titles, "report_data", help=help_text)


def _list_model_options(dataset: str, results: RecordedResults) -> list[str]:
    """List the models that can be evaluated on `dataset`."""
    language = {info.name: info.language for info in list_available_datasets()}.get(dataset)
    recorded = list(filter_by_corpus(results, RECORDED_DATASETS.get(dataset, "")))
    if recorded and not language:  # the corpus is not installed
        return recorded
    columns = list_column_models(get_dataset_pairs(dataset)) if dataset in list_datasets() else []
    return list(dict.fromkeys([*recorded, *columns, *list_models(language)[0]]))


def _select_current_system(dataset: str, names: list[str]) -> str:
    columns = list_column_models(get_dataset_pairs(dataset))
    visible = list_visible_models(names, keep=get_bound_values("report_current"))
    return str(
        st.selectbox(
            translate("report_page.current"),
            help=translate("report_page.current_help"),
            placeholder=translate("widgets.choose"),
            **bind_choice(
                "report_current",
                dict.fromkeys([*(columns or [""]), *visible]),
                lambda name: get_model_title(name) if name else translate("report_page.no_current"),
            ),
        )
    )


def _select_models(names: list[str], is_saved: bool) -> tuple[str, ...]:
    key = "candidates" if is_saved else "models"
    visible = list_visible_models(names, keep=get_bound_values("report_models"))
    models = st.multiselect(
        translate(f"report_page.{key}"),
        select_all=False,
        placeholder=translate(f"report_page.{key}_placeholder"),
        help=translate("report_page.models_help"),
        **bind_choices("report_models", visible, get_model_title, max_selections=MAX_MODELS),
    )
    show_all_models_switch()
    return tuple(models)


def _select_number(name: str, binding: dict[str, Any], **options: Any) -> Any:
    return st.number_input(
        translate(f"report_page.{name}"),
        placeholder=translate("report_page.automatic"),
        help=translate(f"report_page.{name}_help"),
        **binding,
        **options,
    )


def _select_percentage(name: str, key: str, default: float | None = None) -> float | None:
    binding = bind_number(key, 0.1, 99.9, default and 100 * default)
    percentage = _select_number(name, binding, step=1.0, format="%.1f")
    return round(percentage / 100, 6) if percentage else default


def _select_thresholds(is_saved: bool) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if is_saved:
        choice = st.radio(
            translate("report_page.cross_validate"),
            **bind_choice(
                "report_cross_validate",
                _CROSS_VALIDATION,
                lambda name: translate(f"report_page.cross_validate_{name}"),
            ),
        )
        values["cross_validate"] = _CROSS_VALIDATION[choice]
    is_disabled = bool(values.get("cross_validate"))
    binding = bind_number("report_threshold", 0.01, 0.99, None)
    threshold = _select_number("threshold", binding, step=0.01, disabled=is_disabled)
    return values | {"threshold": None if is_disabled else threshold}


def _select_text_options() -> dict[str, Any]:
    title = st.text_input(
        translate("report_page.title"),
        max_chars=MAX_TITLE_LENGTH,
        placeholder=translate("report_page.optional"),
        **bind_text("report_title"),
    )
    titles = {"": translate("report_page.interface_language")} | LANGUAGES
    language = st.selectbox(
        translate("report_page.language"),
        placeholder=translate("widgets.choose"),
        **bind_choice("report_language", titles, titles.__getitem__),
    )
    return {"title": title, "language": language or get_language()}


def _select_sections(is_faq: bool, is_user_data: bool) -> tuple[str, ...]:
    """Show a checkbox per section. A user's data has its own keys, as its defaults differ."""
    defaults, prefix = list_default_sections(is_user_data), "own_" if is_user_data else ""
    return tuple(
        name
        for name in list_available_sections(is_faq, is_user_data)
        if st.checkbox(
            translate(f"topics.{name}"),
            **bind_flag(f"report_{prefix}section_{name}", name in defaults),
        )
    )


def select_options(dataset: str, results: RecordedResults) -> tuple[ReportOptions, bytes | None]:
    """Show the options that apply to `dataset`, and return them with the slide template."""
    is_faq, is_saved = dataset == FAQ_DATASET, dataset in list_datasets()
    names, values = _list_model_options(dataset, results), dict[str, Any]()
    if is_saved:
        values["current"] = _select_current_system(dataset, names)
    values["models"] = _select_models(names, is_saved)
    if not is_faq:
        values["match_rate"] = _select_percentage("match_rate", "report_rate")
    if is_saved:
        binding = bind_number("report_volume", 1, MAX_VOLUME, None)
        values["volume"] = _select_number("volume", binding, step=1000)
        with st.container(horizontal=True):
            for name in "precision", "recall":
                values[name] = _select_percentage(name, f"report_{name}", DEFAULT_TARGET)
    with st.expander(translate("report_page.appearance")):
        values |= _select_text_options()
        template = select_template()
    with st.expander(translate("report_page.thresholds")):
        values |= _select_thresholds(is_saved)
    with st.expander(translate("report_page.sections")):
        values["sections"] = _select_sections(is_faq, is_faq or is_saved)
    return ReportOptions(**values), template
