"""A small table of text that wraps to fit a phone, which `st.dataframe` does not."""

import re
from html import escape
from pathlib import Path

import pandas as pd
import streamlit as st

_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text('utf-8')}</style>"
_TRAILING_INTERVAL = re.compile(r"(?:(?<=% )\(|(?<=%)（).*[)）]$")


def _render_cell(header: str, value: object) -> str:
    content = _TRAILING_INTERVAL.sub(r"<small>\g<0></small>", escape(str(value)))
    return f'<td data-label="{escape(header)}">{content}</td>'


def show_summary_table(table: pd.DataFrame) -> None:
    """Show the cells of `table` as literal text. Its first column holds the row headers."""
    headers = [*map(str, table.columns)]
    head = "".join(f'<th scope="col">{escape(header)}</th>' for header in headers)
    body = "".join(
        f'<tr><th scope="row">{escape(title)}</th>'
        f"{''.join(map(_render_cell, headers[1:], values, strict=True))}</tr>"
        for title, *values in table.itertuples(index=False)
    )
    content = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    st.html(f'<div class="summary-table">{content}{_STYLE}</div>')
