"""A slide for each section. The speaker's notes hold its text in full."""

import io
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

from ssm_core.charts.theme import BLUE
from ssm_core.report.content import (
    Chart,
    Example,
    Exhibit,
    Headline,
    Report,
    Section,
    Table,
    escape_control_characters,
)
from ssm_core.report.slides import text
from ssm_core.report.slides.charts import add_chart
from ssm_core.report.slides.tables import add_fields, add_heatmap, add_table
from ssm_core.report.slides.template import (
    FOOTER_TYPES,
    Layouts,
    find_layouts,
    find_placeholders,
    get_bounds,
    make_builtin_deck,
)
from ssm_core.report.slides.text import MUTED_COLOUR, Box, add_line, add_run
from ssm_core.report.slides.theme import bind_to_theme

_TOPIC = Box(0.6, 0.35, 12.1, 0.3)  # in the built-in template; no other has room for it
_SOURCE_HEIGHT = 0.38
_MAX_TITLE_SIZE, _MAX_COVER_SIZES = 26, (54, 22)
_MIN_WIDE_BODY = 10  # inches; a narrower body has no room for a chart beside a table
_FONT_SIZE = "a:lvl1pPr/a:defRPr/@sz"


def _get_inherited_size(shape: Any, layout: Any, scale: float) -> int:
    """Return the font size of the placeholder `shape` in `layout`, or else in its master."""
    index = shape.placeholder_format.idx
    sizes = layout.placeholders.get(index).element.xpath(f"p:txBody/a:lstStyle/{_FONT_SIZE}")
    style = "p:bodyStyle" if index else "p:titleStyle"
    sizes += layout.slide_master.element.xpath(f"p:txStyles/{style}/{_FONT_SIZE}")
    return round(int(sizes[0]) / 100 / scale) if sizes else _MAX_TITLE_SIZE


def _fill_placeholder(slide: Any, shape: Any, content: str, max_size: int, scale: float) -> None:
    """Write `content` in the template's style, at a smaller size only if it must."""
    box = get_bounds(shape, scale)
    box = Box(0, 0, 0.9 * (box.width - 0.2), box.height - 0.1)  # a title may be bold
    inherited_size = _get_inherited_size(shape, slide.slide_layout, scale)
    (content,), size = text.fit_text([content], box, min(inherited_size, max_size))
    run = text.add_plain_run(shape.text_frame.paragraphs[0], content)
    if size != inherited_size:
        run.font.size = Pt(size)


def _add_footers(slide: Any, number: int) -> None:
    """Copy the footer and the slide number of the layout, which PowerPoint does not inherit."""
    for source in find_placeholders(slide.slide_layout, *FOOTER_TYPES):
        kind = source.placeholder_format.type
        is_number = kind == PP_PLACEHOLDER.SLIDE_NUMBER
        if not (is_number or (kind == PP_PLACEHOLDER.FOOTER and source.text_frame.text)):
            continue
        slide.shapes.clone_placeholder(source)
        shape = slide.shapes[-1]
        content = str(number) if is_number else source.text_frame.text
        run = text.add_plain_run(shape.text_frame.paragraphs[0], content)._r
        if is_number:  # a field, which PowerPoint updates when slides are reordered
            run.tag = qn("a:fld")
            run.attrib.update({"id": f"{{{uuid.uuid4()}}}".upper(), "type": "slidenum"})


def _add_headlines(slide: Any, box: Box, headlines: Sequence[Headline]) -> None:
    width = (box.width + 0.2) / len(headlines)
    text_box = Box(0, 0, width - 0.5, box.height - (1.15 if headlines[0].caption else 0.85))
    max_ems = 1.2 * max(text.estimate_width_ems(each.value) for each in headlines)
    value_size = min(int(72 * text_box.width / max_ems), 36)
    size = min(text.fit_text([each.description], text_box, 14)[1] for each in headlines)
    for index, (value, description, caption) in enumerate(headlines):
        bounds = box._replace(left=box.left + index * width, width=width - 0.2)
        tile = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *bounds.lengths)
        text.set_fill(tile, text.PANEL_COLOUR)
        tile.line.fill.background()
        tile._element.remove(tile._element.xpath("p:style")[0])  # the template's shadow
        frame = tile.text_frame
        frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.TOP
        frame.margin_left = frame.margin_right = frame.margin_top = Inches(0.12)
        frame.paragraphs[0].alignment = PP_ALIGN.LEFT
        if caption:
            (caption,), _ = text.fit_text([caption], text_box._replace(height=0.4), 11)
            add_run(frame.paragraphs[0], caption, 11, MUTED_COLOUR)
        paragraph = frame.add_paragraph() if caption else frame.paragraphs[0]
        add_run(paragraph, value, value_size, BLUE, bold=True)
        add_run(frame.add_paragraph(), description, size)


