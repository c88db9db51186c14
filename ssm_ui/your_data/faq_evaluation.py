"""The tab that evaluates search on an uploaded FAQ and builds fine-tuning pairs from it."""

from functools import partial

import pandas as pd
import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.analysis.faq_judging import FaqEvaluation, judge_faq
from ssm_core.analysis.faq_pairs import build_faq_pairs
from ssm_core.storage.datasets import save_dataset
from ssm_ui.cache.session import get_session_result
from ssm_ui.components import retrieval_inputs as inputs
from ssm_ui.components.faq_inputs import FAQ_UPLOAD_KEY, select_faq_and_queries
from ssm_ui.components.language import (
    get_language,
    localise,
    translate,
)
from ssm_ui.components.summary_table import show_summary_table
from ssm_ui.components.upload import get_uploaded_table, localise_notes
from ssm_ui.components.widgets import escape_markdown, prompt_for_dataset_name, show_input_errors
from ssm_ui.your_data.datasets import show_download_menu


@show_input_errors()
def show_faq_evaluation() -> None:
    st.caption(translate("faq_evaluation_tab.caption"))
    table = get_uploaded_table(FAQ_UPLOAD_KEY, translate("faq_evaluation_tab.prompt"))
    if table is None or not (selection := select_faq_and_queries(table)):
        return
    faq, queries, version = selection
    with st.container(horizontal=True):
        model, threshold, candidates, model_version = inputs.select_retrieval_settings(
            FAQ_UPLOAD_KEY
        )
    evaluation = inputs.compute_on_click(
        translate("faq_evaluation_tab.start"),
        f"{FAQ_UPLOAD_KEY}_report",
        (version, model_version),
        lambda progress: judge_faq(faq, queries, model, threshold, progress, candidates=candidates),
    )
    if evaluation:
        _show_metrics(evaluation)
        _show_errors(evaluation.queries)
        st.subheader(translate("faq_evaluation_tab.pairs"), anchor=False)
        build_pairs = partial(build_faq_pairs, faq, queries, model)
        with st.spinner(translate("faq_evaluation_tab.building")):
            pairs = get_session_result("faq_pairs", (version, model), build_pairs)
        _show_pair_exports(pairs)


def _show_metrics(evaluation: FaqEvaluation) -> None:
    row = st.container(horizontal=True)
    for name, metric in evaluation.model.items():
        with row.container(gap=None, width=170):
            st.metric(
                translate(f"retrieval_metrics.{name}"),
                f"{metric.value:.1%}" if metric.total else "–",
                help=translate(f"retrieval_metric_help.{name}"),
            )
            key = f"faq_evaluation_tab.{'counts' if metric.total else 'no_queries'}"
            st.caption(translate(key, **vars(metric), baseline=evaluation.tfidf[name].value))
    with st.expander(translate("faq_evaluation_tab.intervals")):
        show_summary_table(evaluation.build_metric_table(get_language()))
        st.caption(escape_markdown(localise(evaluation.method)))
    inputs.show_faq_warnings(evaluation.warnings)


def _show_errors(queries: pd.DataFrame) -> None:
    st.subheader(translate("faq_evaluation_tab.errors"), anchor=False)
    outcome_titles = {
        "wrong answer": translate("faq_evaluation_tab.wrong_answer"),
        "missed": translate("faq_evaluation_tab.missed"),
    }
    errors = queries[queries["outcome"].isin(outcome_titles)]
    errors = errors.sort_values(["outcome", "score"], ascending=False)
    names = ["outcome", "query", "expected", "found", *(["note"] if any(errors["note"]) else [])]
    titles = {name: translate(f"faq_evaluation_tab.{name}") for name in names}
    if errors.empty:
        st.success(translate("faq_evaluation_tab.no_errors"))
    else:
        no_entry = {"": translate("faq_evaluation_tab.no_entry")}
        errors = errors.replace({"outcome": outcome_titles, "expected": no_entry})
        st.dataframe(
            errors.assign(note=localise_notes(errors["note"]))[[*names, "score"]],
            column_config={**titles, "score": inputs.get_score_column_config()},
            hide_index=True,
            placeholder="",
        )
    show_download_menu(queries, "faq-queries", translate("faq_evaluation_tab.download"))


def _show_pair_exports(pairs: pd.DataFrame) -> None:
    matches = int(pairs["label"].sum())
    st.caption(
        translate("faq_evaluation_tab.pair_counts", matches=matches, others=len(pairs) - matches)
    )
    show_download_menu(pairs, "faq-pairs", translate("faq_evaluation_tab.download_pairs"))
    if not is_read_only() and (name := prompt_for_dataset_name("faq-pairs")) is not None:
        save_dataset(name, pairs)
        st.success(translate("faq_evaluation_tab.saved", name=escape_markdown(name)))
