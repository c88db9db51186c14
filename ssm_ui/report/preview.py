"""The report's preview and download buttons."""

from datetime import date
from functools import partial

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.report.build import build_report
from ssm_core.report.content import Report
from ssm_core.report.formats import REPORT_FORMATS
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import FaqReportData, PairReportData
from ssm_core.report.web.page import render_html
from ssm_core.storage.notes import read_notes
from ssm_ui.cache.session import get_session_result
from ssm_ui.components.language import translate


def _get_report_and_html(
    data: PairReportData | FaqReportData, options: ReportOptions
) -> tuple[Report, str]:
    """Return the report and its HTML, cached until `data`, `options` or the notes change."""

    def build_entry() -> tuple[Report, str, object]:
        report = build_report(data, options)
        return report, render_html(report), data  # the reference prevents reuse of its `id`

    notes = data.cases_dataset.read_notes() if isinstance(data, PairReportData) else read_notes()
    version = id(data), options, repr(notes), date.today()
    return get_session_result("report", version, build_entry)[:2]


def show_report(
    data: PairReportData | FaqReportData, options: ReportOptions, template: bytes | None
) -> None:
    with st.spinner(translate("report_page.building")):
        report, preview = _get_report_and_html(data, options)
    with st.container(horizontal=True, vertical_alignment="center"):
        for suffix, report_format in REPORT_FORMATS.items():
            render_options = {"template": template} if suffix == ".pptx" else {}
            st.download_button(
                report_format.title,
                partial(report_format.render_report, report, **render_options),
                f"report{suffix}",
                report_format.media_type,
                help=translate(f"report_page{suffix}"),
                icon=":material/download:",
                type="primary" if suffix == ".pptx" else "secondary",
                on_click="ignore",
            )
        if not is_read_only():
            st.caption(translate("report_page.pin_hint"))
    with st.container(border=True):
        st.iframe(preview, height=720, alt=translate("report_page.preview"))
