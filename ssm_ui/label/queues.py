"""The Queue tab: the selection of a data set and a queue, the card, and the next steps."""

import streamlit as st

from ssm_core.evaluation.datasets import get_source_version, load_dataset_pairs
from ssm_core.labelling import queue as queues
from ssm_core.labelling.pool import PairPool, load_pool
from ssm_core.labelling.selection import compute_pair_features
from ssm_core.matcher.registry import AUTO, get_model_fingerprint, list_models
from ssm_core.storage.datasets import list_datasets
from ssm_core.tables.writer import serialise_table
from ssm_ui.cache.session import get_session_result
from ssm_ui.cache.shared import get_label_suspects, get_labels_version, get_shared_result
from ssm_ui.components.featured_models import sort_models
from ssm_ui.components.language import (
    get_model_title,
    translate,
)
from ssm_ui.components.url_state import bind_choice, bind_flag
from ssm_ui.components.widgets import select_dataset, show_input_errors
from ssm_ui.label.card import show_card
from ssm_ui.shell import get_page

_REVIEW_KINDS = ["doubtful", "skipped"]
_QUEUE_KINDS = ["active", "random", *_REVIEW_KINDS]


@st.cache_resource(max_entries=4, show_spinner=False)
def _load_pool(dataset: str, version: str) -> PairPool:
    return load_pool(dataset)


def _create_queue(pool: PairPool, kind: str, model: str, version: str) -> queues.LabelQueue:
    match kind:
        case "active":
            features = get_shared_result(
                f"label features {version} {get_model_fingerprint(model)}",
                translate("label_page.ranking"),
                lambda progress: compute_pair_features(pool, model, progress),
            )
            return queues.create_active_queue(pool, features)
        case "random":
            return queues.create_random_queue(pool)
        case "doubtful":
            suspects = get_label_suspects(pool.dataset)
            return queues.create_review_queue(pool, suspects.rows[: suspects.mistake_count])
    return queues.create_skipped_queue(pool)


def _select_options() -> tuple[str, bool]:
    """Return the model, and whether its prediction is shown."""
    with st.popover(translate("label_page.options"), icon=":material/tune:", type="tertiary"):
        model = st.selectbox(
            translate("label_page.model"),
            help=translate("label_page.model_help"),
            **bind_choice("label_model", sort_models([AUTO, *list_models()[0]]), get_model_title),
        )
        shows_hints = st.toggle(
            translate("label_page.hints"),
            help=translate("label_page.hints_help"),
            **bind_flag("label_hints"),
        )
    return model, shows_hints


def _show_next_steps(dataset: str) -> None:
    st.download_button(
        translate("label_page.download"),
        lambda: serialise_table(load_dataset_pairs(dataset), ".csv"),
        f"{dataset}.csv",
        "text/csv",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )
    st.page_link(
        get_page("errors"),
        label=translate("label_page.errors_link"),
        query_params={"data": dataset},
    )
    parameters = {"task": "Fine-tune", "source": dataset}
    st.page_link(
        get_page("your_data"),
        label=translate("label_page.training_link"),
        query_params=parameters,
    )


@show_input_errors()
def show_queue() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = select_dataset({name: name for name in list_datasets()}, "label_data")
        version = get_source_version(dataset)
        with st.spinner(translate("label_page.reading")):
            pool = _load_pool(dataset, version)
        kinds = _QUEUE_KINDS if len(pool.find_unlabelled_indices()) else _REVIEW_KINDS
        binding = bind_choice("label_queue", kinds, lambda kind: translate(f"label_queues.{kind}"))
        kind = st.selectbox(
            translate("label_page.queue"), help=translate("label_page.queue_help"), **binding
        )
    # A progress bar has its own container, so that it does not change the index of the card.
    progress_area, card_area = st.container(), st.container()
    footer = st.container(horizontal=True, vertical_alignment="center")
    with footer:
        model, shows_hints = _select_options()
        _show_next_steps(dataset)
    labels_version = get_labels_version(dataset, original_labels=True) if kind == "doubtful" else ""
    with progress_area:
        queue = get_session_result(
            "label_queue",
            (version, labels_version, kind, get_model_fingerprint(model)),
            lambda: _create_queue(pool, kind, model, version),
        )
    with card_area:
        show_card(queue, model if shows_hints else None, translate(f"empty_label_queues.{kind}"))
