"""The headline figures."""

from html import escape
from pathlib import Path

import streamlit as st

from ssm_core import InputError
from ssm_core.evaluation.results import RecordedResults
from ssm_core.locales.translator import Translator
from ssm_core.storage.benchmarks import BenchmarkResults, read_benchmark_results
from ssm_ui.cache.shared import cache_by_results
from ssm_ui.components.widgets import show_warning
from ssm_ui.overview.cards import build_cards

STYLESHEET = Path(__file__).with_name("overview.css")
_CARD = """<div class="card"><b>{}</b><div><span class="value">{}</span> <span>{}</span></div>
<small>{}</small></div>"""


def load_benchmark_results() -> BenchmarkResults:
    """Read the benchmark results. If the file is corrupt, show a warning and return empty ones."""
    try:
        return read_benchmark_results()
    except InputError as error:
        show_warning(error)
        return BenchmarkResults()


@cache_by_results
def show_headlines(results: RecordedResults, benchmarks: BenchmarkResults, locale: str) -> None:
    translate = Translator(locale)
    cards = build_cards(results, benchmarks, translate)
    body = "".join(_CARD.format(*map(escape, card)) for card in cards)
    with st.container(gap="xsmall"):
        st.html(f'<div class="headlines">{body}</div>')
        st.caption(translate("overview_cards.terms"))
