"""The theme of every chart. The base colours are Okabe and Ito's, for colour-blind readers."""

import html
import zlib
from typing import Any

import plotly.graph_objects as go

from ssm_core.locales.names import get_family, split_seed_suffix

BLUE, SKY, GREEN, ORANGE = "#0072B2", "#56B4E9", "#009E73", "#E69F00"
VERMILION, PINK, OLIVE, GREY = "#D55E00", "#CC79A7", "#999933", "#8A8F98"
SLATE = "#44505C"  # for measurements that belong to no one model
VIOLET, MAGENTA, TEAL, BROWN = "#8465D8", "#C93C8E", "#44AA99", "#94775F"
# Blue, vermilion and amber are reserved for verdicts: no model has one of these hues.
MATCH_COLOUR, NO_MATCH_COLOUR, UNSURE_COLOUR = BLUE, VERMILION, "#B88600"
LOSS_COLOURS = {"m": BROWN, "im": TEAL, "c": OLIVE, "ic": PINK, "o": MAGENTA}
# Transparent at the low end, so that they suit a light page and a dark one.
SEQUENTIAL_SCALE = [[0, "rgba(0,114,178,0.04)"], [1, "rgba(0,114,178,1)"]]
DIVERGING_SCALE = [
    [0, "rgba(213,94,0,1)"],
    [0.5, "rgba(138,143,152,0.06)"],
    [1, "rgba(0,114,178,1)"],
]
FONT_FAMILY = (
    "system-ui, 'Segoe UI', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', "
    "'Noto Sans SC', sans-serif"
)
_FAMILY_COLOURS = {
    "align": VIOLET,
    "mgfsn": GREEN,
    "dff-robust": "#A8467A",
    "mgfsn-robust": "#4B7F1F",
}
_BASELINES = {"cbow", "cnn", "bilstm", "wmd", "word", "ngram", "edit", "tfidf"}


def get_model_colour(name: str) -> str:
    family, qualifiers = get_family(name), split_seed_suffix(name)[0].split("-")[1:]
    if family == "dff" and qualifiers and qualifiers[0] in LOSS_COLOURS:
        return LOSS_COLOURS[qualifiers[0]]
    if family in _BASELINES:
        return GREY
    fallback = ("#882255", TEAL, "#A98BD0")[zlib.crc32(name.encode()) % 3]
    return _FAMILY_COLOURS.get(family, fallback)


def get_model_line_style(name: str) -> dict[str, Any]:
    """Return the line style of `name`: colour by family or loss, and dash pattern by unit."""
    recipe, seed = split_seed_suffix(name)
    dashes = {"word": "dash", "en": "dot"} | ({"char": "dashdot"} if "mgfsn" in recipe else {})
    dash = dashes.get(recipe.split("-")[-1], "solid")
    return {"color": get_model_colour(name), "dash": dash, "width": 2.5 if seed == 1 else 1}


def escape_plotly_text(text: str) -> str:
    """Escape `text` for Plotly, which parses tags and does not decode `&quot;`."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def _merge_layouts(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Merge `overrides` into `base` recursively, in half the time of `update_layout`."""
    return base | {
        key: _merge_layouts(base.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in overrides.items()
    }


def make_figure(
    *traces: Any, height: int = 380, x: str = "", y: str = "", **layout: Any
) -> go.Figure:
    """Make a themed figure of `traces`, with the axis titles `x` and `y`.

    Automatic margins make the browser render twice, so pass a sufficient `margin` in `layout`.
    """
    axis = {"automargin": True, "gridcolor": "rgba(138,143,152,0.2)", "zeroline": False}
    base = {
        "template": "none",
        "height": height,
        "dragmode": False,  # a swipe scrolls the page instead of zooming
        "font": {"family": FONT_FAMILY, "size": 14},
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        "colorway": [BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, OLIVE],
        "xaxis": axis | {"title": {"text": x}},
        "yaxis": axis | {"title": {"text": y}},
    }
    return go.Figure(traces, _merge_layouts(base, layout))
