"""Native charts, each with its data in a workbook that PowerPoint can edit."""

import math
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData
from pptx.chart.xlsx import CategoryWorkbookWriter
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.dml import MSO_LINE, MSO_PATTERN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from ssm_core.charts.theme import GREY
from ssm_core.report.content import MIN_LABELLED_SHARE, Chart, Series, escape_control_characters
from ssm_core.report.slides.text import (
    GRID_COLOUR,
    TEXT_COLOUR,
    WHITE,
    Box,
    add_line,
    parse_colour,
    set_fill,
)
from ssm_core.report.workbook import write_text

_CHART_TYPES = {
    "bars": XL_CHART_TYPE.BAR_CLUSTERED,
    "stack": XL_CHART_TYPE.BAR_STACKED,
    "columns": XL_CHART_TYPE.COLUMN_CLUSTERED,
    "dots": XL_CHART_TYPE.LINE_MARKERS,
    "lines": XL_CHART_TYPE.LINE_MARKERS,
}
_NUMBER_FORMATS = {"percent": "0.0%", "count": "#,##0", "score": "0.00"}
_BAR_KINDS = "bars", "columns", "stack"
_DASHES = {"dash": MSO_LINE.DASH, "dot": MSO_LINE.ROUND_DOT, "dashdot": MSO_LINE.DASH_DOT}


class _TextWorkbookWriter(CategoryWorkbookWriter):
    """Writes labels as text. By default, a label such as `=1+1` would become a formula."""

    def _populate_worksheet(self, workbook: Any, worksheet: Any) -> None:
        worksheet.add_write_handler(str, write_text)
        super()._populate_worksheet(workbook, worksheet)


