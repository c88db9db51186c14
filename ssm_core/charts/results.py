"""Charts that compare models."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from ssm_core.charts.theme import (
    GREY,
    MATCH_COLOUR,
    NO_MATCH_COLOUR,
    escape_plotly_text,
    get_model_colour,
    get_model_line_style,
    make_figure,
)
from ssm_core.evaluation.decision_rules import DecisionRule
from ssm_core.evaluation.metrics import LabelledScores, Metrics, drop_rejected_rows
from ssm_core.evaluation.published import PAPER_ACCURACY, PublishedResult
from ssm_core.locales.translator import Translator
from ssm_core.matcher.registry import get_model_title

_HISTOGRAM_BINS = 50
_ROW_HEIGHT = 40  # pixels, for a label above its marker
_CURVE_AXES = {
    "roc": ("results_charts.false_positive_rate", "results_charts.true_positive_rate"),
    "precision-recall": ("metric_names.recall", "metric_names.precision"),
    "calibration": ("results_charts.score", "results_charts.match_share"),
}


def _format_title(name: str, translate: Translator) -> str:
    return escape_plotly_text(get_model_title(name, translate.language))


def plot_accuracy(
    measured: Mapping[str, Metrics],
    translate: Translator,
    published: Sequence[PublishedResult] | None = None,
) -> go.Figure:
    """Plot the accuracies in `measured` with intervals, and `published` ones as hollow diamonds.

    With `published`, `measured` must hold the metrics at 0.5, and the legend says so.
    """
    legend_key = "measured" if published is None else "measured_uncalibrated"
    titles = {name: _format_title(name, translate) for name in measured}
    ours = {titles[name]: metrics.accuracy for name, metrics in measured.items()}
    lows, highs = np.array([metrics.intervals["accuracy"] for metrics in measured.values()]).T
    values = np.array(list(ours.values()))
    common = {"mode": "markers", "hovertemplate": "%{y}: %{x:.2%}<extra></extra>"}
    traces = [
        go.Scatter(
            x=values.tolist(),
            y=list(ours),
            name=translate(f"results_charts.{legend_key}"),
            marker={"size": 11, "color": [get_model_colour(name) for name in measured]},
            error_x={
                "array": highs - values,
                "arrayminus": values - lows,
                "color": GREY,
                "width": 0,
            },
            **common,
        )
    ]
    theirs = {}
    if published is not None:
        theirs = {titles[n]: PAPER_ACCURACY[n] / 100 for n in measured if n in PAPER_ACCURACY}
        for row in published:
            title = translate.get_term("published_titles", row.title, row.title)
            if title not in theirs:
                theirs[translate("results_charts.published_row", model=title)] = row.accuracy / 100
        traces.append(
            go.Scatter(
                x=list(theirs.values()),
                y=list(theirs),
                name=translate("results_charts.published"),
                marker={"size": 10, "symbol": "diamond-open", "color": GREY, "line": {"width": 2}},
                **common,
            )
        )
    rows, points = theirs | ours, np.array([*lows, *highs, *theirs.values()])
    padding = 0.05 * np.ptp(points)
    return make_figure(
        *traces,
        height=120 + _ROW_HEIGHT * len(rows),
        margin={"l": 5, "r": 20, "t": 60, "b": 60},
        x=translate("metric_names.accuracy"),
        showlegend=True,
        legend={"y": 1},
        xaxis={
            "tickformat": ".3~%",
            "range": [points.min() - padding, points.max() + padding],
            "anchor": "free",  # or else Plotly hides the ticks below the model titles
        },
        yaxis={
            "categoryorder": "array",
            "categoryarray": sorted(rows, key=rows.__getitem__),
            "range": [-0.5, len(rows) - 0.1],
            "ticklabelposition": "inside top",  # leaves the whole width to the markers
            "ticklabelshift": -5,
            "automargin": False,
        },
    )


def plot_curves(
    kind: str, models: Mapping[str, LabelledScores], translate: Translator
) -> go.Figure:
    """Plot a curve for each of `models`. `kind` is `roc`, `precision-recall` or `calibration`."""
    from ssm_core.evaluation import curves  # imports scikit-learn, which takes about a second

    compute_curve = {
        "roc": curves.compute_roc_curve,
        "precision-recall": curves.compute_precision_recall_curve,
        "calibration": curves.compute_calibration_curve,
    }[kind]
    x, y = map(translate, _CURVE_AXES[kind])
    x_axis = {"tickformat": ".0%", "range": [-0.02, 1.02], "dtick": 0.25}
    chart = make_figure(x=x, y=y, xaxis=x_axis, yaxis_tickformat=".0%", showlegend=True)
    for name, labelled in models.items():
        if kind == "calibration" and not labelled.has_probabilities:
            continue
        x_values, y_values = compute_curve(labelled.scores, labelled.labels)
        mode = "lines+markers" if kind == "calibration" else "lines"
        title, line = _format_title(name, translate), get_model_line_style(name)
        chart.add_scatter(x=x_values, y=y_values, mode=mode, name=title, line=line)
    if kind != "precision-recall":
        chart.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": GREY, "dash": "dot"})
    return chart


def plot_score_distribution(
    labelled: LabelledScores, rule: DecisionRule, translate: Translator
) -> go.Figure:
    """Plot a histogram of the scores by label, with the threshold and review band of `rule`."""
    values, labels = drop_rejected_rows(labelled.sign * labelled.scores, labelled.labels)
    bounds = (0, 1) if labelled.has_probabilities else None
    edges = np.histogram_bin_edges(values, _HISTOGRAM_BINS, bounds)
    hover = translate("results_charts.bin", count="%{y:,}", score="%{x:.3g}")
    bars = [
        go.Bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=np.histogram(values[mask], edges)[0],
            name=translate(f"results_charts.{key}"),
            marker_color=colour,
            hovertemplate=f"{hover}<extra></extra>",
        )
        for key, mask, colour in (
            ("match", labels, MATCH_COLOUR),
            ("no_match", ~labels, NO_MATCH_COLOUR),
        )
    ]
    margin = {"l": 60, "t": 80, "b": 50}
    x, y = translate("results_charts.score"), translate("results_columns.pairs")
    chart = make_figure(*bars, height=300, x=x, y=y, barmode="stack", margin=margin)
    low, threshold, high = (labelled.sign * bound for bound in rule)
    if low != high:
        band = {"fillcolor": GREY, "opacity": 0.2, "line_width": 0, "layer": "below"}
        chart.add_vrect(
            low, high, name=translate("results_charts.review_band"), showlegend=True, **band
        )
    chart.add_vline(threshold, line={"color": GREY, "dash": "dot"})
    return chart
