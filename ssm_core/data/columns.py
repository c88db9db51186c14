"""Detecting the columns that hold the two sentences and the label."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pandas as pd

from ssm_core.data.column_roles import ColumnRole, get_column_role
from ssm_core.data.headers import compute_fraction
from ssm_core.data.labels import (
    PositiveSelector,
    is_label_word,
    is_undecided,
    map_binary_labels,
    map_selected_labels,
    parse_grade,
)
from ssm_core.errors import InputError, SelectionError
from ssm_core.locales.translator import Message
from ssm_core.tables.column_names import generate_column_name

ColumnSelector = str | int | None
"""A case-insensitive column name, a number from 1, or None to detect the column."""

PAIR_COLUMNS = ["sentence1", "sentence2", "label"]  # of the result of `read_pairs`
NO_COLUMN = "none"  # as a selector, declares that the table has no such column
NO_LABEL = NO_COLUMN

_SAMPLE_CELLS = 200
_MAX_LISTED_COLUMNS = 20
_IDENTIFIER = re.compile(r"(?=.*\d)[!-~]+|https?://\S+")
_WEAK_LABEL_NAMES = "target", "class", "result", "结果", "結果"  # these may also hold text
_ASCII_TOKEN = re.compile(r"[!-~]+")


class PairColumns(NamedTuple):
    first: str
    second: str
    label: str | None
    negatives: tuple[str, ...] = ()  # of triplets, whose `second` column holds the matches


def find_pair_columns(
    table: pd.DataFrame,
    first: ColumnSelector = None,
    second: ColumnSelector = None,
    label: ColumnSelector = None,
    positive: PositiveSelector = None,
    *,
    excluded: Iterable[str] = (),
) -> PairColumns:
    """Use the selectors, then column names, then cells. Raise a `SelectionError` if ambiguous.

    The columns in `excluded` are never detected.
    """
    is_unlabelled = isinstance(label, str) and label.casefold() == NO_LABEL
    first, second = resolve_column(table, first), resolve_column(table, second)
    label = None if is_unlabelled else resolve_column(table, label)
    selected = [name for name in (first, second, label) if name]
    if len(set(selected)) < len(selected):
        raise InputError(Message("data_errors.pair_column_repeated", selected=selected))

    selected += excluded
    samples = {name: cells for name, cells in sample_columns(table).items() if name not in selected}
    matches, negatives = (_filter_by_role(samples, role) for role in ("positive", "negative"))
    is_triplet = len(matches) == 1 and bool(negatives) and not (second or label)
    if is_triplet and is_text_column(matches[0], samples[matches[0]]):
        others = {name: samples[name] for name in samples if name not in (*matches, *negatives)}
        first, second = _find_sentence_columns(table, others, first, matches[0])
        return PairColumns(first, second, None, tuple(negatives))
    first, second = _find_sentence_columns(table, samples, first, second)
    if not (label or is_unlabelled):
        samples = {name: cells for name, cells in samples.items() if name not in (first, second)}
        names_are_known = bool(get_column_role(first) and get_column_role(second))
        label = _find_label_column(table, samples, names_are_known, positive)
    return PairColumns(first, second, label)


def resolve_column(table: pd.DataFrame, selector: ColumnSelector) -> str | None:
    """Return the column name for `selector`. A string is tried as a name, then as a number."""
    if selector is None:
        return None
    names: list[str] = list(table.columns)
    if selector in names:
        return str(selector)
    text = str(selector).strip().casefold()
    found = [name for name in names if isinstance(selector, str) and name.casefold() == text]
    if len(found) == 1:
        return found[0]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    choices = format_columns(table, names)
    raise InputError(Message("data_errors.unknown_column", selector=selector, choices=choices))


def format_columns(table: pd.DataFrame, names: Iterable[str]) -> str:
    numbers = {name: number for number, name in enumerate(table.columns, 1)}
    items = [f"{numbers[name]} '{name}'" for name in names]
    ellipsis = ["…"] if len(items) > _MAX_LISTED_COLUMNS else []
    return ", ".join(items[:_MAX_LISTED_COLUMNS] + ellipsis)


def sample_columns(table: pd.DataFrame) -> dict[str, list[str]]:
    """Return the first non-blank cells of each column, stripped."""
    samples = {}
    head = table.head(_SAMPLE_CELLS).to_numpy(object).T
    for name, head_cells in zip(table.columns, head, strict=True):
        samples[name] = [cell.strip() for cell in head_cells if cell.strip()]
        if len(samples[name]) < _SAMPLE_CELLS < len(table):
            cells = table[name].astype("str").str.strip()
            samples[name] = cells[cells != ""].head(_SAMPLE_CELLS).tolist()
    return samples


def find_blank_cells(column: pd.Series) -> pd.Series:
    return column.astype("str").str.strip() == ""


def is_text_column(name: str, cells: list[str], min_word_length: int = 1) -> bool:
    """Return whether the sampled `cells` of column `name` are words: not ids, dates or labels."""
    word = re.compile(rf"[^\W\d_年月日]{{{min_word_length}}}")

    def is_text(cell: str) -> bool:
        return bool(word.search(cell)) and not (
            _IDENTIFIER.fullmatch(cell) or is_label_word(cell) or is_undecided(cell)
        )

    return get_column_role(name) not in ("id", "label") and compute_fraction(cells, is_text) > 0.3


def list_text_columns(table: pd.DataFrame, min_word_length: int = 2) -> list[str]:
    """Return the columns of `table` that hold words of at least `min_word_length` characters."""
    samples = sample_columns(table).items()
    return [name for name, cells in samples if is_text_column(name, cells, min_word_length)]


def is_metadata_column(name: str, cells: list[str], row_count: int) -> bool:
    """Return whether a text column has the name or cells of tags or remarks, not of sentences."""
    if role := get_column_role(name):
        return role == "metadata"
    is_sparse = len(cells) < min(row_count, _SAMPLE_CELLS) / 2
    is_category = len(set(cells)) <= len(cells) / 5 and median(map(len, cells)) <= 4
    return is_sparse or is_category or all(map(_ASCII_TOKEN.fullmatch, cells))


def _filter_by_role(names: Iterable[str], role: ColumnRole) -> list[str]:
    return [name for name in names if get_column_role(name) == role]


def _is_id_column(table: pd.DataFrame, name: str, cells: list[str]) -> bool:
    if role := get_column_role(name):
        return role == "id"
    is_numeric = all(cell.isdecimal() and len(cell) < 10 for cell in cells)
    is_counter = is_numeric and all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    # In a file of two rows, 0 then 1 counts as ids only in the first column.
    return is_counter and (len(cells) > 2 or name == table.columns[0])


def _find_sentence_columns(
    table: pd.DataFrame, samples: dict[str, list[str]], first: str | None, second: str | None
) -> tuple[str, str]:
    def find_by_role(role: ColumnRole) -> str | None:
        names = _filter_by_role(samples, role)
        if len(names) > 1:  # q1 may be the id of question1
            names = [name for name in names if is_text_column(name, samples[name])]
        return names[0] if len(names) == 1 else None

    first, second = first or find_by_role("first"), second or find_by_role("second")
    if first and second:
        return first, second
    known = [name for name in (first, second) if name]
    remaining = [n for n, cells in samples.items() if n not in known and is_text_column(n, cells)]
    if len(known) + len(remaining) < 2:
        raise SelectionError(
            Message(
                "data_errors.too_few_text_columns", columns=format_columns(table, table.columns)
            ),
            Message("data_errors.separate_sentences"),
        )
    sentences = [n for n in remaining if not is_metadata_column(n, samples[n], len(table))]
    for names in remaining, sentences:
        if len(known) + len(names) == 2:
            return first or names[0], second or names[-1]
    raise SelectionError(
        Message(
            "data_errors.too_many_text_columns", columns=format_columns(table, known + remaining)
        ),
        Message("data_errors.set_sentence_columns"),
    )


def _find_label_column(
    table: pd.DataFrame,
    samples: dict[str, list[str]],
    names_are_known: bool,
    positive: PositiveSelector,
) -> str | None:
    # In a previously scored file, these columns hold predictions, not labels.
    output_columns = {"score", "match", "note"}
    if output_columns <= samples.keys():
        samples = {name: cells for name, cells in samples.items() if name not in output_columns}
    unnamed = {name for i, name in enumerate(table.columns) if name == generate_column_name(i)}
    counts = {
        name: Counter(cell for cell in cells if not is_undecided(cell))
        for name, cells in samples.items()
        if cells and not _is_id_column(table, name, cells)
    }

    def has_scale(name: str) -> bool:
        may_hold_grades = name in unnamed or get_column_role(name) == "grade"
        is_level = _is_grade if may_hold_grades else _is_class_name
        return compute_fraction(list(counts[name].elements()), is_level) > 0.7

    binary = [name for name in counts if map_binary_labels(counts[name])]
    scales = list(filter(has_scale, counts))
    found = binary or scales
    if positive is not None:
        fitting = [name for name in counts if map_selected_labels(counts[name], positive)]
        fitting_scales = [name for name in scales if name in fitting]
        found = _filter_by_role(fitting, "grade") or fitting_scales or fitting or found
    found = _filter_by_role(samples, "label") or found
    if not found:
        return None
    # If the sentence columns have known names, a 0/1 column with an unknown one may be any flag.
    has_label_name = get_column_role(found[0]) in ("label", "grade") or found[0] in unnamed
    has_label_name |= found[0].casefold() in _WEAK_LABEL_NAMES
    is_flag = names_are_known and not has_label_name and found[0] not in scales and positive is None
    if len(found) == 1 and not is_flag:
        return found[0]
    raise SelectionError(
        Message("data_errors.unclear_label_column", columns=format_columns(table, found)),
        Message("data_errors.set_label_column", no_label=NO_LABEL),
    )


def _is_grade(cell: str) -> bool:
    grade = parse_grade(cell)
    return is_label_word(cell) if grade is None else -1 <= grade <= 5


def _is_class_name(cell: str) -> bool:
    """Return whether `cell` is a label like `entailment` or 相似, and not a flag like 1 or 是."""
    return is_label_word(cell) and len(cell.encode()) > len("false") and parse_grade(cell) is None
