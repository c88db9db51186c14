"""Analyse the errors of a model on a labelled data set."""

import streamlit as st

from ssm_ui.components.corrections import show_label_switch
from ssm_ui.errors.detail import show_detail
from ssm_ui.errors.filter_bar import show_active_filters, show_filter_bar
from ssm_ui.errors.findings import show_findings
from ssm_ui.errors.matrix import show_confusion_matrix
from ssm_ui.errors.review import show_unsaved_edits
from ssm_ui.errors.selection import select_dataset_and_models
from ssm_ui.errors.state import load_state
from ssm_ui.errors.table import show_pagination, show_table
from ssm_ui.shell import render_page

with render_page("errors"):
    # One container, so that transient messages do not change the index of later elements.
    header = st.container()
    with header:
        view = select_dataset_and_models()
    matrix_column, findings_column = st.columns([2, 3], gap="medium")
    with matrix_column.container(gap="xsmall"):
        matrix = st.container(gap="xsmall")
        original_labels = show_label_switch(view.get_value("data"))
    with header:
        state = load_state(view, original_labels)
    with matrix:
        show_confusion_matrix(state)
    with findings_column:
        show_findings(state)
    show_filter_bar(state)
    with st.container():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_active_filters(state)
            show_pagination(state)
        show_unsaved_edits()
    columns = st.columns(1 if state.selected_index is None else 2)
    with columns[0]:
        show_table(state)
    if state.selected_index is not None:
        with columns[1].container(border=True, key="errors_detail"):
            show_detail(state, state.selected_index)
