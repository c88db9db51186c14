"""Charts of training runs, and of the losses themselves."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ssm_core.charts.theme import (
    BROWN,
    GREEN,
    GREY,
    LOSS_COLOURS,
    MAGENTA,
    OLIVE,
    PINK,
    TEAL,
    VIOLET,
    escape_plotly_text,
    get_model_line_style,
    make_figure,
)
from ssm_core.locales.names import LOSS_NAMES, get_builtin_title
from ssm_core.locales.translator import Translator
from ssm_core.matcher.registry import get_model_title
from ssm_core.models.config import LossConfig
from ssm_core.models.loss_curves import compute_loss_curves
from ssm_core.storage.history import History

_RUN_COLOURS = (VIOLET, GREEN, MAGENTA, OLIVE, TEAL, BROWN, PINK, GREY)  # none is a verdict's
_PLOT_HEIGHT, _LEGEND_ROW_HEIGHT = 330, 22


def _assign_line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Give each run a distinct line. A built-in model keeps its colour unless it is in use."""
    styles: dict[str, dict[str, Any]] = {}
    for name in sorted(names, key=lambda name: get_builtin_title(name) is None):
        style, used = get_model_line_style(name), {each["color"] for each in styles.values()}
        if style["color"] in used or get_builtin_title(name) is None:
            used_lines = {(each["dash"], each["color"]) for each in styles.values()}
            lines = sorted(
                product(("solid", "dash", "dot", "dashdot"), _RUN_COLOURS),
                key=lambda line: (line in used_lines, line[1] in used),
            )
            style["dash"], style["color"] = lines[0]
        styles[name] = style
    return styles


def _build_layout(legend_length: int) -> dict[str, Any]:
    """Stack the legend's entries under the axis, so that they never shrink the plot."""
    legend_height = _LEGEND_ROW_HEIGHT * legend_length
    return {
        "showlegend": True,
        "legend": {
            "orientation": "v",
            "yanchor": "top",
            "y": -0.28,
            "maxheight": legend_height + 30,
        },
        "height": _PLOT_HEIGHT + legend_height,
        "margin": {"l": 75, "t": 30, "b": 75 + legend_height},
    }


def _build_history_trace(history: History, metric: str, by_time: bool) -> dict[str, Any]:
    points = history.losses if metric == "loss" else history.epochs
    best_mask = [history.epochs and point.epoch == history.best_epoch.epoch for point in points]
    return {
        "x": [point.seconds / 60 if by_time else point.epoch for point in points],
        "y": [getattr(point, metric) for point in points],
        "mode": "lines+markers",
        "marker": {
            "symbol": ["star" if is_best else "circle" for is_best in best_mask],
            "size": [15 if is_best else 0 if metric == "loss" else 6 for is_best in best_mask],
            "opacity": 1,
            "line": {"width": 0},
        },
    }


def plot_history(
    runs: Mapping[str, History], metric: str, translate: Translator, by_time: bool = False
) -> go.Figure:
    """Plot `metric`, a key of `history_metrics`, for `runs`, with a star at each best epoch."""
    styles = _assign_line_styles(runs)
    return make_figure(
        *(
            _build_history_trace(history, metric, by_time)
            | {
                "name": escape_plotly_text(get_model_title(name, translate.language)),
                "line": styles[name],
            }
            for name, history in runs.items()
        ),
        x=translate("training_charts.minutes" if by_time else "training_charts.epoch"),
        y=translate(f"history_metrics.{metric}"),
        yaxis_tickformat=".1~%" if metric == "dev_accuracy" else None,
        **_build_layout(len(runs)),
    )


def plot_losses(
    config: LossConfig, label: int, translate: Translator
) -> tuple[go.Figure, go.Figure]:
    """Plot each loss under `config` for `label`, and its gradient, against the prediction."""
    predictions = np.linspace(0.02, 0.98, 193)
    layout = _build_layout(len(LOSS_NAMES))
    layout["x"] = translate("training_charts.probability")
    values = make_figure(y=translate("training_charts.loss"), **layout)
    gradients = make_figure(y=translate("training_charts.gradient"), **layout)
    for name in LOSS_NAMES:
        losses, slopes = compute_loss_curves(replace(config, name=name), predictions, label)
        dash = "dash" if name in ("im", "ic") else "solid"  # these cover `m` and `c` in part
        line = {"color": LOSS_COLOURS[name], "dash": dash}
        style = {"name": translate(f"loss_titles.{name}"), "line": line}
        values.add_scatter(x=predictions.tolist(), y=losses.tolist(), **style)
        gradients.add_scatter(x=predictions.tolist(), y=slopes.tolist(), **style)
    return values, gradients
