"""Static tables that wrap their text to fit a phone."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import streamlit as st

MISSING = "–"
_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text('utf-8')}</style>"


def render_row(title: str, cells: Iterable[str]) -> str:
    """Render a table row from the text `title` and the HTML `cells`."""
    body = "".join(f"<td>{cell}</td>" for cell in cells)
    return f'<tr><th scope="row">{escape(title)}</th>{body}</tr>'


def render_group_row(title: str) -> str:
    return f'<tr class="group"><th colspan="99">{escape(title)}</th></tr>'


def render_comparison(published: str, measured: str) -> str:
    """Render two texts side by side, or one above the other on a phone."""
    return (
        f'<span class="comparison"><span class="published">{escape(published)}</span>'
        f'<span class="measured">{escape(measured)}</span></span>'
    )


def show_table(headers: Sequence[str], rows: Iterable[str], is_numeric: bool = True) -> None:
    """Show a table from the HTML of its `headers` and `rows`."""
    head = "".join(f'<th scope="col">{header}</th>' for header in headers)
    st.html(
        f'{_STYLE}<table class="html-table {"numeric" if is_numeric else "text"}">'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    )
