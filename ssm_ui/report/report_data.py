"""The measurements behind a report, cached while only its text options change."""

import streamlit as st

from ssm_core.evaluation.datasets import get_dataset_version
from ssm_core.evaluation.results import RecordedResults
from ssm_core.matcher.registry import list_models
from ssm_core.report import report_data
from ssm_core.report.build import collect_pair_report_data
from ssm_core.report.options import ReportOptions
from ssm_core.storage.catalogue import get_results_version
from ssm_core.storage.datasets import list_datasets
from ssm_ui.cache.session import get_session_result
from ssm_ui.cache.shared import get_dataset_predictions
from ssm_ui.components.faq_inputs import select_faq_and_queries
from ssm_ui.components.language import translate
from ssm_ui.components.retrieval_inputs import FAQ_PROMPT, compute_on_click
from ssm_ui.components.upload import get_upload_name, get_uploaded_table

_UPLOAD_KEY = "judge"  # shared with the FAQ evaluation on the Your data page


def _get_models_version(options: ReportOptions) -> tuple[object, ...]:
    """Return a cache key that changes with any model, saved threshold or option that scores."""
    infos = [(info.fingerprint, info.operating_point) for info in list_models()[0].values()]
    return get_results_version(), infos, options.models, options.threshold, options.cross_validate


def get_pair_report_data(
    dataset: str, results: RecordedResults, options: ReportOptions, original_labels: bool
) -> report_data.PairReportData:
    version = dataset, get_dataset_version(dataset), original_labels, *_get_models_version(options)
    match_rate = options.match_rate if dataset in list_datasets() else None  # selects thresholds
    return get_session_result(
        "report_data",
        (*version, options.current, match_rate),
        lambda: collect_pair_report_data(
            report_data.load_report_dataset(dataset, original_labels=original_labels),
            results,
            options,
            lambda model, _: get_dataset_predictions(dataset, model, original_labels),
        ),
    )


def get_faq_report_data(
    results: RecordedResults, options: ReportOptions
) -> report_data.FaqReportData | None:
    """Return the FAQ's evaluation, or None until the user uploads an FAQ and starts it."""
    with st.container(border=True):
        table = get_uploaded_table(_UPLOAD_KEY, FAQ_PROMPT)
        if table is None or not (selection := select_faq_and_queries(table)):
            return None
        faq, queries, version = selection
        dataset = report_data.FaqDataset(get_upload_name(_UPLOAD_KEY), faq, queries)
        models, threshold = options.models, options.threshold
        return compute_on_click(
            translate("report_page.evaluate_faq"),
            "report_faq",
            (version, *_get_models_version(options)),
            lambda progress: report_data.collect_faq_report_data(
                dataset, results, models, threshold, progress
            ),
        )