class _ChartData(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        return bytes(_TextWorkbookWriter(self).xlsx_blob)


def _add_intervals(pptx_series: Any, series: Series) -> None:
    """Add the intervals of `series` as error bars, for which python-pptx has no API."""

    def build_literal_xml(end: int) -> str:
        distances = np.abs(np.array(series.intervals)[:, end] - series.values)
        points = [f'<c:pt idx="{i}"><c:v>{value}</c:v></c:pt>' for i, value in enumerate(distances)]
        return f'<c:numLit><c:ptCount val="{len(points)}"/>{"".join(points)}</c:numLit>'

    colour = f'<a:solidFill><a:srgbClr val="{TEXT_COLOUR[1:]}"/></a:solidFill>'
    bars = parse_xml(
        f'<c:errBars {nsdecls("c", "a")}><c:errBarType val="both"/><c:errValType val="cust"/>'
        f'<c:noEndCap val="0"/><c:plus>{build_literal_xml(1)}</c:plus>'
        f"<c:minus>{build_literal_xml(0)}</c:minus>"
        f'<c:spPr><a:ln w="15875">{colour}</a:ln></c:spPr></c:errBars>'
    )
    pptx_series._element.cat.addprevious(bars)


def _style_marker(marker: Any, colour: str, size: int) -> None:
    marker.style, marker.size = XL_MARKER_STYLE.CIRCLE, size
    set_fill(marker.format, colour)
    marker.format.line.color.rgb = parse_colour(colour)


def _style_series(pptx_series: Any, series: Series, kind: str) -> None:
    # In LibreOffice, a point keeps the opacity of its series, and a marker keeps its colour.
    colour = TEXT_COLOUR if len(series.colours) > 1 else series.colours[0]
    series_format = pptx_series.format
    if kind == "lines":
        _style_marker(pptx_series.marker, colour, 7)
        series_format.line.color.rgb, series_format.line.width = parse_colour(colour), Pt(2.5)
        pptx_series.smooth = False
        series_format.line.dash_style = _DASHES.get(series.dash, MSO_LINE.SOLID)
    elif kind == "dots":
        _style_marker(pptx_series.marker, colour, 8)
        series_format.line.fill.background()
    elif series.is_published:
        series_format.fill.patterned()
        series_format.fill.pattern = MSO_PATTERN.WIDE_UPWARD_DIAGONAL
        series_format.fill.fore_color.rgb = series_format.line.color.rgb = parse_colour(colour)
        series_format.fill.back_color.rgb = parse_colour(WHITE)
    else:
        set_fill(series_format, colour)


def _scale_value_axis(axis: Any, chart: Chart) -> None:
    """Set the range of `axis`: from 0 for bars, and around the values for dots and lines."""
    values = [value for series in chart.series for value in series.values if not math.isnan(value)]
    values += [end for series in chart.series for ends in series.intervals for end in ends]
    low, high, is_percent = min(values), max(values), chart.style == "percent"
    if chart.kind in _BAR_KINDS:
        axis.minimum_scale = 0
        if chart.kind == "stack" or (is_percent and high > 0.8):
            axis.maximum_scale, axis.major_unit = 1, 0.2
        elif not is_percent and high < 10:
            axis.major_unit = 1
    else:
        step = next((s for s in (0.01, 0.02, 0.05, 0.1, 0.2) if high - low <= 5 * s), 0.5)
        axis.minimum_scale = max(step * math.floor(low / step - 0.2), 0)
        axis.maximum_scale = min(step * math.ceil(high / step + 0.2), 1 if is_percent else math.inf)
        axis.major_unit = step
    axis.tick_labels.number_format = "0%" if is_percent else _NUMBER_FORMATS[chart.style]
    axis.tick_labels.number_format_is_linked = False


def _add_value_labels(labels: Any, chart: Chart, series: Series) -> None:
    labels.show_value, labels.font.size = True, Pt(13)
    if chart.kind == "stack":
        labels.number_format = f'[<{MIN_LABELLED_SHARE}]"";0%'
        colour = TEXT_COLOUR if series.colours[0] == GREY else WHITE
        labels.font.bold, labels.font.color.rgb = True, parse_colour(colour)
    else:
        labels.number_format = _NUMBER_FORMATS[chart.style]
        is_dots = chart.kind == "dots"
        labels.position = XL_LABEL_POSITION.RIGHT if is_dots else XL_LABEL_POSITION.OUTSIDE_END
        labels.font.color.rgb = parse_colour(TEXT_COLOUR)


def add_chart(slide: Any, box: Box, chart: Chart) -> None:
    heading, box = box.split_rows(0.3, 0)
    add_line(slide, heading, chart.title, 14, TEXT_COLOUR, bold=True)
    data = _ChartData(number_format=_NUMBER_FORMATS[chart.style])
    data.categories = [escape_control_characters(name) for name in chart.categories]
    for series in chart.series:
        values = [None if math.isnan(value) else value for value in series.values]
        data.add_series(escape_control_characters(series.name), values)
    frame = slide.shapes.add_chart(_CHART_TYPES[chart.kind], *box.lengths, data)
    frame._element.xpath(".//p:cNvPr")[0].set("descr", escape_control_characters(chart.title))
    pptx_chart, plot = frame.chart, frame.chart.plots[0]
    is_crowded = len(chart.categories) > (3 if chart.kind == "dots" else 8)
    pptx_chart.font.size = Pt(11 if is_crowded else 14)
    pptx_chart.font.color.rgb = parse_colour(TEXT_COLOUR)
    pptx_chart.has_title, plot.vary_by_categories = False, False
    pptx_chart.has_legend = len(chart.series) > 1 or chart.kind == "lines"
    if pptx_chart.has_legend:
        legend = pptx_chart.legend
        legend.position, legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
        legend.font.size, legend.font.color.rgb = Pt(12), parse_colour(TEXT_COLOUR)
    category_axis, value_axis = pptx_chart.category_axis, pptx_chart.value_axis
    _scale_value_axis(value_axis, chart)
    value_axis.major_gridlines.format.line.color.rgb = parse_colour(GRID_COLOUR)
    if chart.is_horizontal and chart.has_value_labels:
        value_axis.visible = value_axis.has_major_gridlines = False
    category_axis.format.line.color.rgb = parse_colour(GRID_COLOUR)
    value_axis.format.line.fill.background()
    value_axis.major_tick_mark = category_axis.major_tick_mark = XL_TICK_MARK.NONE
    if len(chart.categories) > 16:
        category_axis.tick_labels.font.size = Pt(9)
    if chart.category_title:
        category_axis.axis_title.text_frame.text = chart.category_title
        font = category_axis.axis_title.text_frame.paragraphs[0].runs[0].font
        font.size, font.bold = Pt(12), False
    if chart.is_horizontal:
        category_axis.reverse_order = True
        value_axis.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
    if chart.kind in _BAR_KINDS:
        plot.gap_width, plot.overlap = 60, 100 if chart.kind == "stack" else 0
    for pptx_series, series in zip(plot.series, chart.series, strict=True):
        _style_series(pptx_series, series, chart.kind)
        for index, colour in enumerate(series.colours if len(series.colours) > 1 else []):
            if chart.kind == "dots":
                _style_marker(pptx_series.points[index].marker, colour, 8)
                pptx_series.points[index].format.line.fill.background()
            set_fill(pptx_series.points[index].format, colour)
        if chart.has_value_labels:
            _add_value_labels(pptx_series.data_labels, chart, series)
        if series.intervals:
            _add_intervals(pptx_series, series)
