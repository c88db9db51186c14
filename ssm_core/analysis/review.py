"""Cases joined with the user's notes."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ssm_core.analysis.cases import OUTCOME_NAMES, Cases
from ssm_core.analysis.conditions import DIFFERENCE_DESCRIPTIONS
from ssm_core.analysis.disagreement import PredictionDiff
from ssm_core.arrays import FloatArray, IntArray
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.validation import format_rejection
from ssm_core.storage.notes import Note
from ssm_core.tables.column_names import deduplicate_column_names


def find_rows_by_key(cases: Cases, keys: Iterable[str]) -> IntArray:
    """Return the indices of the cases that have one of `keys`, as returned by `read_notes`."""
    return np.flatnonzero(cases.table["key"].isin(list(keys)))


def _round_scores(model: str, scores: FloatArray) -> FloatArray:
    return scores if is_column_model(model) else scores.round(4)


def _build_comparison_columns(
    rows: IntArray, other_models: Mapping[str, PredictionDiff]
) -> dict[str, np.ndarray]:
    """Return each model's score, threshold and outcome for the case indices `rows`."""
    columns: dict[str, np.ndarray] = {}
    for name, diff in other_models.items():
        outcomes = np.array([*OUTCOME_NAMES.values()])[diff.outcome_indices[rows]]
        columns[f"score of {name}"] = _round_scores(name, diff.scores[rows])
        columns[f"threshold of {name}"] = diff.thresholds[rows]
        columns[f"outcome of {name}"] = outcomes
    return columns


def export_table(
    cases: Cases,
    rows: IntArray,
    notes: Mapping[str, Note],
    other_models: Mapping[str, PredictionDiff] | None = None,
) -> pd.DataFrame:
    """Return `rows` of `cases` with their `notes`, in a format that `read_pairs` accepts.

    `label` is the one that `outcome` uses. `other_models` maps a model name to its predictions.
    """
    table = cases.table.iloc[rows]
    row_notes = [notes.get(key, Note("", "")) for key in table["key"].tolist()]
    columns = {
        "sentence1": table["sentence1"],
        "sentence2": table["sentence2"],
        "label": table["label"].astype(int),
        "row": table["row"] + 1,
        "model": cases.model,
        "score": _round_scores(cases.model, table["score"].to_numpy()),
        "threshold": table["threshold"],
        "outcome": table["outcome"].map(OUTCOME_NAMES).astype("str"),
        **_build_comparison_columns(rows, other_models or {}),
        "length": table["length"],
        "overlap": table["overlap"].round(3),
        "unknown tokens": table["unknown"],
        "difference": table["difference"].map(DIFFERENCE_DESCRIPTIONS),
        "refused because": table["rejection"].map(format_rejection),
        "corrected label": pd.array([note.label for note in row_notes], "boolean").astype("Int8"),
        "tags": ["; ".join(note.tags) for note in row_notes],
        "note": [note.text for note in row_notes],
        "pinned": [int(note.pinned) for note in row_notes],
    }
    joined = pd.concat([pd.DataFrame(columns), cases.extra_columns.iloc[rows]], axis="columns")
    return joined.set_axis(deduplicate_column_names(list(joined.columns)), axis="columns")
