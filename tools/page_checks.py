"""Checks of the text that a Playwright page renders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_ENGLISH_SENTENCE = re.compile(r"\b[A-Za-z][a-z]+,? [a-z]+,? [A-Za-z][a-z]+\b")
_CITED_TITLE = re.compile("《[^》]*》")
_MIN_OVERLAP_PIXELS = 2
_LINE_SPACING_FRACTION = 0.4  # of a line's box, which adjacent lines may share


@dataclass(frozen=True)
class TextLine:
    text: str
    top: float
    bottom: float
    left: float
    right: float
    is_cut: bool  # by an ancestor that neither scrolls nor shows an ellipsis
    is_slanted: bool  # its box is much larger than its glyphs
    is_verbatim: bool  # code, a formula, or text marked as English


def read_text_lines(page: Any) -> list[TextLine]:
    script = Path(__file__).with_name("visible_text.js").read_text("utf-8")
    return [TextLine(**line) for line in page.evaluate(script)]


def _iter_overlaps(lines: list[TextLine]) -> Iterator[tuple[TextLine, TextLine]]:
    lines = sorted((line for line in lines if not line.is_slanted), key=lambda line: line.top)
    for index, upper in enumerate(lines):
        for lower in lines[index + 1 :]:
            if lower.top >= upper.bottom:
                break
            width = min(upper.right, lower.right) - max(upper.left, lower.left)
            height = min(upper.bottom, lower.bottom) - lower.top
            line_height = min(upper.bottom - upper.top, lower.bottom - lower.top)
            is_overlap = (
                width > _MIN_OVERLAP_PIXELS and height > _LINE_SPACING_FRACTION * line_height
            )
            # A formula stacks its symbols, and text with an ellipsis has two boxes.
            is_same_text = upper.text == lower.text and upper.left == lower.left
            if is_overlap and not is_same_text and not (upper.is_verbatim and lower.is_verbatim):
                yield upper, lower


def find_layout_faults(page: Any) -> list[str]:
    """Describe each text of `page` that is off screen, cut off or over other text."""
    lines, width = read_text_lines(page), page.viewport_size["width"]
    return [
        *(f"off screen: {line.text}" for line in lines if line.left < -1 or line.right > width + 1),
        *(f"cut off: {line.text}" for line in lines if line.is_cut),
        *(f"overlap: {upper.text} | {lower.text}" for upper, lower in _iter_overlaps(lines)),
    ]


def find_english_sentences(page: Any) -> list[str]:
    """Return each text, placeholder and table header of `page` with three English words."""
    texts = [line.text for line in read_text_lines(page) if not line.is_verbatim]
    empty_fields = page.locator(":placeholder-shown")
    texts += empty_fields.evaluate_all("fields => fields.map(field => field.placeholder)")
    texts += page.locator("canvas th").all_text_contents()
    texts = [_CITED_TITLE.sub("", text) for text in dict.fromkeys(texts)]
    return [text for text in texts if _ENGLISH_SENTENCE.search(text)]
