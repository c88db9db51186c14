"""The tab that searches an uploaded FAQ."""

from functools import partial

import streamlit as st

from ssm_core.analysis.search import FaqIndex, SearchResult
from ssm_core.data.faq import parse_faq
from ssm_ui.cache.session import get_session_result
from ssm_ui.components import retrieval_inputs as inputs
from ssm_ui.components.language import (
    localise,
    translate,
)
from ssm_ui.components.upload import (
    get_upload_version,
    get_uploaded_table,
    parse_upload,
    show_read_summary,
)
from ssm_ui.components.widgets import escape_markdown, show_input_errors

_KEY = "search"
_MAX_RESULTS = 5


@show_input_errors()
def show_search() -> None:
    st.caption(translate("search_tab.caption"))
    if (table := get_uploaded_table(_KEY, inputs.FAQ_PROMPT)) is None:
        return
    with st.container(horizontal=True):
        columns = inputs.select_faq_columns(table, _KEY)
        model, threshold, candidates, model_version = inputs.select_retrieval_settings(_KEY)
    if columns is None:
        inputs.show_column_prompt(table)
        return
    faq, summary = parse_upload(_KEY, repr(columns), partial(parse_faq, table, columns))
    show_read_summary(summary)
    version = get_upload_version(_KEY), repr(columns)
    with st.spinner(translate("search_tab.indexing")):
        index = get_session_result(
            f"{_KEY}_index",
            (version, model_version),
            lambda: FaqIndex(faq, model, threshold, candidates=candidates),
        )
    inputs.show_faq_warnings(index.warnings)
    _show_search_box(index)


@st.fragment
@show_input_errors()
def _show_search_box(index: FaqIndex) -> None:
    query = st.text_input(
        translate("search_tab.query"),
        key=f"{_KEY}_query",
        placeholder=translate("search_tab.placeholder", count=len(index.faq.entries)),
        icon=":material/search:",
        live=True,
        persist_state="session",
    )
    if not query.strip():
        return
    hits = index.search(query, _MAX_RESULTS)
    if not hits[0].match:
        st.info(translate("search_tab.no_match"))
    elif hits[0].close_call:
        st.info(translate("retrieval.ambiguous"))
    for hit in hits:
        _show_hit(hit)
    st.caption(escape_markdown(localise(index.threshold_summary)))


def _show_hit(hit: SearchResult) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            label = translate("common.match" if hit.match else "common.no_match")
            st.badge(f"{label} · {hit.score:.3f}", color="blue" if hit.match else "gray")
            st.text(hit.question)
        if hit.match and hit.phrasing != hit.question:
            st.text(translate("search_tab.phrasing", text=hit.phrasing))
        if hit.match and hit.answer:
            st.text(translate("search_tab.answer", text=hit.answer))
