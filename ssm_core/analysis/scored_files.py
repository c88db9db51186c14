"""Appending `score`, `match` and `note` to every row of a user's table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.data.columns import NO_LABEL, ColumnSelector, PairColumns, find_pair_columns
from ssm_core.data.pairs import expand_pair_rows
from ssm_core.data.reader import iter_table_chunks
from ssm_core.data.summary import ReadSummary
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message, Translator
from ssm_core.matcher.matcher import Matcher, PairPredictions
from ssm_core.matcher.validation import restore_note
from ssm_core.progress import ProgressCallback
from ssm_core.tables.column_names import deduplicate_column_names
from ssm_core.tables.writer import check_format_limits, check_table_output, write_table

OUTPUT_COLUMNS = ("score", "match", "note")


def _map_input_names(table: pd.DataFrame, predictions: PairPredictions) -> dict[str, str]:
    """Map the columns of `table` to their output names: `score` becomes `score_2`."""
    added = [*OUTPUT_COLUMNS, *([] if predictions.needs_review is None else ["review"])]
    names = deduplicate_column_names([*added, *table.columns])[len(added) :]
    return dict(zip(table.columns, names, strict=True))


def append_score_columns(table: pd.DataFrame, predictions: PairPredictions) -> pd.DataFrame:
    """Append `predictions` to `table`, with `review` if the model has a review band.

    `match` and `review` are 1 or 0, and NA for a rejected row.
    """
    to_flags = partial(pd.arrays.IntegerArray, mask=np.isnan(predictions.scores), copy=True)
    scored = table.rename(columns=_map_input_names(table, predictions)).assign(
        score=predictions.scores.round(6),
        match=to_flags(predictions.matches.astype(np.int8)),
        note=pd.array(predictions.notes, "str"),
    )
    if predictions.needs_review is not None:
        scored["review"] = to_flags(predictions.needs_review.astype(np.int8))
    return scored


def score_table(
    table: pd.DataFrame, matcher: Matcher, first: str = "sentence1", second: str = "sentence2"
) -> pd.DataFrame:
    """Score the `first` and `second` columns of `table`. A missing sentence is rejected."""
    if missing := [name for name in (first, second) if name not in table]:
        raise InputError(Message("analysis_errors.missing_column", name=missing[0]))
    texts = (table[name].astype("str").fillna("") for name in (first, second))
    return append_score_columns(table, matcher.judge(*texts))


@dataclass
class ScoringSummary:
    """Totals for a scored table, in memory that does not grow with its length."""

    row_count: int = 0
    match_count: int = 0
    rejections: Counter[str] = field(default_factory=Counter)  # by note
    thresholds: dict[str, float] = field(default_factory=dict)  # by model
    renamed: dict[str, str] = field(default_factory=dict)
    sentence_columns: tuple[str, ...] = ()
    read_summary: ReadSummary = field(default_factory=ReadSummary)

    def add_chunk(self, table: pd.DataFrame, predictions: PairPredictions) -> None:
        is_rejected = np.isnan(predictions.scores)
        self.row_count += len(is_rejected)
        self.match_count += int(predictions.matches.sum())
        self.rejections.update(predictions.notes[is_rejected])
        self.thresholds |= zip(
            predictions.models[~is_rejected], predictions.thresholds[~is_rejected], strict=True
        )
        names = _map_input_names(table, predictions)
        self.renamed = {old: new for old, new in names.items() if old != new}

    def format_warnings(self, language: str = "en") -> list[str]:
        translate = Translator(language)
        rejected = [
            translate("scored_file.rejected", count=count, note=restore_note(note))
            for note, count in self.rejections.most_common()
        ]
        return rejected + [
            translate("scored_file.renamed", old=old, new=new) for old, new in self.renamed.items()
        ]


def score_file(
    source: str | Path,
    out: str | Path,
    matcher: Matcher | None = None,
    *,
    first: ColumnSelector = None,
    second: ColumnSelector = None,
    label: ColumnSelector = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    progress: ProgressCallback | None = None,
    chunk_rows: int = 20_000,
) -> ScoringSummary:
    """Score `source` into `out`, `chunk_rows` rows at a time. Ambiguous labels are ignored."""
    matcher, summary = matcher or Matcher.load(), ScoringSummary()

    def iter_pair_chunks(
        read_summary: ReadSummary, on_progress: ProgressCallback | None = None
    ) -> Iterator[pd.DataFrame]:
        columns: PairColumns | None = None
        for chunk in iter_table_chunks(
            source,
            chunk_rows,
            header=header,
            sheet=sheet,
            encoding=encoding,
            selectors=(first, second, label),
            summary=read_summary,
            progress=on_progress,
        ):
            columns = columns or find_pair_columns(chunk, first, second, label or NO_LABEL)
            pair_chunk, row_columns = expand_pair_rows(chunk, columns, read_summary)
            summary.sentence_columns = row_columns.first, row_columns.second
            yield pair_chunk

    def score_chunk(chunk: pd.DataFrame) -> pd.DataFrame:
        sentences = (chunk[name].astype("str") for name in summary.sentence_columns)
        predictions = matcher.judge(*sentences)
        summary.add_chunk(chunk, predictions)
        return append_score_columns(chunk, predictions)

    check_table_output(Path(out), source)
    check_format_limits(iter_pair_chunks(ReadSummary()), out, len(OUTPUT_COLUMNS))
    write_table(map(score_chunk, iter_pair_chunks(summary.read_summary, progress)), out)
    return summary