def _add_exhibit(slide: Any, box: Box, exhibit: Exhibit) -> None:
    if isinstance(exhibit, Chart):
        add_chart(slide, box, exhibit)
    elif isinstance(exhibit, Example):
        text_box, heatmap_box = box.split_columns(0.42)
        add_fields(slide, text_box if exhibit.heatmap else box, exhibit.fields)
        if exhibit.heatmap:
            add_heatmap(slide, heatmap_box, exhibit.heatmap)
    else:
        add_table(slide, box, exhibit)


def _add_body(slide: Any, box: Box, section: Section) -> None:
    exhibits, size = section.exhibits, 18
    if box.width < _MIN_WIDE_BODY:
        exhibits = [each for each in exhibits if isinstance(each, Table)] or exhibits
    if section.headlines:
        top, box = box.split_rows(1.75, 0.25)
        _add_headlines(slide, top, section.headlines)
    if len(exhibits) == 1 and isinstance(exhibits[0], Chart) and exhibits[0].is_horizontal:
        (left, box), size = box.split_columns(0.65), 16
        _add_exhibit(slide, left, exhibits[0])
    elif exhibits:
        size = 14
        text_height = text.estimate_text_height(section.points, box.width - 0.25, size)
        top, box = box.split_rows(box.height - min(text_height, 0.28 * box.height) - 0.2)
        fraction = 0.5 if isinstance(exhibits[-1], Chart) else 0.38
        columns = top.split_columns(fraction) if len(exhibits) > 1 else [top]
        for bounds, exhibit in zip(columns, exhibits, strict=True):
            _add_exhibit(slide, bounds, exhibit)
    if section.points:
        text.add_bullets(slide, box, section.points, size)


def _add_cover(deck: Any, layouts: Layouts, report: Report) -> None:
    slide, scale = deck.slides.add_slide(layouts.cover), layouts.scale
    title_size, subtitle_size = _MAX_COVER_SIZES
    [title, *_] = find_placeholders(slide, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.TITLE)
    _fill_placeholder(slide, title, report.title, title_size, scale)
    subtitles = find_placeholders(slide, PP_PLACEHOLDER.SUBTITLE)
    if subtitles := subtitles or find_placeholders(slide, PP_PLACEHOLDER.BODY):
        _fill_placeholder(slide, subtitles[0], report.subtitle, subtitle_size, scale)
    else:
        box = get_bounds(title, scale)
        box = Box(box.left + 0.1, box.top + box.height + 0.1, box.width - 0.2, 0.8)
        add_line(slide, box, report.subtitle, subtitle_size, text.TEXT_COLOUR)


def _add_section(deck: Any, layouts: Layouts, section: Section, has_template: bool) -> None:
    slide = deck.slides.add_slide(layouts.content)
    [title, *_] = find_placeholders(slide, PP_PLACEHOLDER.TITLE)
    _fill_placeholder(slide, title, section.finding, _MAX_TITLE_SIZE, layouts.scale)
    body, source_box = layouts.body.split_rows(layouts.body.height - _SOURCE_HEIGHT - 0.05, 0.05)
    source = " · ".join(filter(None, [section.topic if has_template else "", section.source]))
    if not has_template:
        add_line(slide, _TOPIC, section.topic, 14, BLUE, bold=True)
    _add_body(slide, body, section)
    if source:
        add_line(slide, source_box, source, 11, MUTED_COLOUR, anchor=MSO_ANCHOR.BOTTOM)
    _add_footers(slide, len(deck.slides))
    fields = [
        f"{name}: {''.join(part for part, _ in spans)}"
        for each in section.exhibits
        if isinstance(each, Example)
        for name, spans in each.fields
    ]
    if frame := slide.notes_slide.notes_text_frame:  # a template's notes page may have none
        notes = [section.finding, *fields, *section.points, section.source]
        frame.text = escape_control_characters("\n".join(notes))


def render_report(report: Report, template: bytes | None = None) -> bytes:
    """Render `report` in the built-in template, or in a result of `read_template`."""
    deck = Presentation(io.BytesIO(template)) if template else make_builtin_deck()
    layouts = find_layouts(deck)
    assert layouts is not None
    _add_cover(deck, layouts, report)
    for section in report.sections:
        _add_section(deck, layouts, section, bool(template))
    for slide in deck.slides:
        for shape in list(slide.placeholders):
            if not (shape.has_text_frame and shape.text_frame.text):
                shape.element.getparent().remove(shape.element)
        charts = [shape.chart.element for shape in slide.shapes if shape.has_chart]
        for element in slide.element, *charts:
            bind_to_theme(element, slide.slide_layout.slide_master, layouts.scale, bool(template))
    properties = deck.core_properties
    properties.title, properties.language = escape_control_characters(report.title), report.language
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    file = io.BytesIO()
    deck.save(file)
    return file.getvalue()
