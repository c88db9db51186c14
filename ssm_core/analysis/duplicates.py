"""Groups of questions that mean the same, each with a representative."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO
from ssm_core.matcher.validation import restore_note
from ssm_core.progress import ProgressCallback, ignore_progress, scale_progress
from ssm_core.retrieval.clustering import assign_representatives
from ssm_core.retrieval.pair_graph import PairGraph
from ssm_core.retrieval.retriever import Retriever, validate_questions
from ssm_core.tables.column_names import deduplicate_column_names

GROUP_COLUMNS = ("group", "group_size", "representative", "keep", "score", "note")


@dataclass(frozen=True)
class Duplicates:
    """The result of `find_duplicates`.

    `rows` has one row for each input: `question`, `group` (from 1, largest first), `group_size`,
    `representative`, `keep`, `score` against the representative, and `note`.
    """

    rows: pd.DataFrame
    thresholds: dict[str, float]  # by language
    threshold_summary: str
    pairs_scored: int

    def get_counts(self) -> dict[str, int]:
        return {
            "questions": len(self.rows),
            "groups": int(self.rows["group"][self.rows["group_size"] > 1].nunique()),
            "duplicates": int((~self.rows["keep"]).sum()),
            "refused": int((self.rows["note"] != "").sum()),
        }

    def get_grouped_rows(self) -> pd.DataFrame:
        """Return the rows that have a duplicate, by group, with the representative first."""
        rows = self.rows[self.rows["group_size"] > 1]
        return rows.sort_values(["group", "keep", "score"], ascending=[True, False, False])

    def append_to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Append the result columns to `table`, the source of the questions."""
        added = self.rows[list(GROUP_COLUMNS)].set_axis(table.index)
        names = deduplicate_column_names([*added.columns, *table.columns])[added.shape[1] :]
        return pd.concat([table.set_axis(names, axis="columns"), added], axis="columns")


def find_duplicates(
    questions: Iterable[str],
    model: str | Path = AUTO,
    threshold: float | None = None,
    progress: ProgressCallback = ignore_progress,
    *,
    candidates: str | Path | None = None,
) -> Duplicates:
    """Group `questions`. A unique or rejected question forms a group of one."""
    retriever = Retriever(model, "duplicates", threshold, candidates)
    texts = validate_questions(questions)
    encoded = retriever.encode_questions(texts)
    if not len(encoded.texts):
        reason = next((note for note, text in zip(encoded.notes, texts, strict=True) if text), "")
        reason = restore_note(reason) or Message("analysis_errors.give_one")
        raise InputError(Message("analysis_errors.no_question_compared", reason=reason))
    progress(0.05)
    graph = PairGraph(retriever, encoded)
    graph.score_neighbours(scale_progress(progress, 0.1, 1.0))
    representatives = assign_representatives(graph)
    scores = np.ones(len(representatives))
    members = np.flatnonzero(representatives != np.arange(len(representatives)))
    scores[members] = graph.score_pairs(members, representatives[members])["score"]
    progress(1.0)

    row_indices, is_valid = np.arange(len(texts)), encoded.indices >= 0
    first_rows = row_indices[is_valid][np.unique(encoded.indices[is_valid], return_index=True)[1]]
    group_rows = np.where(is_valid, first_rows[representatives[encoded.indices]], row_indices)
    sizes = np.bincount(group_rows)[group_rows]
    rows = pd.DataFrame(
        {
            "question": texts,
            "group": np.unique(group_rows - sizes * len(texts), return_inverse=True)[1] + 1,
            "group_size": sizes,
            "representative": np.array(texts, object)[group_rows],
            "keep": group_rows == row_indices,
            "score": np.where(is_valid, scores[encoded.indices], np.nan),
            "note": encoded.notes,
        }
    )
    summary = retriever.describe_thresholds(encoded)
    return Duplicates(rows, retriever.thresholds, summary, len(graph.get_scored_pairs()))
