"""Text on a slide, sized to its box."""

import math
import re
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

from ssm_core.report.content import escape_control_characters, truncate_text

TEXT_COLOUR, MUTED_COLOUR, WHITE = "#1C2530", "#5B6673", "#FFFFFF"
PANEL_COLOUR, PUBLISHED_COLOUR, GRID_COLOUR = "#F2F6F9", "#E9EBEE", "#D9DDE2"
_LINE_SPACING = 1.22
_MIN_FONT_SIZE = 10
_MAX_LENGTH = 2_000  # more characters fit on no slide
_UNBREAKABLE_TEXT = re.compile(r"[!-~]+ *|.")
# In multiples of the font size, for a wide font, as a template may have any. Others are 1.
_CHARACTER_WIDTHS = (
    dict.fromkeys(string.printable, 0.6)
    | dict.fromkeys(string.digits + string.ascii_uppercase, 0.66)
    | dict.fromkeys(" .,:;()'-fijlrt", 0.35)
    | dict.fromkeys("%mwMW+", 0.9)
)


class Box(NamedTuple):
    """A rectangle on a slide, in inches."""

    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Inches]:
        return [Inches(value) for value in self]

    def split_columns(self, fraction: float, gap: float = 0.35) -> tuple[Box, Box]:
        width = (self.width - gap) * fraction
        rest = self._replace(left=self.left + width + gap, width=self.width - width - gap)
        return self._replace(width=width), rest

    def split_rows(self, height: float, gap: float = 0.15) -> tuple[Box, Box]:
        rest = self._replace(top=self.top + height + gap, height=self.height - height - gap)
        return self._replace(height=height), rest


def parse_colour(colour: str) -> RGBColor:
    return RGBColor.from_string(colour[1:].upper())


def set_fill(shape: Any, colour: str) -> None:
    shape.fill.solid()
    shape.fill.fore_color.rgb = parse_colour(colour)


def set_opacity(colour: Any, opacity: float) -> None:
    """Set the `opacity` of the XML element `colour`, for which python-pptx has no API."""
    colour.append(colour.makeelement(qn("a:alpha"), {"val": str(round(100_000 * opacity))}))


def estimate_width_ems(text: str) -> float:
    """Estimate the width of `text` in multiples of the font size."""
    return sum(_CHARACTER_WIDTHS.get(char, 1.0) for char in text)


def _count_lines(text: str, max_ems: float) -> int:
    count, offset = 1, 0.0
    for width in map(estimate_width_ems, _UNBREAKABLE_TEXT.findall(text)):
        if offset and offset + width > max_ems:
            count, offset = count + 1, 0
        extra_count = max(math.ceil(width / max_ems) - 1, 0)  # of a word longer than a line
        count, offset = count + extra_count, offset + width - extra_count * max_ems
    return count


def estimate_text_height(paragraphs: Sequence[str], width: float, size: int) -> float:
    """Estimate the height in inches of `paragraphs` wrapped to `width` at font `size`."""
    lines = [line for paragraph in paragraphs for line in paragraph.split("\n")]
    count = sum(_count_lines(line, max(72 * width / size, 1)) for line in lines)
    return size * (_LINE_SPACING * count + 0.5 * (len(paragraphs) - 1)) / 72


def fit_text(paragraphs: Sequence[str], box: Box, size: int) -> tuple[list[str], int]:
    """Fit `paragraphs` to `box` by reducing `size`, then by truncating. Return both."""
    texts = [truncate_text(text, _MAX_LENGTH) for text in paragraphs]
    while size > _MIN_FONT_SIZE and estimate_text_height(texts, box.width, size) > box.height:
        size -= 1
    max_length = max(map(len, texts), default=0)
    while max_length > 8 and estimate_text_height(texts, box.width, size) > box.height:
        max_length = int(0.9 * max_length)
        texts = [truncate_text(text, max_length) for text in texts]
    return texts, size


def add_plain_run(paragraph: Any, text: str) -> Any:
    """Add `text` in the style that `paragraph` inherits."""
    run = paragraph.add_run()
    run.text = escape_control_characters(text).replace("\n", " ")
    if any("\u3400" <= char <= "\u9fff" for char in text):  # or a Japanese font may be chosen
        run.font._element.set("lang", "zh-CN")
    return run


def add_run(
    paragraph: Any, text: str, size: int, colour: str = TEXT_COLOUR, bold: bool = False
) -> Any:
    run = add_plain_run(paragraph, text)
    run.font.size, run.font.bold, run.font.color.rgb = Pt(size), bold, parse_colour(colour)
    return run


def add_text_frame(slide: Any, box: Box) -> Any:
    frame = slide.shapes.add_textbox(*box.lengths).text_frame
    frame.word_wrap = True
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    return frame


def add_line(
    slide: Any,
    box: Box,
    text: str,
    size: int,
    colour: str,
    bold: bool = False,
    anchor: MSO_ANCHOR = MSO_ANCHOR.TOP,
) -> None:
    (text,), size = fit_text([text], box._replace(width=box.width / (1.15 if bold else 1)), size)
    frame = add_text_frame(slide, box)
    frame.vertical_anchor = anchor
    add_run(frame.paragraphs[0], text, size, colour, bold)


def add_bullets(slide: Any, box: Box, points: Sequence[str], size: int) -> None:
    texts, size = fit_text(points, box._replace(width=box.width - 0.25), size)
    frame = add_text_frame(slide, box)
    for index, text in enumerate(texts):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        paragraph.space_after = Pt(size / 2)
        properties = paragraph._p.get_or_add_pPr()
        properties.attrib.update({"marL": str(Inches(0.25)), "indent": str(-Inches(0.25))})
        bullet = properties.tag.replace("pPr", "buChar")
        properties.append(properties.makeelement(bullet, {"char": "•"}))
        add_run(paragraph, text, size)
