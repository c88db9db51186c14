"""The content of a report, independent of file format. Every string is plain text."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ssm_core.analysis.differences import MarkedSpans
from ssm_core.matcher.protocol import Heatmap

NumberStyle = Literal["text", "count", "percent", "points", "score", "decimal"]
Cell = str | float | None  # None and NaN are blank

_FORMATS = {
    "count": "{:,.0f}",
    "percent": "{:.1%}",
    "points": "{:+.2f}",
    "score": "{:.2f}",
    "decimal": "{:,.1f}",
}
_PARTIAL_WORD = re.compile(r"(?<= )[A-Za-z0-9]+$")
MIN_LABELLED_SHARE = 0.07  # a narrower segment of a `stack` has no room for its label
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f]")
_INVALID_CHARACTERS = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def escape_control_characters(text: str) -> str:
    """Replace each control character in `text`, which XML forbids, with its symbol, such as ␀."""
    text = _INVALID_CHARACTERS.sub("\ufffd", re.sub(r"\r\n?", "\n", text))
    return _CONTROL_CHARACTERS.sub(lambda match: chr(0x2400 + ord(match[0])), text)


def truncate_text(text: str, max_length: int) -> str:
    """Shorten `text` to `max_length` with an ellipsis, which splits no word after a space."""
    if len(text) <= max_length:
        return text
    head = text[: max_length - 1]
    return (_PARTIAL_WORD.sub("", head) if text[len(head)].isalnum() else head).rstrip() + "…"


def format_cell(cell: Cell, style: NumberStyle = "percent") -> str:
    if isinstance(cell, str):
        return cell
    return "–" if cell is None or math.isnan(cell) else _FORMATS[style].format(cell)


class Column(NamedTuple):
    title: str
    style: NumberStyle = "text"
    is_published: bool = False  # not measured by us; every writer styles it differently


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    published_rows: range = range(0)
    bold_rows: Sequence[int] = ()

    def is_published(self, row: int, column: int) -> bool:
        return row in self.published_rows or self.columns[column].is_published


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float]
    colours: Sequence[str]  # one for the series, or one for each value
    intervals: Sequence[tuple[float, float]] = ()
    is_published: bool = False
    dash: str = "solid"


@dataclass(frozen=True)
class Chart:
    kind: Literal["bars", "columns", "dots", "lines", "stack"]  # `stack` is bars that sum to 1
    title: str  # describes the values
    categories: Sequence[str]
    series: Sequence[Series]
    style: NumberStyle = "percent"
    category_title: str = ""  # the title of the category axis

    @property
    def has_value_labels(self) -> bool:
        """Return whether the chart has space to label each value."""
        if self.kind == "lines" or (self.kind == "bars" and self.series[0].intervals):
            return False
        return self.kind == "stack" or len(self.categories) * len(self.series) <= 16

    @property
    def is_horizontal(self) -> bool:
        return self.kind in ("bars", "stack")


@dataclass(frozen=True)
class Example:
    fields: list[tuple[str, MarkedSpans]]  # the two sentences first, with differing words marked
    heatmap: Heatmap | None = None  # by word, with weights from 0 to 1


class Headline(NamedTuple):
    value: str
    description: str
    caption: str = ""  # what `value` compares


Exhibit = Chart | Table | Example


@dataclass(frozen=True)
class Section:
    """The content of one slide. `sheets` hold its complete figures, for a workbook."""

    topic: str
    finding: str
    exhibits: Sequence[Exhibit] = ()
    points: Sequence[str] = ()
    source: str = ""
    headlines: Sequence[Headline] = ()
    sheets: Sequence[Table] = ()


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    language: str
    sections: list[Section]
    sheets: list[Table] = field(default_factory=list)  # every sheet of a workbook, in order
