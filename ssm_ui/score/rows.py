"""A list row for a pair, with a button that copies the pair to the inputs."""

from html import escape

import streamlit as st

from ssm_ui.components.language import translate
from ssm_ui.components.pair_input import set_pair
from ssm_ui.components.sentences import render_differences

_ROW = """
<div class="pair-row" style="display: flex; flex-wrap: wrap; gap: 0.5rem 1rem; align-items: center;
     border-top: 1px solid #8a8f9833; padding-top: 0.75rem">
  <div style="width: 12rem"><b>{title}</b>
    <div style="font-size: 0.8rem; opacity: 0.75">{note}</div></div>
  <div style="flex: 1 1 14rem; min-width: 0"><div>{first}</div><div>{second}</div></div>
  {scores}
</div>
"""


def show_pair_row(
    key: str,
    pair: tuple[str, str],
    title: str,
    note: str = "",
    scores: str = "",
    sentences: tuple[str, str] | None = None,
) -> None:
    """Show `pair`. `scores` and `sentences` are HTML; `sentences` defaults to a diff of `pair`."""
    first, second = sentences or render_differences(*pair)
    cells = {"title": escape(title), "note": escape(note), "first": first, "second": second}
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.html(_ROW.format(**cells, scores=scores))
        st.button(translate("score_page.open"), key, on_click=set_pair, args=pair, size="small")
