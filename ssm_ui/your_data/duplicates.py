"""The tab that groups duplicate questions in an uploaded list."""

from functools import partial

import pandas as pd
import streamlit as st

from ssm_core.analysis.duplicates import Duplicates, find_duplicates
from ssm_core.data.faq_columns import find_question_list_column
from ssm_core.data.questions import expand_question_rows
from ssm_ui.components import retrieval_inputs as inputs
from ssm_ui.components.language import (
    get_translator,
    translate,
)
from ssm_ui.components.upload import (
    get_upload_version,
    get_uploaded_table,
    localise_notes,
    parse_upload,
    show_read_summary,
)
from ssm_ui.components.widgets import escape_markdown, show_input_errors
from ssm_ui.your_data.datasets import show_download_menu

_KEY = "duplicates"


@show_input_errors()
def show_duplicates() -> None:
    st.caption(translate("duplicates_tab.caption"))
    if (table := get_uploaded_table(_KEY, inputs.QUESTIONS_PROMPT)) is None:
        return
    version = get_upload_version(_KEY)
    with st.container(horizontal=True):
        detected = inputs.detect_columns(find_question_list_column, table)
        column = inputs.select_column(
            translate("retrieval_inputs.questions"), table, detected, f"{_KEY}_{version}_question"
        )
        model, threshold, candidates, model_version = inputs.select_retrieval_settings(_KEY)
    if column is None:
        inputs.show_column_prompt(table)
        return
    questions, summary = parse_upload(_KEY, column, partial(expand_question_rows, table, column))
    show_read_summary(summary)
    result = inputs.compute_on_click(
        translate("duplicates_tab.start"),
        f"{_KEY}_result",
        (version, column, model_version),
        lambda progress: find_duplicates(
            questions[column], model, threshold, progress, candidates=candidates
        ),
    )
    if result:
        _show_groups(result, questions)
    else:
        st.dataframe(table.head(5), hide_index=True)


def _show_groups(result: Duplicates, table: pd.DataFrame) -> None:
    with st.container(horizontal=True):
        for name, count in result.get_counts().items():
            help_text = translate(f"duplicate_count_help.{name}")
            st.metric(translate(f"duplicate_counts.{name}"), f"{count:,}", help=help_text)
    sentences = [result.threshold_summary]
    grouped = result.get_grouped_rows()
    if grouped.empty:
        st.info(translate("duplicates_tab.empty"))
    else:
        visible = grouped.head(inputs.MAX_DISPLAYED_ROWS)
        visible = visible.assign(
            row=visible.index + 1, score=visible["score"].mask(visible["keep"])
        )
        columns = {
            "group": st.column_config.NumberColumn(translate("duplicates_tab.group"), width=50),
            "question": st.column_config.TextColumn(translate("duplicates_tab.question")),
            "keep": st.column_config.CheckboxColumn(translate("duplicates_tab.representative")),
            "score": inputs.get_score_column_config(),
            "row": st.column_config.NumberColumn(translate("duplicates_tab.row"), width="small"),
        }
        st.dataframe(visible[list(columns)], column_config=columns, hide_index=True, placeholder="")
        sentences.append(translate("duplicates_tab.score_note"))
    if len(grouped) > inputs.MAX_DISPLAYED_ROWS:
        sentences.append(translate("scoring_tab.truncated", count=inputs.MAX_DISPLAYED_ROWS))
    st.caption(escape_markdown(get_translator().join_sentences(sentences)))
    show_download_menu(
        result.append_to_table(table), "duplicates", translate("duplicates_tab.download")
    )
    if len(refused := result.rows[result.rows["note"] != ""].head(inputs.MAX_DISPLAYED_ROWS)):
        with st.expander(translate("duplicates_tab.refused"), icon=":material/warning:"):
            rows = {
                translate("duplicates_tab.row"): refused.index + 1,
                translate("duplicates_tab.question"): refused["question"],
                translate("retrieval_inputs.reason"): localise_notes(refused["note"]),
            }
            st.dataframe(pd.DataFrame(rows), hide_index=True)
