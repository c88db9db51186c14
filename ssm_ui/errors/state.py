"""The data that one run of the page displays. Each analysis is computed lazily and cached."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd
import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.analysis import disagreement
from ssm_core.analysis.cases import Cases, make_cases, relabel_cases
from ssm_core.analysis.conditions import (
    DIFFERENCE_DESCRIPTIONS,
    GLOSS_COLUMNS,
    format_column_title,
    format_column_value,
)
from ssm_core.analysis.error_tokens import ErrorToken, rank_error_tokens
from ssm_core.analysis.filters import select
from ssm_core.analysis.review import find_rows_by_key
from ssm_core.analysis.slices import Slice, weak_slices
from ssm_core.arrays import IntArray
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.datasets import read_dataset_notes
from ssm_core.evaluation.groups import MAX_VALUES, group_rows
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.evaluation.scoring import attach_labels
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import get_model_fingerprint
from ssm_core.storage.notes import Note
from ssm_ui.cache import shared
from ssm_ui.components.language import localise, translate
from ssm_ui.components.leakage import show_leakage_notes
from ssm_ui.components.widgets import show_input_errors
from ssm_ui.errors.view import COMPARISON_OPTIONS, NOTE_OPTIONS, View

_COLUMN_PREFIX = "column."
_FEATURES = "difference", "length", "overlap"
_OPEN_RANK_KEY = "errors_open_rank"


@st.cache_resource(max_entries=16, show_spinner=False)
def get_slices(version: str, label: bool | None, _cases: Cases) -> list[Slice]:
    return weak_slices(_cases, label)


@st.cache_resource(max_entries=16, show_spinner=False)
def get_error_tokens(version: str, _cases: Cases) -> list[ErrorToken]:
    return rank_error_tokens(_cases)


@st.cache_resource(max_entries=4, show_spinner=False)
def _get_groups(version: str, grouping: str, _cases: Cases) -> dict[str, IntArray]:
    if grouping in _FEATURES:
        values = _cases.table[grouping]
        values = values if grouping == "difference" else values.round(2)
    else:
        values = _cases.extra_columns[grouping.removeprefix(_COLUMN_PREFIX)]
    return group_rows(values.set_axis(pd.Index(_cases.table["row"])))


def _find_index(mask: np.ndarray) -> int | None:
    return int(mask.argmax()) if mask.any() else None


@dataclass
class ErrorAnalysisState:
    view: View
    version: str  # the cache key of `cases`
    cases: Cases
    original_version: str  # the cache key of `original_cases`
    original_cases: Cases  # `cases` without corrections, in the same order
    unlabelled_count: int
    model_scores: dict[str, LabelledScores]
    versus_version: str = ""
    prediction_diff: disagreement.PredictionDiff | None = None  # None without a `versus` model
    notes: dict[str, Note] = field(default_factory=dict)
    rows: IntArray = field(default_factory=lambda: np.zeros(0, np.int64))  # that pass the filters

    @property
    def data(self) -> str:
        return self.view.get_value("data")

    @cached_property
    def consensus(self) -> disagreement.Consensus:
        """Return the pairs that every model gets wrong, less those whose label was corrected."""
        cases = self.original_cases
        models, pairs = (
            disagreement.list_consensus_models(cases),
            shared.get_dataset_pairs(self.data, True),
        )
        voters, rows, confidence = shared.get_shared_result(
            f"consensus {self.original_version} {[*map(get_model_fingerprint, models)]}",
            translate("errors_page.scoring_others"),
            partial(disagreement.find_consensus, cases, pairs, models),
        )
        is_error = self.cases.is_error[rows]
        return disagreement.Consensus(voters, rows[is_error], confidence[is_error])

    @cached_property
    def suspects(self) -> pd.Series:
        """Return the out-of-fold probability of each likely wrong label, by index in `cases`."""
        rows, probabilities, count = shared.get_label_suspects(self.data)
        indices = pd.Index(self.cases.table["row"]).get_indexer(pd.Index(rows[:count]))
        return pd.Series(probabilities[:count], indices)[indices >= 0]

    @cached_property
    def grouping_titles(self) -> dict[str, str]:
        """Map each available value of the `by` parameter to its title."""
        columns = self.cases.extra_columns.columns.drop(list(GLOSS_COLUMNS), errors="ignore")
        ordered = sorted(map(str, columns), key=self.cases.score_columns.__contains__)
        titles = {_COLUMN_PREFIX + column: self.get_column_title(column) for column in ordered}
        features = _FEATURES if is_read_only() else (*_FEATURES, "tag")
        return titles | {name: translate(f"pair_features.{name}") for name in features}

    def get_column_title(self, column: str) -> str:
        return localise(format_column_title(self.cases.extra_columns, column))

    def get_value_title(self, column: str, value: str) -> str:
        return localise(format_column_value(self.cases.extra_columns, column, value))

    def get_group_title(self, group: str) -> str:
        """Return the title of `group`, a key of `groups`."""
        if (grouping := self.grouping) == "difference":
            return localise(DIFFERENCE_DESCRIPTIONS.get(group, group))
        return self.get_value_title(grouping.removeprefix(_COLUMN_PREFIX), group)

    @cached_property
    def grouping(self) -> str:
        """Return the `by` parameter. The default is a column with a few values, if there is one."""
        if (name := self.view.get_value("by")) in self.grouping_titles:
            return name
        columns = self.cases.extra_columns.drop(columns=list(self.cases.score_columns))
        counts = columns.head(1_000).nunique()
        few = counts[counts.between(2, min(MAX_VALUES, len(columns) // 2))]
        names = (f"{_COLUMN_PREFIX}{column}" for column in few.index)
        return next(filter(self.grouping_titles.__contains__, names), "difference")

    def _find_tagged_cases(self, tags: set[str]) -> IntArray:
        keys = [key for key, note in self.notes.items() if tags.intersection(note.tags)]
        return find_rows_by_key(self.cases, keys)

    @cached_property
    def groups(self) -> dict[str, IntArray]:
        """Return the data set's row indices in each group of `grouping`."""
        if self.grouping != "tag":
            return _get_groups(self.original_version, self.grouping, self.cases)
        rows = self.cases.table["row"].to_numpy()
        groups = {tag: rows[self._find_tagged_cases({tag})] for tag in self.tags}
        return {tag: tagged_rows for tag, tagged_rows in groups.items() if len(tagged_rows)}

    @property
    def tags(self) -> list[str]:
        return sorted({tag for note in self.notes.values() for tag in note.tags})

    @cached_property
    def selected_index(self) -> int | None:
        """Return the index in `cases` of the pair that the `row` parameter opens."""
        return _find_index(self.cases.table["row"].to_numpy() == self.view.get_integer("row") - 1)

    @property
    def selected_rank(self) -> int | None:
        """Return the index in `rows` of the open pair, or None if the filters exclude it."""
        if self.selected_index is None:
            return None
        return _find_index(self.rows == self.selected_index)

    @cached_property
    def anchor_rank(self) -> int | None:
        """Return `selected_rank`, or the rank that the open pair had before an edit excluded it."""
        ranks = st.session_state.get(_OPEN_RANK_KEY, {})
        key = self.data, self.view.get_value("row"), self.view.show
        rank = ranks.get(key) if self.selected_rank is None else self.selected_rank
        st.session_state[_OPEN_RANK_KEY] = {key: rank}
        return rank

    def _get_candidate_rows(self) -> IntArray | None:
        show = self.view.show
        if show in COMPARISON_OPTIONS:
            return getattr(self.prediction_diff, show)
        if show == "hard":
            return self.consensus.rows
        if show == "suspect":
            return self.suspects.index.to_numpy()
        if show in NOTE_OPTIONS:
            keys = [key for key, note in self.notes.items() if note.pinned or show == "noted"]
            return find_rows_by_key(self.cases, keys)
        return None

    def select_rows(self) -> IntArray:
        rows = select(self.cases, self.view.filters, self._get_candidate_rows())
        if tags := set(self.view.get_values("tag")):
            rows = rows[np.isin(rows, self._find_tagged_cases(tags))]
        if group := self.view.get_value("group"):
            if group not in self.groups:
                raise InputError(Message("errors_page.missing_group", name=group))
            rows = rows[np.isin(self.cases.table["row"].to_numpy()[rows], self.groups[group])]
        return rows


