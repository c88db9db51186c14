"""Reading an FAQ and its evaluation queries from files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ssm_core.data.columns import ColumnSelector
from ssm_core.data.faq import (
    Faq,
    FaqQuery,
    merge_categories,
    parse_faq,
    parse_queries,
    parse_query_table,
)
from ssm_core.data.faq_columns import find_faq_columns, find_query_columns, has_query_columns
from ssm_core.data.reader import read_table
from ssm_core.data.summary import ReadSummary, collect_notices
from ssm_core.tables.reader import FileSource


def read_faq(
    source: FileSource,
    *,
    question: ColumnSelector = None,
    alternatives: Sequence[str | int] | None = None,
    answer: ColumnSelector = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    summary: ReadSummary | None = None,
) -> Faq:
    """Read an FAQ from `source`. Columns are given by name or by number from 1, or detected."""
    with collect_notices(summary) as notices:
        table = read_table(
            source,
            header=header,
            sheet=sheet,
            encoding=encoding,
            selectors=[question, answer, *(alternatives or ())],
            summary=notices,
        )
        return parse_faq(table, find_faq_columns(table, question, alternatives, answer), notices)


def read_faq_with_queries(
    source: Path,
    queries: Path | None = None,
    *,
    question: str | None = None,
    alternatives: list[str] | None = None,
    answer: str | None = None,
    query: str | None = None,
    expected: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    summary: ReadSummary | None = None,
    query_summary: ReadSummary | None = None,
) -> tuple[Faq, list[FaqQuery] | None]:
    """Read `source`, an FAQ or queries with their expected entries, and any `queries` file."""
    summary, query_summary = summary or ReadSummary(), query_summary or ReadSummary()
    read_file = partial(read_table, header=header, encoding=encoding)
    selectors = [question, answer, *(alternatives or ()), *(() if queries else (query, expected))]
    table = read_file(source, sheet=sheet, selectors=selectors, summary=summary)
    is_faq = queries or question or alternatives
    if not is_faq and (query or expected or has_query_columns(table)):
        return parse_query_table(table, find_query_columns(table, query, expected), summary)
    faq = parse_faq(table, find_faq_columns(table, question, alternatives, answer), summary)
    if not queries:
        return merge_categories(faq), None
    table = read_file(queries, selectors=[query, expected], summary=query_summary)
    return parse_queries(table, find_query_columns(table, query, expected), faq, query_summary)
