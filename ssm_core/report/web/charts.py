"""A report's charts as Plotly figures."""

import math
import re
from typing import Any

import plotly.graph_objects as go

from ssm_core.charts.theme import SLATE, escape_plotly_text, make_figure
from ssm_core.report.content import (
    MIN_LABELLED_SHARE,
    Chart,
    Series,
    escape_control_characters,
    format_cell,
)

_TICK_FORMATS = {"percent": ".1~%", "count": ",~r", "score": ".2f"}
_LINE_WIDTH, _NARROW_LINE_WIDTH = 40, 17  # of a category label, in Latin characters
_MAX_COLUMN_COUNT = 2  # categories; more are drawn as rows, whose labels fit on a phone
_WORD = re.compile(r"[!-~]{1,17} *|.[，）” ]*", re.S)


def _escape_text(text: str) -> str:
    return escape_plotly_text(escape_control_characters(text))


def _wrap_label(label: str, max_width: int) -> list[str]:
    lines = [""]
    for word in _WORD.findall(label):
        if sum(2 - char.isascii() for char in lines[-1] + word.rstrip()) > max_width:
            lines.append("")
        lines[-1] += word
    return [_escape_text(line.strip()) for line in lines if line]


def _has_rows(chart: Chart) -> bool:
    if chart.kind == "columns":
        return len(chart.categories) > _MAX_COLUMN_COUNT
    return chart.kind != "lines"


def _build_trace(chart: Chart, series: Series) -> go.Bar | go.Scatter:
    is_horizontal = _has_rows(chart)
    category_axis, value_axis = ("y", "x") if is_horizontal else ("x", "y")
    colours = series.colours[0] if len(series.colours) == 1 else list(series.colours)
    labels = [format_cell(value, chart.style) for value in series.values]
    trace: dict[str, Any] = {
        category_axis: list(range(len(chart.categories))),  # Plotly would merge equal labels
        value_axis: list(series.values),
        "name": _escape_text(series.name),
        "marker": {"color": colours},
        "hovertext": [
            f"{_escape_text(name)}<br>{_escape_text(series.name)}: {label}"
            for name, label in zip(chart.categories, labels, strict=True)
        ],
        "hoverinfo": "text",
    }
    if series.intervals:
        estimates = list(zip(series.values, series.intervals, strict=True))
        trace[f"error_{value_axis}"] = {
            "array": [high - value for value, (_, high) in estimates],
            "arrayminus": [value - low for value, (low, _) in estimates],
            "color": SLATE,
            "thickness": 1.5,
        }
    if chart.kind == "lines":
        return go.Scatter(trace, mode="lines+markers", line={"color": colours, "dash": series.dash})
    if chart.kind == "dots":
        trace |= {"mode": "markers+text", "text": labels, "textposition": "top center"}
        return go.Scatter(trace, marker_size=13, cliponaxis=False)
    if series.is_published:
        hatching = {"shape": "/", "fgcolor": colours, "bgcolor": "white"}
        trace["marker"] |= {"pattern": hatching, "line": {"color": colours, "width": 1.5}}
    if chart.kind == "stack":
        trace["text"] = [f"{v:.0%}" if v >= MIN_LABELLED_SHARE else "" for v in series.values]
        trace |= {"textposition": "inside", "textfont": {"color": "white"}, "textangle": 0}
        trace["insidetextanchor"] = "middle"
    elif not series.intervals:
        trace |= {"text": labels, "textposition": "outside", "cliponaxis": False}
    return go.Bar(trace, orientation="h" if is_horizontal else "v")


def draw_chart(chart: Chart, is_narrow: bool = False) -> go.Figure:
    """Draw `chart` for a desktop, or with `is_narrow` for a phone."""
    count, is_horizontal = len(chart.categories), _has_rows(chart)
    max_width = _NARROW_LINE_WIDTH if is_narrow else _LINE_WIDTH
    labels = [_wrap_label(name, max_width) for name in chart.categories]
    step = math.ceil(count / 8) if chart.kind == "lines" else 1
    category_axis: dict[str, Any] = {
        "tickvals": list(range(count))[::step],
        "ticktext": [*map("<br>".join, labels)][::step],
        "range": [count - 0.5, -0.7] if is_horizontal else [-0.5, count - 0.5],
        "showgrid": False,
        "ticklabelstandoff": 6,
        "title": {"text": _escape_text(chart.category_title)},
    }
    value_axis = {"tickformat": _TICK_FORMATS[chart.style], "nticks": 4 if is_narrow else 7}
    has_legend = chart.kind == "lines"  # the page has the legend of bars, where it can wrap
    legend_height = 22 * (len(chart.series) if is_narrow else 1) if has_legend else 0
    bar_count = 1 if chart.kind == "stack" else len(chart.series)
    row_height = max(22 + 15 * bar_count, 8 + 17 * max(map(len, labels)))
    return make_figure(
        *(_build_trace(chart, series) for series in chart.series),
        height=legend_height + (60 + count * row_height if is_horizontal else 280),
        xaxis=value_axis | {"tickangle": 0} if is_horizontal else category_axis,
        yaxis=category_axis if is_horizontal else value_axis,
        font={"size": 12 if is_narrow else 14},
        showlegend=has_legend,
        margin={"r": 20 if chart.kind == "stack" else 50, "t": 16 + legend_height},
        barmode="stack" if chart.kind == "stack" else "group",
        bargap=0.3,
        dragmode=False,  # on a phone, a drag must scroll the page
    )
