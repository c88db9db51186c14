"""Detecting the columns that hold questions, alternatives, answers and expected entries."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ssm_core.data.column_roles import FaqColumnRole, get_column_role, get_faq_column_role
from ssm_core.data.columns import (
    NO_COLUMN,
    ColumnSelector,
    format_columns,
    is_metadata_column,
    is_text_column,
    list_text_columns,
    resolve_column,
    sample_columns,
)
from ssm_core.data.headers import compute_fraction
from ssm_core.data.phrasings import is_phrasing_list
from ssm_core.errors import InputError, SelectionError
from ssm_core.locales.translator import Message
from ssm_core.tables.column_names import generate_column_name


class FaqColumns(NamedTuple):
    question: str
    alternatives: list[str]
    answer: str | None
    category: str | None = None  # the intent of each question, in a table of nothing else
    unused: Sequence[str] = ()  # text columns that may be undetected phrasings or answers


class QueryColumns(NamedTuple):
    query: str
    expected: str


def _find_by_role(
    table: pd.DataFrame, *roles: FaqColumnRole, excluded: Sequence[str | None] = ()
) -> list[str]:
    """Return the columns, except `excluded`, of the first of `roles` that has any."""
    for role in roles:
        names = [name for name in table.columns if get_faq_column_role(name) == role]
        if available := [name for name in names if name not in excluded]:
            return available
    return []


def _require_one_column(table: pd.DataFrame, names: list[str], parameter: str) -> str:
    if len(names) == 1:
        return names[0]
    listed = format_columns(table, names or table.columns)
    raise SelectionError(
        Message(f"unclear_faq_columns.{parameter}", columns=listed),
        Message("data_errors.set_faq_column", parameter=parameter),
    )


def find_question_column(
    table: pd.DataFrame, question: ColumnSelector = None, excluded: Sequence[str | None] = ()
) -> str:
    """Use `question`, then column names, then cells. Raise an `InputError` if ambiguous."""
    if selected := resolve_column(table, question):
        return selected
    if table.shape[1] == 1:
        return str(table.columns[0])
    if not (names := _find_by_role(table, "standard", "question", "query", excluded=excluded)):
        samples = sample_columns(table)
        names = [
            name
            for name, cells in samples.items()
            if name not in excluded
            and get_faq_column_role(name) != "answer"
            and is_text_column(name, cells, min_word_length=2)
        ]
        sentences = [
            name
            for name in names
            if not (is_metadata_column(name, samples[name], len(table)) or _is_list(samples[name]))
        ]
        names = sentences if len(sentences) == 1 else names
    return _require_one_column(table, names, "question")


def _is_list(cells: list[str]) -> bool:
    return compute_fraction(cells, is_phrasing_list) >= 0.5


def _find_category_column(table: pd.DataFrame, question: str) -> str | None:
    """Return the named category column, or the unnamed one beside `question`, if values repeat."""
    names = _find_by_role(table, "expected", "category", excluded=[question])
    if list(table.columns) == [generate_column_name(0), generate_column_name(1)]:
        names = [name for name in table.columns if name != question]
    cells = [cell for name in names[:1] for cell in table[name].tolist() if cell.strip()]
    return names[0] if 1 < len(set(cells)) < len(cells) else None


def find_question_list_column(table: pd.DataFrame, question: ColumnSelector = None) -> str:
    """Find the column of a question list, where no question role takes precedence."""
    roles = "standard", "question", "query"
    names = [name for name in table.columns if get_faq_column_role(name) in roles]
    if question is None and names:
        return _require_one_column(table, names, "question")
    return find_question_column(table, question)


def find_faq_columns(
    table: pd.DataFrame,
    question: ColumnSelector = None,
    alternatives: Sequence[str | int] | None = None,
    answer: ColumnSelector = None,
) -> FaqColumns:
    """Find the FAQ columns. `answer` is detected by name only, `alternatives` also by lists."""
    no_answer, is_selected = answer == NO_COLUMN, answer is not None
    answer = None if no_answer else resolve_column(table, answer)
    others = [str(resolve_column(table, name)) for name in alternatives or () if name != NO_COLUMN]
    question = find_question_column(table, question, [answer, *others])
    if question in (answer, *others) or answer in others:
        raise InputError(Message("data_errors.faq_column_repeated"))
    if alternatives is None:
        others = _find_by_role(table, "alternative", excluded=[question, answer]) or [
            name
            for name, cells in sample_columns(table).items()
            if name not in (question, answer)
            and not (get_faq_column_role(name) or get_column_role(name))
            and _is_list(cells)
            and is_text_column(name, cells, min_word_length=2)
        ]
    answers = _find_by_role(table, "answer", excluded=[question, *others])
    if answers and not (answer or no_answer):
        answer = _require_one_column(table, answers, "answer")
    category = None if others or answer else _find_category_column(table, question)
    used = {question, answer, category, *others}
    is_complete = is_selected or (answer and others)
    unused = [] if is_complete else [n for n in list_text_columns(table) if n not in used]
    return FaqColumns(question, others, answer, category, unused)


def has_query_columns(table: pd.DataFrame) -> bool:
    """Return whether the column names of `table` indicate labelled queries, not an FAQ."""
    roles = set(map(get_faq_column_role, table.columns))
    return "alternative" not in roles and ("expected" in roles or {"query", "standard"} <= roles)


def find_query_columns(
    table: pd.DataFrame, query: ColumnSelector = None, expected: ColumnSelector = None
) -> QueryColumns:
    query, expected = resolve_column(table, query), resolve_column(table, expected)
    if not expected:
        names = _find_by_role(table, "expected", "standard", "answer", "category", excluded=[query])
        if query and not names:
            names = [name for name in table.columns if name != query]
        expected = _require_one_column(table, names, "expected")
    if not query:
        names = _find_by_role(table, "query", "question", "alternative", excluded=[expected])
        available = [name for name in list_text_columns(table) if name != expected]
        query = _require_one_column(table, names or available, "query")
    if query == expected:
        raise InputError(Message("data_errors.query_column_repeated", query=query))
    return QueryColumns(query, expected)
