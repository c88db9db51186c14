"""Reading a user's file as sentence pairs."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ssm_core.data.column_roles import get_column_role
from ssm_core.data.columns import (
    ColumnSelector,
    PairColumns,
    find_blank_cells,
    find_pair_columns,
    list_text_columns,
    resolve_column,
)
from ssm_core.data.labels import PositiveSelector, parse_labels
from ssm_core.data.list_cells import explode_list_cells
from ssm_core.data.reader import read_table
from ssm_core.data.score_columns import ScoreColumn, name_score_columns, parse_score_column
from ssm_core.data.summary import NoticeKind, ReadSummary, collect_notices
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.tables.column_names import deduplicate_column_names, generate_column_name
from ssm_core.tables.reader import FileSource


def read_pairs(
    source: FileSource,
    *,
    first: ColumnSelector = None,
    second: ColumnSelector = None,
    label: ColumnSelector = None,
    positive: PositiveSelector = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    summary: ReadSummary | None = None,
    score_columns: Sequence[str | ScoreColumn] = (),
) -> pd.DataFrame:
    """Read `source` as `sentence1`, `sentence2`, `label` (Int8, if any), then other text columns.

    `first`, `second`, `label` and `sheet` take a name or a number from 1; `label="none"` ignores
    labels. `header` says whether the first row is a header, and `encoding` names the encoding of
    a text file. Each is detected by default. `positive` lists the labels that count as a match, or
    is the lowest grade that does. Whatever is skipped or assumed is recorded in `summary`.
    `score_columns` names the columns that hold other systems' scores, which are never the label.
    """
    selectors = first, second, label
    with collect_notices(summary) as notices:
        table = read_table(
            source,
            header=header,
            sheet=sheet,
            encoding=encoding,
            selectors=selectors,
            summary=notices,
        )
        systems = [_find_score_column(table, column) for column in score_columns]
        excluded = [each.name for each in systems]
        columns = find_pair_columns(table, *selectors, positive, excluded=excluded)
        record_detected_columns(table, columns, selectors, notices)
        table, columns = expand_pair_rows(table, columns, notices)
        pairs = extract_pairs(table, columns, positive, notices)
    names = _rename_other_columns(table, columns)
    if used := [each.name for each in systems if each.name not in names]:
        raise InputError(Message("data_errors.score_column_in_use", name=used[0]))
    systems = [replace(each, name=names[each.name]) for each in systems]
    return name_score_columns(pairs, systems) if systems else pairs


def _find_score_column(table: pd.DataFrame, column: str | ScoreColumn) -> ScoreColumn:
    if isinstance(column, str):
        column = parse_score_column(column, table.columns)
    return replace(column, name=str(resolve_column(table, column.name)))


def _rename_other_columns(table: pd.DataFrame, columns: PairColumns) -> dict[str, str]:
    """Map each unselected column to a name that no sentence or label column has."""
    others = [name for name in table.columns if name not in columns[:3]]
    names = deduplicate_column_names(["sentence1", "sentence2", "label", *others])[3:]
    return dict(zip(others, names, strict=True))


def record_detected_columns(
    table: pd.DataFrame,
    columns: PairColumns,
    selectors: tuple[ColumnSelector, ColumnSelector, ColumnSelector],
    summary: ReadSummary,
) -> None:
    """Record in `summary` the `columns` that neither `selectors` nor their names determined."""
    first, second, label = selectors
    sentence_columns = [columns.first, columns.second, *columns.negatives]
    are_named = (first or get_column_role(columns.first) == "first") and (
        second or get_column_role(columns.second) == "second"
    )
    if not are_named and len(list_text_columns(table)) > len(sentence_columns):
        summary.add_notice(NoticeKind.SENTENCE_COLUMNS, values=sentence_columns)
    if columns.label and not label and get_column_role(columns.label) != "label":
        summary.add_notice(NoticeKind.LABEL_COLUMN, values=[columns.label])


def expand_pair_rows(
    table: pd.DataFrame, columns: PairColumns, summary: ReadSummary
) -> tuple[pd.DataFrame, PairColumns]:
    """Return `table` with one pair a row, and its columns. A row's pairs share its index value.

    A list cell gives a pair for each item. The positive and negative columns of triplets are
    replaced by `candidate` and `label`.
    """
    if columns.negatives:
        table, columns = _stack_triplets(table, columns)
    for name in columns.first, columns.second:
        table = explode_list_cells(table, name)
    summary.add_data_rows(NoticeKind.EXPANDED_ROWS, table.index[table.index.duplicated()])
    is_blank = find_blank_cells(table[columns.first]) | find_blank_cells(table[columns.second])
    summary.add_data_rows(NoticeKind.MISSING_SENTENCES, table.index[is_blank])
    return table, columns


def _stack_triplets(table: pd.DataFrame, columns: PairColumns) -> tuple[pd.DataFrame, PairColumns]:
    others = table.drop(columns=[columns.second, *columns.negatives])
    *_, second, label = deduplicate_column_names([*others.columns, "candidate", "label"])
    parts = []
    for name in columns.second, *columns.negatives:
        is_match = name == columns.second
        part = others.copy()
        part[second], part[label] = table[name].astype("str"), "1" if is_match else "0"
        parts.append(part if is_match else part[~part[second].str.strip().isin(["", "[]"])])
    return pd.concat(parts).sort_index(kind="stable"), PairColumns(columns.first, second, label)


def extract_pairs(
    table: pd.DataFrame, columns: PairColumns, positive: PositiveSelector, summary: ReadSummary
) -> pd.DataFrame:
    """Convert the result of `expand_pair_rows` to the layout of `read_pairs`."""
    sentences = table[[columns.first, columns.second]].astype("str")
    pairs = sentences.set_axis(["sentence1", "sentence2"], axis="columns")
    if columns.label:
        labels = parse_labels(table[columns.label], positive, summary)
        if labels.notna().any():
            pairs["label"] = labels.array
    elif positive is not None:
        raise InputError(Message("data_errors.positive_without_labels", positive=positive))
    unnamed = {name for i, name in enumerate(table.columns) if name == generate_column_name(i)}
    others = table.drop(columns=[name for name in columns[:3] if name])
    if unnamed:
        is_blank = (others.to_numpy(object) == "").all(axis=0)
        others = others.loc[:, ~(is_blank & others.columns.isin(unnamed))]
    others = others.rename(columns=_rename_other_columns(table, columns))
    pairs = pd.concat([pairs, others], axis="columns")
    return pairs.reset_index(drop=True)


def select_labelled_rows(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `pairs` that have a label."""
    if "label" not in pairs or pairs["label"].isna().all():
        raise InputError(Message("data_errors.no_labels"))
    return pairs[pairs["label"].notna()]
