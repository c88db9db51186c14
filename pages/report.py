"""Slides, a web page or a workbook for people who will never open the app."""

import streamlit as st

from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.corrections import show_label_switch
from ssm_ui.report.preview import show_report
from ssm_ui.report.report_data import get_faq_report_data, get_pair_report_data
from ssm_ui.report.settings import FAQ_DATASET, select_dataset, select_options
from ssm_ui.shell import render_page

with render_page("report"):
    results = get_recorded_results()
    settings, preview = st.columns([3, 8], gap="medium")
    with settings:
        dataset = select_dataset(results)
        original_labels = show_label_switch(dataset)
        options, template = select_options(dataset, results)
    with preview:
        if dataset == FAQ_DATASET:
            if faq_data := get_faq_report_data(results, options):
                show_report(faq_data, options, template)
        else:
            data = get_pair_report_data(dataset, results, options, original_labels)
            show_report(data, options, template)
