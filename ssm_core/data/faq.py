"""FAQ entries and labelled queries, parsed from tables."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.arrays import IntArray
from ssm_core.data.column_roles import get_column_role, get_faq_column_role
from ssm_core.data.faq_columns import FaqColumns, QueryColumns
from ssm_core.data.list_cells import parse_list_cell
from ssm_core.data.phrasings import split_phrasings
from ssm_core.data.questions import expand_question_rows
from ssm_core.data.summary import NoticeKind, ReadSummary
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.text.normalise import normalise_texts

NO_ENTRY = -1
_NO_ENTRY_VALUES = {"", "-", "none", "null", "n/a", "no match", "无", "无答案", "无匹配", "拒识"}
_QUESTION_PREFIX = re.compile(r"(?im)^(?:q|question|问|問|问题|問題) ?\d* ?[:：]")
_ANSWER_PREFIX = re.compile(r"(?im)^(?:a|answer|答|答案|回答) ?\d* ?[:：]")


@dataclass(frozen=True)
class FaqEntry:
    question: str
    answer: str = ""
    alternatives: list[str] = field(default_factory=list)
    id: str = ""
    category: str = ""  # in a table of questions and their intents

    @property
    def phrasings(self) -> list[str]:
        return [self.question, *self.alternatives]


@dataclass(frozen=True)
class Faq:
    entries: list[FaqEntry]
    summary: ReadSummary = field(default_factory=ReadSummary)

    def list_phrasings(self) -> pd.DataFrame:
        """Return every `phrasing` with the index of its `entry`."""
        rows = [(text, i) for i, entry in enumerate(self.entries) for text in entry.phrasings]
        return pd.DataFrame(rows, columns=["phrasing", "entry"])

    def compute_answer_ids(self) -> IntArray:
        """Return an id for each entry. Equal answers share one, and a blank answer has its own."""
        answers = [entry.answer or index for index, entry in enumerate(self.entries)]
        return pd.factorize(np.array(answers, object))[0]


class FaqQuery(NamedTuple):
    text: str
    expected: int  # an entry's index, or NO_ENTRY if the FAQ has no answer


def _split_list_cell(cell: str) -> list[str]:
    items = parse_list_cell(cell)
    return [cell.strip()] if items is None else [item.strip() for item in items] or [""]


def _parse_prefixed_lines(lines: list[str]) -> list[FaqEntry]:
    """Parse `Q:` lines, each followed by an `A:` line and any further lines of its answer."""
    preamble, *blocks = _QUESTION_PREFIX.split("\n".join(lines))
    pairs = [_ANSWER_PREFIX.split(block, maxsplit=1) for block in blocks]
    if preamble or not any(len(pair) == 2 for pair in pairs):
        return []
    return [FaqEntry(question.strip(), "".join(answer).strip()) for question, *answer in pairs]


def parse_faq(table: pd.DataFrame, columns: FaqColumns, summary: ReadSummary) -> Faq:
    """Parse `table`. A row with a repeated or blank (merged) question extends that entry."""

    def get_cells(name: str | None) -> list[str]:
        return [cell.strip() for cell in table[name].tolist()] if name else [""] * len(table)

    if table.shape[1] == 1 and (entries := _parse_prefixed_lines(get_cells(columns.question))):
        return Faq(entries, summary)
    id_column = next((name for name in table.columns if get_column_role(name) == "id"), None)
    rows = zip(
        map(_split_list_cell, get_cells(columns.question)),
        ("\n".join(_split_list_cell(cell)) for cell in get_cells(columns.answer)),
        split_phrasings(table, columns.alternatives, summary),
        get_cells(id_column),
        get_cells(columns.category),
        strict=True,
    )
    entries = []
    entries_by_key: dict[tuple[str, str], FaqEntry] = {}
    skipped_rows, entry = [], None
    for row, ([question, *listed], answer, alternatives, entry_id, category) in enumerate(rows):
        if question:
            if not (entry := entries_by_key.get((question, answer))):
                entry = FaqEntry(question, answer, id=entry_id, category=category)
                entries_by_key[question, answer] = entry
                entries_by_key.setdefault((question, ""), entry)
                entries.append(entry)
        elif not (entry and alternatives and answer in ("", entry.answer)):
            skipped_rows.append(row)
            entry = None
            continue
        entry.alternatives.extend(listed + alternatives)
    for entry in entries:
        entry.alternatives[:] = list(dict.fromkeys(entry.phrasings))[1:]
    if not entries:
        raise InputError(Message("data_errors.empty_question_column", column=columns.question))
    summary.add_data_rows(NoticeKind.MISSING_QUESTIONS, skipped_rows)
    unnamed = [name for name in columns.alternatives if not get_faq_column_role(name)]
    summary.add_notice(NoticeKind.PHRASING_COLUMNS, values=unnamed)
    summary.add_notice(NoticeKind.UNUSED_COLUMNS, values=columns.unused)
    return Faq(entries, summary)


def merge_categories(faq: Faq) -> Faq:
    """Make one entry of the questions of each category in `faq`, with the category as its id."""
    groups: dict[str | int, list[FaqEntry]] = {}
    for index, entry in enumerate(faq.entries):
        has_category = entry.category.casefold() not in _NO_ENTRY_VALUES
        groups.setdefault(entry.category if has_category else index, []).append(entry)
    if not (categories := [key for key in groups if isinstance(key, str)]):
        return faq
    entries = []
    for key, group in groups.items():
        question, *alternatives = (text for entry in group for text in entry.phrasings)
        entries.append(FaqEntry(question, "", alternatives, key if isinstance(key, str) else ""))
    faq.summary.add_notice(NoticeKind.CATEGORY_ENTRIES, values=categories)
    return Faq(entries, faq.summary)


def parse_query_table(
    table: pd.DataFrame, columns: QueryColumns, summary: ReadSummary
) -> tuple[Faq, list[FaqQuery] | None]:
    """Return an FAQ of the expected entries in `table`, and its queries.

    If the expected entries are ids, the queries become their phrasings, and None is returned.
    """
    cells = list(dict.fromkeys(cell.strip() for cell in table[columns.expected].tolist()))
    questions = dict(zip(normalise_texts(cells), cells, strict=True))
    entries = [FaqEntry(text) for key, text in questions.items() if key not in _NO_ENTRY_VALUES]
    if not all(re.fullmatch(r"[!-~]+", entry.question) for entry in entries):
        return parse_queries(table, columns, Faq(entries, summary), summary)
    faq_columns = FaqColumns(columns.query, [], None, columns.expected)
    faq = merge_categories(parse_faq(table, faq_columns, summary))
    if not any(entry.alternatives for entry in faq.entries):
        raise InputError(Message("data_errors.expected_ids_only", column=columns.expected))
    return faq, None


def _index_entries(faq: Faq) -> dict[str, int]:
    """Map each normalised question, id, phrasing and answer of `faq` to the index of its entry."""
    indexed_entries = list(enumerate(faq.entries))
    names = [(entry.question, index) for index, entry in indexed_entries]
    names += [(entry.id, index) for index, entry in indexed_entries if entry.id]
    names += [(text, index) for index, entry in indexed_entries for text in entry.alternatives]
    names += [(entry.answer, index) for index, entry in indexed_entries if entry.answer]
    indices = dict.fromkeys(_NO_ENTRY_VALUES, NO_ENTRY)
    for key, (_, index) in zip(normalise_texts([name for name, _ in names]), names, strict=True):
        indices.setdefault(key, index)
    return indices


def parse_queries(
    table: pd.DataFrame, columns: QueryColumns, faq: Faq, summary: ReadSummary
) -> tuple[Faq, list[FaqQuery]]:
    """Return `faq`, merged if `table` expects its categories, and the queries in `table`."""
    cells = table[columns.expected].astype("str").tolist()
    keys, indices = normalise_texts(cells), _index_entries(faq)
    if not set(keys) <= indices.keys():
        faq = merge_categories(faq)
        indices = _index_entries(faq)
    if unknown := [row for row, key in enumerate(keys) if key not in indices]:
        raise InputError(
            Message(
                "data_errors.unknown_entry",
                entry=cells[unknown[0]],
                row=summary.get_row_numbers(unknown[:1])[0],
                count=len(unknown),
                total=len(keys),
            )
        )
    queries = pd.DataFrame({"text": table[columns.query], "entry": [indices[key] for key in keys]})
    queries = expand_question_rows(queries, "text", summary)
    return faq, [FaqQuery(str(text), int(entry)) for text, entry in queries.to_numpy()]