def _get_cases_version(data: str, model: str, original_labels: bool) -> str:
    predictions_version = shared.get_predictions_version(data, model, original_labels)
    return f"{predictions_version} {shared.get_labels_version(data, original_labels)}"


@st.cache_resource(max_entries=4, show_spinner=False)
def _get_relabelled_cases(version: str, _relabel: Callable[[], Cases]) -> Cases:
    return _relabel()


def load_state(view: View, original_labels: bool) -> ErrorAnalysisState:
    """Score and filter the data set of `view`, showing progress bars and warnings."""
    data, model = view.get_value("data"), view.get_value("model")
    pairs = shared.get_dataset_pairs(data, original_labels)
    if "label" not in pairs:
        select_labelled_rows(pairs)  # raises InputError before any pair is scored
    version = _get_cases_version(data, model, original_labels)
    original_version = _get_cases_version(data, model, True)
    original_predictions = shared.get_dataset_predictions(data, model, True)
    cases = original_cases = shared.get_shared_result(
        f"cases {original_version}",
        translate("errors_page.comparing"),
        partial(make_cases, model, shared.get_dataset_pairs(data, True), original_predictions),
    )
    predictions = shared.get_dataset_predictions(data, model, original_labels)
    if version != original_version:
        cases = _get_relabelled_cases(version, partial(relabel_cases, cases, pairs, predictions))
    notices = st.container()
    with notices:
        show_leakage_notes(model, cases.labelled_scores, data)
    unlabelled_count, scores = int(pairs["label"].isna().sum()), {model: cases.labelled_scores}
    state = ErrorAnalysisState(
        view, version, cases, original_version, original_cases, unlabelled_count, scores
    )
    if versus := view.get_value("versus"):
        predictions = shared.get_dataset_predictions(data, versus, original_labels)
        state.versus_version = shared.get_predictions_version(data, versus, original_labels)
        state.prediction_diff = disagreement.compare_predictions(cases, predictions)
        with notices, show_input_errors():
            scores[versus] = attach_labels(predictions, pairs)
            show_leakage_notes(versus, scores[versus], data)
    with show_input_errors():
        state.notes = read_dataset_notes(data)
    with show_input_errors():  # the URL can name a column or slice that no longer exists
        state.rows = state.select_rows()
    return state
