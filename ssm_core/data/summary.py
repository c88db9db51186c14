"""The record of everything that reading a table skipped or assumed."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum, auto

import numpy as np

from ssm_core.locales.translator import Translator

_MAX_LISTED_ITEMS = 10
_MAX_VALUE_LENGTH = 30


class NoticeKind(StrEnum):
    """The kinds of notice, in display order. Each has a message in `locales`."""

    SKIPPED_SHEETS = auto()
    HEADER = auto()
    NO_HEADER = auto()
    TITLE_ROWS = auto()
    BLANK_ROWS = auto()
    NON_DATA_ROWS = auto()
    SENTENCE_COLUMNS = auto()
    LABEL_COLUMN = auto()
    EXPANDED_ROWS = auto()
    MISSING_SENTENCES = auto()
    POSITIVE_LABELS = auto()
    BLANK_LABELS = auto()
    STRAY_LABELS = auto()
    MISSING_QUESTIONS = auto()
    PHRASING_COLUMNS = auto()
    SEMICOLON_LISTS = auto()
    CATEGORY_ENTRIES = auto()
    UNUSED_COLUMNS = auto()
    CORRECTED_LABELS = auto()


_SKIPPED_ROW_KINDS = (
    NoticeKind.HEADER,
    NoticeKind.TITLE_ROWS,
    NoticeKind.BLANK_ROWS,
    NoticeKind.NON_DATA_ROWS,
)
_DATA_LOSS_KINDS = NoticeKind.STRAY_LABELS, NoticeKind.MISSING_QUESTIONS


@dataclass
class Notice:
    rows: array[int] = field(default_factory=lambda: array("q"))  # in the file, numbered from 1
    values: list[str] = field(default_factory=list)  # the cells or column names concerned


@dataclass
class ReadSummary:
    """Collects the notices of one table. A reader fills in the instance that it is given."""

    notices: dict[NoticeKind, Notice] = field(default_factory=dict)
    is_header_certain: bool = False  # recognised by its names, or defined by the format

    def add_notice(
        self, kind: NoticeKind, rows: Iterable[int] = (), values: Iterable[str] = ()
    ) -> None:
        """Add `rows` and `values` to the notice of `kind`. Do nothing if both are empty."""
        notice = self.notices.get(kind) or Notice()
        notice.rows.extend(rows)
        notice.values.extend(values)
        if notice.rows or notice.values:
            self.notices[kind] = notice

    def add_data_rows(
        self, kind: NoticeKind, indices: Iterable[int], values: Iterable[str] = ()
    ) -> None:
        """Add a notice about the rows of the table that have the index values `indices`."""
        self.add_notice(kind, self.get_row_numbers(dict.fromkeys(indices)), values)

    def get_rows(self, kind: NoticeKind) -> list[int]:
        return self.notices[kind].rows.tolist() if kind in self.notices else []

    def get_row_numbers(self, indices: Iterable[int]) -> list[int]:
        """Map index values of the table that was read to row numbers of its file."""
        if not len(data_rows := np.fromiter(indices, np.int64)):
            return []
        skipped = np.sort(
            np.concat([self.notices.get(kind, Notice()).rows for kind in _SKIPPED_ROW_KINDS])
        )
        preceding_data_counts = skipped - np.arange(len(skipped)) - 1
        offsets = np.searchsorted(preceding_data_counts, data_rows, side="right")
        return (data_rows + offsets + 1).tolist()

    def format_notices(self, language: str = "en") -> list[str]:
        """Return a sentence for each notice, except for a recognised header in row 1."""
        kinds = [kind for kind in NoticeKind if kind in self.notices]
        if self.is_header_certain and self.get_rows(NoticeKind.HEADER) == [1]:
            kinds.remove(NoticeKind.HEADER)
        return [self.format_notice(kind, Translator(language)) for kind in kinds]

    def format_notice(self, kind: NoticeKind, translate: Translator) -> str:
        notice = self.notices[kind]
        rows = [str(row) for row in notice.rows[: _MAX_LISTED_ITEMS + 1]]
        return translate(
            f"read_summary.{kind}",
            count=len(notice.rows),
            rows=translate(
                "read_summary.row" if len(rows) == 1 else "read_summary.rows",
                numbers=_join_items(rows, translate),
            ),
            values=format_values(notice.values, translate),
        )


@contextmanager
def collect_notices(summary: ReadSummary | None) -> Iterator[ReadSummary]:
    """Yield `summary`. If it is None, yield a new one and log its notices of unused cells."""
    notices = summary or ReadSummary()
    yield notices
    for kind in _DATA_LOSS_KINDS:
        if summary is None and kind in notices.notices:
            logging.getLogger("ssm_core").warning(notices.format_notice(kind, Translator("en")))


def _join_items(items: list[str], translate: Translator) -> str:
    ellipsis = ["…"] if len(items) > _MAX_LISTED_ITEMS else []
    return translate.join_items(items[:_MAX_LISTED_ITEMS] + ellipsis)


def format_values(values: Sequence[str], translate: Translator) -> str:
    """Quote and join the first distinct `values`, each truncated and on one line."""
    quoted = []
    for value in list(dict.fromkeys(values))[: _MAX_LISTED_ITEMS + 1]:
        text = " ".join(value.split())
        ellipsis = "…" if len(text) > _MAX_VALUE_LENGTH else ""
        quoted.append(translate("read_summary.value", text=text[:_MAX_VALUE_LENGTH] + ellipsis))
    return _join_items(quoted, translate)
