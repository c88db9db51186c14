"""Selectors for an uploaded FAQ and the queries to evaluate it with."""

from collections.abc import Hashable
from functools import partial

import pandas as pd
import streamlit as st

from ssm_core.data.faq import (
    Faq,
    FaqQuery,
    merge_categories,
    parse_faq,
    parse_queries,
    parse_query_table,
)
from ssm_core.data.faq_columns import QueryColumns, find_query_columns, has_query_columns
from ssm_core.data.summary import ReadSummary
from ssm_ui.components import retrieval_inputs as inputs
from ssm_ui.components.language import (
    translate,
)
from ssm_ui.components.upload import (
    get_upload_version,
    get_uploaded_table,
    parse_upload,
    show_read_summary,
)

FAQ_UPLOAD_KEY, _QUERIES_KEY = "judge", "judge_queries"
_HELD_OUT, _SECOND_FILE, _ONLY_QUERIES = _QUERY_SOURCES = "held_out", "second_file", "only_queries"


def select_faq_and_queries(
    table: pd.DataFrame,
) -> tuple[Faq, list[FaqQuery] | None, Hashable] | None:
    """Return the FAQ in `table`, its queries (None: hold out phrasings) and their version."""
    version = get_upload_version(FAQ_UPLOAD_KEY)
    source = st.radio(
        translate("retrieval_inputs.query_source"),
        _QUERY_SOURCES,
        _QUERY_SOURCES.index(_ONLY_QUERIES if has_query_columns(table) else _HELD_OUT),
        format_func=lambda name: translate(f"query_sources.{name}"),
        key=f"{FAQ_UPLOAD_KEY}_{version}_kind",
        horizontal=True,
        persist_state="session",
    )
    if source == _ONLY_QUERIES:
        if not (columns := _select_query_columns(table, FAQ_UPLOAD_KEY)):
            return None
        parse = partial(parse_query_table, table, columns)
        (faq, queries), summary = parse_upload(FAQ_UPLOAD_KEY, columns, parse)
        show_read_summary(summary)
        return faq, queries, (version, columns)
    with st.container(horizontal=True):
        faq_columns = inputs.select_faq_columns(table, FAQ_UPLOAD_KEY)
    if faq_columns is None:
        inputs.show_column_prompt(table)
        return None

    def parse_table(summary: ReadSummary) -> Faq:
        faq = parse_faq(table, faq_columns, summary)
        return merge_categories(faq) if source == _HELD_OUT else faq

    faq_version = version, source, repr(faq_columns)
    faq, summary = parse_upload(FAQ_UPLOAD_KEY, faq_version, parse_table)
    show_read_summary(summary)
    return (faq, None, faq_version) if source == _HELD_OUT else _select_queries(faq, faq_version)


def _select_queries(faq: Faq, faq_version: Hashable) -> tuple[Faq, list[FaqQuery], Hashable] | None:
    prompt = translate("retrieval_inputs.queries_prompt")
    if (table := get_uploaded_table(_QUERIES_KEY, prompt)) is None:
        return None
    if not (columns := _select_query_columns(table, _QUERIES_KEY)):
        return None
    version = faq_version, get_upload_version(_QUERIES_KEY), columns
    parse = partial(parse_queries, table, columns, faq)
    (faq, queries), summary = parse_upload(_QUERIES_KEY, version, parse)
    show_read_summary(summary)
    return faq, queries, version


def _select_query_columns(table: pd.DataFrame, upload_key: str) -> QueryColumns | None:
    key = f"{upload_key}_{get_upload_version(upload_key)}"
    query, expected = inputs.detect_columns(find_query_columns, table) or (None, None)
    with st.container(horizontal=True):
        query = inputs.select_column(
            translate("retrieval_inputs.queries"), table, query, f"{key}_query"
        )
        expected = inputs.select_column(
            translate("retrieval_inputs.expected"), table, expected, f"{key}_expected"
        )
    if query and expected:
        return find_query_columns(table, query, expected)
    inputs.show_column_prompt(table, "retrieval_inputs.choose_queries")
    return None
