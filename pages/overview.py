"""The home page: what it does, how good it is, where it fails and what it costs."""

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.analysis.headlines import get_best_models
from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.language import get_language, translate
from ssm_ui.overview.figures import STYLESHEET, load_benchmark_results, show_headlines
from ssm_ui.overview.live import show_live_pair
from ssm_ui.overview.models import show_models
from ssm_ui.overview.strengths import show_strengths
from ssm_ui.shell import get_page, render_page

with render_page("overview"):
    st.html(STYLESHEET)
    st.subheader(translate("overview.purpose"), anchor=False)
    results, benchmarks = get_recorded_results(), load_benchmark_results()
    if best_models := get_best_models(results):
        show_headlines(results, benchmarks, get_language())
    st.header(translate("overview.try"), anchor=False)
    with st.container(key="live"):
        show_live_pair()
    if "zh" in best_models:
        show_models(results, benchmarks, best_models["zh"].entry.name)
    links = {
        "results": "overview.results_link",
        "papers": "papers.link",
        "your_data": "overview.measure_link" if is_read_only() else "overview.finetune_link",
    }
    with st.container(horizontal=True):
        for page, key in links.items():
            st.page_link(get_page(page), label=translate(key), icon=":material/arrow_forward:")
    if best_models:
        show_strengths(best_models)
