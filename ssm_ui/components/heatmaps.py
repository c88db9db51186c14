"""A model's attention and similarity heatmaps, with their captions and options."""

import streamlit as st

from ssm_core.charts.heatmap import can_print_values, compute_minimum_width, plot_token_heatmap
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.protocol import Heatmap
from ssm_ui.components.language import get_model_title, get_translator, translate
from ssm_ui.components.widgets import escape_markdown, show_chart

# A heatmap shrinks to the screen until its labels touch, and then scrolls sideways.
# Plotly's automatic colour for a printed value assumes a white page.
_STYLE = """<style>
.st-key-{key}_scroll {{ overflow: auto hidden }}
.st-key-{key} {{ min-width: {width}px }}
.st-key-{key} .heatmap-label text {{ fill: currentColor !important }}
</style>"""
_TOOLBAR = {"displayModeBar": True, "modeBarButtons": [["zoom2d", "resetScale2d", "toImage"]]}


def _select_options(key: str, **defaults: bool) -> dict[str, bool]:
    """Show a toggle for each of `defaults` and for the options of every heatmap."""
    with st.container(horizontal=True):
        return {
            name: st.toggle(
                translate(f"heatmap.{name}"), default, key=f"{key}_{name}", persist_state="session"
            )
            for name, default in (defaults | {"print_values": False, "svg": False}).items()
        }


def _show_heatmap(heatmap: Heatmap, key: str, svg: bool, **options: bool) -> None:
    chart = plot_token_heatmap(heatmap, translate=get_translator(), **options)
    with st.container(key=f"{key}_scroll", width=chart.layout.width, gap="xxsmall"):
        if options["print_values"] and not can_print_values(heatmap):
            st.caption(translate("heatmap.too_many_values"))
        st.html(_STYLE.format(key=key, width=compute_minimum_width(chart)))
        show_chart(chart, key, "svg" if svg else "png", _TOOLBAR, height=chart.layout.height)


def show_cross_sentence_heatmap(explanation: Explanation, key: str) -> None:
    if heatmap := explanation.cross_sentence_heatmap:
        with st.container(gap="xxsmall"):
            st.caption(translate(f"heatmap.{heatmap.kind}"))
            _show_heatmap(heatmap, key, **_select_options(key))


def show_self_attention(explanations: list[Explanation], key: str) -> None:
    """Show the self-attention heatmaps of the first of `explanations` that has any."""
    for explanation in explanations:
        if heatmaps := [each for each in explanation.heatmaps if each.kind == "self-attention"]:
            break
    else:
        st.caption(translate("heatmap.no_self_attention"))
        return
    title = escape_markdown(get_model_title(explanation.model))
    st.caption(translate("heatmap.self-attention", model=title))
    options = _select_options(key, log_scale=True, hide_diagonal=False)
    for pair in zip(heatmaps[::2], heatmaps[1::2], strict=True):
        st.markdown(f"**{translate(f'heatmap.by_{pair[0].unit}')}**")
        with st.container(horizontal=True):  # a wide heatmap wraps
            for number, heatmap in enumerate(pair, 1):
                _show_heatmap(heatmap, f"{key}_{heatmap.unit}_{number}", **options)
