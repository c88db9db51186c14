"""Native PowerPoint tables, for figures, an example's fields and heatmaps."""

from typing import Any

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches, Pt

from ssm_core.analysis.differences import MarkedSpans
from ssm_core.charts.theme import BLUE
from ssm_core.matcher.protocol import Heatmap
from ssm_core.report.content import Table, format_cell, truncate_text
from ssm_core.report.slides import text
from ssm_core.report.slides.text import (
    MUTED_COLOUR,
    PANEL_COLOUR,
    PUBLISHED_COLOUR,
    Box,
    add_run,
    estimate_width_ems,
    set_fill,
)

_PADDING = 0.06
_BORDER_COLOUR = "#B4BBC4"  # not a tint, as LibreOffice draws borders opaque
_MAX_FIELD_LENGTH = 240
_PLAIN_TABLE_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid"


def _add_grid(slide: Any, box: Box, widths: list[float], heights: list[float]) -> Any:
    grid = slide.shapes.add_table(len(heights), len(widths), *box.lengths).table
    grid.horz_banding = False
    grid._tbl.xpath("a:tblPr/a:tableStyleId")[0].text = _PLAIN_TABLE_STYLE
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(width)
    for row, height in zip(grid.rows, heights, strict=True):
        row.height = Inches(height)
    return grid


def _style_cell(cell: Any, padding: float, align: PP_ALIGN) -> Any:
    """Set the `padding` and the alignment of `cell`, and return its paragraph."""
    cell.margin_left = cell.margin_right = Inches(padding)
    cell.margin_top = cell.margin_bottom = 0
    cell.vertical_anchor = MSO_ANCHOR.MIDDLE
    paragraph = cell.text_frame.paragraphs[0]
    paragraph.alignment = align
    return paragraph


def _add_bottom_border(cell: Any, colour: str, width: float) -> None:
    fill = f'<a:solidFill><a:srgbClr val="{colour[1:]}"/></a:solidFill>'
    border = parse_xml(f'<a:lnB {nsdecls("a")} w="{Pt(width)}">{fill}</a:lnB>')
    cell._tc.get_or_add_tcPr().insert(0, border)


def _estimate_column_ems(cells: tuple[str, ...], max_ems: int) -> float:
    """Estimate a column's width. Its header, the first of `cells`, may take two lines."""
    header = estimate_width_ems(cells[0])
    words = max(map(estimate_width_ems, cells[0].split() or [""]))
    body = min(max(map(estimate_width_ems, cells[1:]), default=0), max_ems)
    return 1.12 * max(0.6 * header, min(words, 7), body) + 1.2  # bold, with padding


def add_table(slide: Any, box: Box, table: Table) -> None:
    styles = [column.style for column in table.columns]
    rows = [[column.title for column in table.columns]]
    rows += [[format_cell(*each) for each in zip(row, styles, strict=True)] for row in table.rows]
    max_ems = 13 if len(styles) > 4 else 22  # a longer text wraps
    column_ems = [_estimate_column_ems(cells, max_ems) for cells in zip(*rows, strict=True)]
    widths = [box.width * ems / sum(column_ems) for ems in column_ems]
    size = min(int(72 * box.width / sum(column_ems)), 15)
    height = min(box.height / (len(rows) + 0.3), 0.55)
    heights = [1.3 * height, *[height] * len(table.rows)]
    grid = _add_grid(slide, box, widths, heights)
    for row, cells in enumerate(rows):
        is_bold = row == 0 or row - 1 in table.bold_rows
        fitted = [
            text.fit_text([content], Box(0, 0, width - 2 * _PADDING, heights[row]), size)
            for content, width in zip(cells, widths, strict=True)
        ]
        for index, ((content,), fitted_size) in enumerate(fitted):
            cell = grid.cell(row, index)
            is_published = row > 0 and table.is_published(row - 1, index)
            if is_published or (row and is_bold):
                set_fill(cell, PUBLISHED_COLOUR if is_published else PANEL_COLOUR)
            _add_bottom_border(cell, *((_BORDER_COLOUR, 0.75) if row else (BLUE, 2)))
            align = PP_ALIGN.LEFT if styles[index] == "text" else PP_ALIGN.RIGHT
            font_size = fitted_size if row else min(each for _, each in fitted)
            run = add_run(_style_cell(cell, _PADDING, align), content, font_size, bold=is_bold)
            run.font.italic = is_published


def add_fields(slide: Any, box: Box, fields: list[tuple[str, MarkedSpans]]) -> None:
    bounds = box._replace(height=box.height - 0.36 * len(fields))
    values = ["".join(part for part, _ in spans).replace("\n", " ") for _, spans in fields]
    fitted, size = text.fit_text([truncate_text(v, _MAX_FIELD_LENGTH) for v in values], bounds, 20)
    frame = text.add_text_frame(slide, box)
    for index, (name, spans) in enumerate(fields):
        add_run(frame.add_paragraph() if index else frame.paragraphs[0], name, 12, MUTED_COLOUR)
        paragraph = frame.add_paragraph()
        paragraph.space_after = Pt(size / 2)
        for part, differs in spans if fitted[index] == values[index] else [(fitted[index], False)]:
            add_run(paragraph, part, size, bold=differs).font.underline = differs


def add_heatmap(slide: Any, box: Box, heatmap: Heatmap) -> None:
    size = 14 if max(heatmap.weights.shape) <= 10 else 11
    label_width = min(max(map(estimate_width_ems, heatmap.rows)) * size / 72 + 0.3, box.width / 3)
    label_height = min(1.1 * max(map(estimate_width_ems, heatmap.columns)) * size / 72, 1.2)
    width = min((box.width - label_width) / len(heatmap.columns), 0.95)
    is_rotated = label_height > width - 0.03
    label_height = label_height + 0.1 if is_rotated else 0.35
    height = min((box.height - label_height) / len(heatmap.rows), 0.55)
    size = min(size, int(72 * height / 1.25))
    heights = [label_height, *[height] * len(heatmap.rows)]
    grid = _add_grid(slide, box, [label_width, *[width] * len(heatmap.columns)], heights)
    grid.first_row = False
    for index, label in enumerate(["", *heatmap.columns]):
        align = PP_ALIGN.LEFT if is_rotated else PP_ALIGN.CENTER
        add_run(_style_cell(grid.cell(0, index), 0, align), label or " ", size)
        if is_rotated:
            direction = "vert270" if heatmap.unit == "en" else "eaVert"
            grid.cell(0, index)._tc.get_or_add_tcPr().set("vert", direction)
    for row, label in enumerate(heatmap.rows, 1):
        add_run(_style_cell(grid.cell(row, 0), _PADDING, PP_ALIGN.RIGHT), label, size)
        for index, weight in enumerate(heatmap.weights[row - 1], 1):
            set_fill(cell := grid.cell(row, index), BLUE)
            text.set_opacity(cell._tc.xpath(".//a:srgbClr")[0], 0.04 + 0.96 * weight)
            # An empty cell would be as high as a line of 18-point text.
            add_run(_style_cell(cell, 0, PP_ALIGN.CENTER), " ", 6)
