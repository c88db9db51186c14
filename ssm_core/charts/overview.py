"""Accuracy against speed."""

from collections.abc import Sequence
from math import log10
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from ssm_core.analysis.headlines import ModelSummary
from ssm_core.charts.theme import GREY, escape_plotly_text, get_model_colour, make_figure
from ssm_core.locales.translator import Translator
from ssm_core.matcher.registry import get_model_title

_PLOT_SIZE = 284, 400  # the plot area on a phone in pixels, used for label layout
_CHARACTER_WIDTH, _LINE_HEIGHT, _CLEARANCE = 7, 16, 9  # pixels
_DIRECTIONS = (-1, 0), (1, 0), (0, 1), (0, -1), (-1, 1), (1, 1), (-1, -1), (1, -1)
_SYMBOLS = {"ours": "circle", "pretrained": "square", "published": "circle-open"}


class _Box(NamedTuple):
    """A rectangle, given by its centre and size in pixels."""

    x: float
    y: float
    width: float
    height: float

    def compute_overlap(self, other: _Box) -> float:
        def intersect_lengths(gap: float, first: float, second: float) -> float:
            return max(min((first + second) / 2 - abs(gap), first, second), 0)

        width = intersect_lengths(self.x - other.x, self.width, other.width)
        return width * intersect_lengths(self.y - other.y, self.height, other.height)


def _estimate_label_size(label: str) -> tuple[float, float]:
    return _CHARACTER_WIDTH * sum(1 if char.isascii() else 2 for char in label), _LINE_HEIGHT


def _position_labels(markers: list[_Box], labels: list[str]) -> list[str]:
    """Return the `textposition` of each of `labels` that hides the least of the others."""
    plot, occupied = _Box(_PLOT_SIZE[0] / 2, _PLOT_SIZE[1] / 2, *_PLOT_SIZE), list(markers)

    def compute_hidden_area(box: _Box) -> int:
        outside = box.width * box.height - box.compute_overlap(plot)
        return round(outside + sum(map(box.compute_overlap, occupied)))

    positions = []
    for marker, size in zip(markers, map(_estimate_label_size, labels), strict=True):
        offsets = [length / 2 + _CLEARANCE for length in size]
        boxes = {
            (x, y): _Box(marker.x + x * offsets[0], marker.y + y * offsets[1], *size)
            for x, y in _DIRECTIONS
        }
        (x, y), box = min(boxes.items(), key=lambda option: compute_hidden_area(option[1]))
        occupied.append(box)
        positions.append(f"{('middle', 'top', 'bottom')[y]} {('center', 'right', 'left')[x]}")
    return positions


def _format_label(model: ModelSummary, translate: Translator) -> str:
    title = get_model_title(model.name, translate.language)
    if model.origin == "published":
        return translate("overview_models.published", model=title)
    return title


def plot_accuracy_against_speed(models: Sequence[ModelSummary], translate: Translator) -> go.Figure:
    """Plot those of `models` that have a speed, at least one. A published accuracy is hollow."""
    models = [model for model in models if model.pairs_per_second]
    speeds = [model.pairs_per_second or 0 for model in models]
    accuracies = [model.test_accuracy for model in models]
    x_range = log10(min(speeds)) - 0.25, log10(max(speeds)) + 0.45
    y_range = min(accuracies) - 0.012, max(accuracies) + 0.012
    x_pixels = np.interp(np.log10(speeds), x_range, (0, _PLOT_SIZE[0]))
    y_pixels = np.interp(accuracies, y_range, (0, _PLOT_SIZE[1]))
    markers = [_Box(x, y, 14, 14) for x, y in zip(x_pixels, y_pixels, strict=True)]
    labels = [_format_label(model, translate) for model in models]
    colours = [get_model_colour(model.name) if model.origin == "ours" else GREY for model in models]
    points = go.Scatter(
        x=speeds,
        y=accuracies,
        mode="markers+text",
        marker={
            "symbol": [_SYMBOLS[model.origin] for model in models],
            "size": 12,
            "color": colours,
        },
        marker_line_width=[2 if model.origin == "published" else 0 for model in models],
        text=[*map(escape_plotly_text, labels)],
        textposition=_position_labels(markers, labels),
        textfont={"size": 12},
        cliponaxis=False,
        hovertemplate="%{text}<br>%{y:.1%}<br>%{x:,.0f}<extra></extra>",
    )
    return make_figure(
        points,
        height=_PLOT_SIZE[1] + 90,
        margin={"l": 64, "t": 30, "b": 60},
        x=translate("overview_models.speed_axis"),
        y=translate("overview_models.accuracy_axis"),
        xaxis={"type": "log", "range": x_range, "dtick": 1, "tickformat": ",d"},
        yaxis={"range": y_range, "tickformat": ".0%"},
    )
