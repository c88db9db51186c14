"""Data sets, predictions and recorded results, cached for all visitors.

Never mutate a cached value, and never cache a visitor's input or upload here.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, cast

import pandas as pd
import streamlit as st

from ssm_core.data.score_columns import get_label_values
from ssm_core.evaluation import datasets
from ssm_core.evaluation.results import RecordedResult, RecordedResults, load_results
from ssm_core.evaluation.scoring import DatasetPredictions, score_dataset
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.registry import AUTO, AUTO_MODELS, get_model_fingerprint
from ssm_core.progress import ProgressCallback
from ssm_core.storage.catalogue import get_results_version
from ssm_ui.components.language import get_model_title, translate
from ssm_ui.components.widgets import escape_markdown, show_warning

if TYPE_CHECKING:
    from ssm_core.analysis.label_quality import LabelSuspects


@st.cache_resource(max_entries=8, show_spinner=False)
def _load_pairs(data: str, version: str, original_labels: bool) -> pd.DataFrame:
    return datasets.load_dataset_pairs(data, original_labels)


def get_dataset_pairs(data: str, original_labels: bool = False) -> pd.DataFrame:
    """Return the pairs of `data`, a name from `list_available_datasets`."""
    return _load_pairs(data, datasets.get_dataset_version(data), original_labels)


def get_labels_version(data: str, original_labels: bool = False) -> str:
    """Return a cache key for the rows and labels of `get_dataset_pairs(data, original_labels)`."""
    labels = get_label_values(get_dataset_pairs(data, original_labels))
    return f"{data} {datasets.get_source_version(data)} {hash(labels.tobytes())}"


def get_predictions_version(data: str, model: str, original_labels: bool = False) -> str:
    """Return a cache key for `get_dataset_predictions`. Only a score column's depends on labels."""
    version = f"{data} {datasets.get_source_version(data)}"
    if is_column_model(model):
        version = get_labels_version(data, original_labels)
    return f"{version} {get_model_fingerprint(model)}"


_MISSING = object()


@dataclass
class _CacheEntry:
    result: Any = _MISSING
    lock: threading.Lock = field(default_factory=threading.Lock)
    progress: float = 0.0


@st.cache_resource(max_entries=32, show_spinner=False)
def _get_cache_entry(key: str) -> _CacheEntry:
    """Return the entry for `key`. The caller fills it: Streamlit replays elements drawn here."""
    return _CacheEntry()


def get_shared_result[T](key: str, label: str, compute: Callable[[ProgressCallback], T]) -> T:
    """Return the result cached under `key`, or run `compute` under a progress bar with `label`.

    One session computes while the others show its progress. If it stops, another one computes.
    """
    entry = _get_cache_entry(key)
    placeholder = st.empty()  # drawn on every run, so that later elements keep their position
    if entry.result is not _MISSING:
        return entry.result

    def show_progress(fraction: float) -> None:
        entry.progress = fraction
        placeholder.progress(fraction, escape_markdown(label))

    while not entry.lock.acquire(timeout=0.5):
        show_progress(entry.progress)  # drawing also lets Streamlit interrupt a waiting session
    try:
        if entry.result is _MISSING:
            entry.result = compute(show_progress)
    finally:
        entry.lock.release()
    placeholder.empty()
    return cast(T, entry.result)


def get_dataset_predictions(
    data: str, model: str, original_labels: bool = False
) -> DatasetPredictions:
    """Return predictions for `get_dataset_pairs(data)`, showing a progress bar on a cache miss."""

    def score_pairs(progress: ProgressCallback) -> DatasetPredictions:
        pairs = get_dataset_pairs(data, original_labels or not is_column_model(model))
        if "label" not in pairs:  # the result must stay valid when the rows get labels
            pairs = pairs.assign(label=pd.Series(dtype="Int8"))
        return score_dataset(model, pairs, progress)

    return get_shared_result(
        f"scores {get_predictions_version(data, model, original_labels)}",
        translate("cache_progress.scoring", model=get_model_title(model)),
        score_pairs,
    )


def get_label_suspects(data: str) -> LabelSuspects:
    """Rank the original labels of `data`, so that the ranking is stable during a review."""
    from ssm_core.analysis.label_quality import rank_label_suspects  # imports scikit-learn

    model = AUTO_MODELS.get(datasets.resolve_dataset(data).language or "", AUTO)
    pairs, predictions = get_dataset_pairs(data, True), get_dataset_predictions(data, model)
    return get_shared_result(
        f"suspects {get_labels_version(data, True)} {get_model_fingerprint(model)}",
        translate("cache_progress.cross_validating"),
        partial(rank_label_suspects, pairs, [predictions]),
    )


# Decorates a function of `RecordedResult`s. Streamlit replays its elements: no widgets or charts.
cache_by_results = st.cache_resource(
    max_entries=8, show_spinner=False, hash_funcs={RecordedResult: attrgetter("cache_key")}
)


@st.cache_resource(max_entries=1, show_spinner=False)
def _load_results(version: str) -> tuple[RecordedResults, list[str]]:
    return load_results()


def get_recorded_results() -> RecordedResults:
    results, errors = _load_results(get_results_version())
    for error in errors:
        show_warning(error)
    return results
