"""Charts for error analysis."""

import plotly.graph_objects as go

from ssm_core.analysis.cases import Cases
from ssm_core.arrays import Interval
from ssm_core.charts.theme import BLUE, GREY, VERMILION, escape_plotly_text, make_figure
from ssm_core.locales.translator import Translator

MAX_POINTS = 3_000
_MAX_HOVER_LENGTH = 70


def _format_hover_text(text: str) -> str:
    ellipsis = "…" if len(text) > _MAX_HOVER_LENGTH else ""
    return escape_plotly_text(text[:_MAX_HOVER_LENGTH]) + ellipsis


def plot_score_against_overlap(
    cases: Cases, translate: Translator, score: Interval | None, overlap: Interval | None
) -> go.Figure:
    """Plot a sample of `cases`, with a rectangle around the ranges `score` and `overlap`."""
    scored = cases.table[cases.table["score"].notna()]
    sample = scored.sample(min(len(scored), MAX_POINTS), random_state=0)
    labelled, traces = cases.labelled_scores, []
    score_format = "g" if labelled.column else ".1%"
    hover = translate("error_chart.hover", score=f"%{{y:{score_format}}}", overlap="%{x:.0%}")
    outcomes = sample["outcome"]
    for key, rows, colour, symbol in (
        ("error_chart.correct", sample[~sample["wrong"]], GREY, "circle"),
        ("pair_outcomes.false_match", sample[outcomes == "false_match"], VERMILION, "x"),
        ("pair_outcomes.missed_match", sample[outcomes == "missed_match"], BLUE, "diamond"),
    ):
        sentences = zip(rows["sentence1"], rows["sentence2"], strict=True)
        opacity = 0.35 if colour == GREY else 0.7
        traces.append(
            go.Scatter(
                x=rows["overlap"],
                y=rows["score"],
                name=translate(key),
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 6, "opacity": opacity},
                text=["<br>".join(map(_format_hover_text, pair)) for pair in sentences],
                hovertemplate=f"%{{text}}<br>{hover}<extra></extra>",
            )
        )
    x, y = translate("pair_features.overlap"), translate("pair_features.score")
    chart = make_figure(*traces, height=300, x=x, y=y, dragmode="select")
    axis = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    chart.update_layout(selectdirection="d", xaxis=axis, yaxis={} if labelled.column else axis)
    for threshold in [labelled.threshold] if labelled.column else scored["threshold"].unique():
        line = {"color": GREY, "dash": "dot", "width": 1}
        text = translate("columns.threshold")
        chart.add_hline(threshold, line=line, annotation_text=text, annotation_position="top left")
    if score or overlap:
        (x0, x1), (y0, y1) = overlap or (0, 1), score or cases.score_range
        chart.add_shape(type="rect", x0=x0, x1=x1, y0=y0, y1=y1, line={"color": BLUE, "width": 1.5})
    return chart
