"""Token-by-token heatmaps."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ssm_core.charts.theme import DIVERGING_SCALE, SEQUENTIAL_SCALE, escape_plotly_text, make_figure
from ssm_core.locales.translator import Translator
from ssm_core.matcher.protocol import Heatmap
from ssm_core.text.alignment import split_graphemes

_SIDES = "first", "second"
_MIN_EXPONENT = -4  # the log scale's lower limit, as a power of ten
_MAX_LABELS = 50  # per axis; above it, each label covers a span of tokens
_MAX_LENGTH = 32  # characters per label
_MIN_COLUMN_WIDTH = 17  # pixels; the labels of narrower columns overlap
_VALUE_COLUMN_WIDTH = 34  # pixels; fits a printed value


def _build_ticks(tokens: list[str], separator: str) -> tuple[list[float], list[list[str]]]:
    """Return the tick positions for an axis of `tokens`, and each label's grapheme clusters."""
    step = math.ceil(len(tokens) / _MAX_LABELS)
    # Plotly's hover text uses the label of a tick that is exactly on a cell, so offset a span's.
    offset = 0.25 if step > 1 else 0
    positions, labels = [], []
    for start in range(0, len(tokens), step):
        span = tokens[start : start + step]
        label = split_graphemes(separator.join(span))
        positions.append(start + (len(span) - 1) / 2 + offset)
        labels.append(label if len(label) <= _MAX_LENGTH else [*label[: _MAX_LENGTH - 1], "…"])
    return positions, labels


def _build_axis(title: str, positions: list[float], labels: list[str]) -> dict[str, object]:
    ticks = {"tickvals": positions, "ticktext": labels, "tickfont": {"size": 14}, "ticks": ""}
    return {"type": "category", "showgrid": False, "title": {"text": title, "standoff": 14}} | ticks


def _number_tokens(tokens: list[str]) -> list[str]:
    """Append its position to each of `tokens`, because Plotly merges repeated categories."""
    return [f"{escape_plotly_text(token)} ({number})" for number, token in enumerate(tokens, 1)]


def _join_label(graphemes: list[str]) -> str:
    return escape_plotly_text("".join(graphemes))


def _estimate_width(labels: list[list[str]]) -> int:
    """Estimate the width in pixels of the widest of `labels`."""
    return max(sum(8 if char.isascii() else 14 for char in label) for label in labels)


def _build_colour_options(
    heatmap: Heatmap, log_scale: bool, hide_diagonal: bool, translate: Translator
) -> dict[str, Any]:
    weights = heatmap.weights.astype(np.float32)
    if hide_diagonal and heatmap.sides[0] == heatmap.sides[1]:
        np.fill_diagonal(weights, np.nan)
    colour_bar: dict[str, object] = {"thickness": 12, "outlinewidth": 0}
    scale: dict[str, Any] = {"z": weights, "colorscale": SEQUENTIAL_SCALE, "zmin": 0}
    value_format = translate("heatmap.weight", value="%{z:.3f}")
    if heatmap.kind == "similarity":
        scale |= {"colorscale": DIVERGING_SCALE, "zmin": -1, "zmax": 1}
        value_format = translate("heatmap.cosine", value="%{z:.3f}")
    elif log_scale:
        powers = range(_MIN_EXPONENT, 1)
        scale |= {
            "z": np.log10(weights.clip(10.0**_MIN_EXPONENT)),
            "zmin": _MIN_EXPONENT,
            "zmax": 0,
        }
        scale["customdata"] = weights
        value_format = translate("heatmap.weight", value="%{customdata:.4f}")
        colour_bar |= {
            "tickvals": list(powers),
            "ticktext": [f"{10.0**power:g}" for power in powers],
        }
    else:
        scale["zmax"] = float(np.nan_to_num(weights).max()) or 1
    return scale | {
        "colorbar": colour_bar,
        "hovertemplate": f"%{{y}} → %{{x}}<br>{value_format}<extra></extra>",
    }


def can_print_values(heatmap: Heatmap) -> bool:
    """Return whether each cell of `heatmap` has its own row and column of full size."""
    return max(heatmap.weights.shape) <= _MAX_LABELS


def _build_value_options(colour_options: dict[str, Any]) -> dict[str, Any]:
    """Print each cell's value, on a paler fill and in place of the colour bar."""
    values = colour_options.get("customdata", colour_options["z"])
    text = [["" if np.isnan(value) else f"{value:z.2f}" for value in row] for row in values]
    style = {"textfont": {"size": 11}, "opacity": 0.6, "showscale": False}
    return {"text": text, "texttemplate": "%{text}"} | style


def compute_minimum_width(chart: go.Figure) -> int:
    """Return the width in pixels below which the column labels of the heatmap `chart` overlap."""
    layout = chart.layout
    column_width = _VALUE_COLUMN_WIDTH if chart.data[0].texttemplate else _MIN_COLUMN_WIDTH
    return layout.margin.l + layout.margin.r + column_width * len(layout.xaxis.ticktext)


def plot_token_heatmap(
    heatmap: Heatmap,
    log_scale: bool = False,
    hide_diagonal: bool = False,
    print_values: bool = False,
    translate: Translator | None = None,
) -> go.Figure:
    """Plot `heatmap` at a size that fits its tokens. `hide_diagonal` affects self-attention.

    `print_values` is ignored unless `can_print_values(heatmap)`. `translate` defaults to English.
    """
    translate = translate or Translator("en")
    is_english = heatmap.unit == "en"
    separator = " " if is_english else ""
    row_positions, rows = _build_ticks(heatmap.rows, separator)
    column_positions, columns = _build_ticks(heatmap.columns, separator)
    x_labels, max_width = [*map(_join_label, columns)], _estimate_width(columns)
    spare_height = 0
    if (max_width + 12) * len(columns) <= 640:  # the column labels fit side by side
        cell_width, angle, x_label_height = max(max_width + 12, _VALUE_COLUMN_WIDTH), None, 16
        spare_height = max_width - 14  # on a narrow screen, Plotly rotates them
    elif is_english:
        cell_width, angle, x_label_height = 24, -90, max_width
    else:  # Chinese labels are set vertically
        cell_width, angle, x_label_height = 24, 0, 18 * max(map(len, columns))
        x_labels = ["<br>".join(map(escape_plotly_text, label)) for label in columns]
    gap = 1 if can_print_values(heatmap) else 0
    options = _build_colour_options(heatmap, log_scale, hide_diagonal, translate)
    if print_values and can_print_values(heatmap):
        options |= _build_value_options(options)
        cell_width = max(cell_width, _VALUE_COLUMN_WIDTH)
    cells = go.Heatmap(
        **options,
        x=_number_tokens(heatmap.columns),
        y=_number_tokens(heatmap.rows),
        hoverongaps=False,
        xgap=gap,
        ygap=gap,
    )
    y_title, x_title = (translate(f"heatmap.{_SIDES[side]}") for side in heatmap.sides)
    x_axis = _build_axis(x_title, column_positions, x_labels)
    y_axis = _build_axis(y_title, row_positions, [*map(_join_label, rows)])
    return make_figure(
        cells,
        height=60
        + x_label_height
        + spare_height
        + max(120, (22 if len(rows) <= 16 else 18) * len(rows)),
        width=150 + _estimate_width(rows) + max(120, cell_width * len(columns)),
        margin={"l": 48 + _estimate_width(rows), "t": 46 + x_label_height, "r": 84},
        xaxis=x_axis | {"side": "top", "tickangle": angle, "autotickangles": [0, -90]},
        yaxis=y_axis | {"autorange": "reversed"},
    )
