"""Every model's measured results, beside the papers'."""

import streamlit as st

from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.results import filter_by_corpus, get_recorded_dataset_titles
from ssm_core.locales.translator import Message
from ssm_core.storage.datasets import list_datasets
from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.featured_models import show_all_models_switch
from ssm_ui.components.widgets import select_dataset, show_tabs
from ssm_ui.results.comparison import show_comparison
from ssm_ui.results.findings import show_kinds
from ssm_ui.results.recorded import select_picker_results, select_table_results
from ssm_ui.results.table import (
    show_computed_results,
    show_published_results,
    show_recorded_results,
)
from ssm_ui.results.threshold import show_threshold
from ssm_ui.results.user_data import detect_dataset_language, select_model_scores
from ssm_ui.shell import render_page

with render_page("results"):
    all_results = get_recorded_results()
    titles = get_recorded_dataset_titles(all_results)
    saved_titles = {name: name for name in list_datasets()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = select_dataset(titles | saved_titles, "results_data", width=320)
        if dataset in titles:
            show_all_models_switch()
    if dataset in titles:
        corpus = dataset.removesuffix(":test")
        language, results = CORPORA[corpus].language, filter_by_corpus(all_results, corpus)
        listed, seed_runs = select_table_results(results)
        offered = select_picker_results(results, corpus)
        models = {name: result.get_split_scores("test") for name, result in offered.items()}
    else:
        language, offered = detect_dataset_language(dataset), {}
        models = select_model_scores(dataset, language)
    views = {
        "table": lambda: (
            show_recorded_results(corpus, listed, seed_runs)
            if offered
            else show_computed_results(models)
        ),
        "compare": lambda: show_comparison(models),
        "threshold": lambda: show_threshold(
            models,
            {name: result.get_split_scores("dev") for name, result in offered.items()},
            dataset,
            language,
        ),
    }
    if offered:
        views["kinds"] = lambda: show_kinds(listed)
        views["published"] = lambda: show_published_results(corpus, listed)
    show_tabs({Message(f"results_tabs.{key}"): view for key, view in views.items()}, "results_tab")
