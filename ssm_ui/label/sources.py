"""The tabs that save pairs to label: an upload of pairs, or pairs proposed from questions."""

from functools import partial

import pandas as pd
import streamlit as st

from ssm_core.data.faq_columns import find_question_list_column
from ssm_core.data.questions import expand_question_rows
from ssm_core.labelling.proposals import propose_pairs
from ssm_core.locales.translator import Message
from ssm_core.storage.datasets import save_dataset, suggest_dataset_name
from ssm_ui.components import retrieval_inputs as inputs
from ssm_ui.components import upload
from ssm_ui.components.language import (
    translate,
)
from ssm_ui.components.pair_file import get_pair_titles, select_pair_file
from ssm_ui.components.url_state import get_page_state
from ssm_ui.components.widgets import prompt_for_dataset_name, show_input_errors

_QUESTIONS_KEY = "label_questions"
_PREVIEW_ROW_COUNT = 100


def _show_save_form(pairs: pd.DataFrame, file_name: str) -> None:
    """Offer to save `pairs` as a data set, and then open its queue."""
    name = prompt_for_dataset_name(suggest_dataset_name(file_name), f"label_{file_name}")
    if name is not None:
        save_dataset(name, pairs)
        get_page_state().load_parameters(
            {"data": [name], "tab": [Message("label_page.queue")]}, False
        )
        st.rerun()


@show_input_errors()
def show_pair_upload() -> None:
    st.caption(translate("label_page.upload_caption"))
    if file := select_pair_file(translate("label_page.upload_prompt")):
        _show_save_form(file.pairs, file.name)


@show_input_errors()
def show_question_upload() -> None:
    st.caption(translate("label_page.questions_caption"))
    table = upload.get_uploaded_table(_QUESTIONS_KEY, inputs.QUESTIONS_PROMPT)
    if table is None:
        return
    version = upload.get_upload_version(_QUESTIONS_KEY)
    detected = inputs.detect_columns(find_question_list_column, table)
    label = translate("retrieval_inputs.questions")
    column = inputs.select_column(label, table, detected, f"{_QUESTIONS_KEY}_{version}")
    if column is None:
        inputs.show_column_prompt(table)
        return
    expand_rows = partial(expand_question_rows, table, column)
    questions, summary = upload.parse_upload(_QUESTIONS_KEY, column, expand_rows)
    upload.show_read_summary(summary)
    pairs = inputs.compute_on_click(
        translate("label_page.propose"),
        "label_proposals",
        (version, column),
        lambda _: propose_pairs(questions[column]),
    )
    if pairs is not None:
        st.caption(translate("label_page.proposed", pairs=len(pairs), questions=len(questions)))
        preview = pairs.head(_PREVIEW_ROW_COUNT)
        st.dataframe(preview, column_config=get_pair_titles(), hide_index=True, height=178)
        _show_save_form(pairs, upload.get_upload_name(_QUESTIONS_KEY))
