"""Assembles the format-independent content that every writer reads."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any

from ssm_core.errors import InputError
from ssm_core.evaluation.results import RecordedResults
from ssm_core.evaluation.scoring import score_dataset
from ssm_core.locales.translator import Message, Translator
from ssm_core.report.content import Report, Section, Table
from ssm_core.report.decision_data import DecisionReportData, collect_decision_data
from ssm_core.report.findings import format_model_title
from ssm_core.report.options import SECTIONS, ReportOptions, list_default_sections
from ssm_core.report.report_data import (
    Dataset,
    FaqReportData,
    PairReportData,
    ScoreFunction,
    collect_benchmark_data,
)
from ssm_core.report.sections import (
    benchmarks,
    decision,
    examples,
    faq,
    method,
    operations,
    quality,
    weaknesses,
)
from ssm_core.report.sections.common import format_dataset_title, make_sheet
from ssm_core.report.sections.systems import format_system_title

_Builders = dict[str, Callable[[Any, ReportOptions, Translator], list[Section]]]
_PAIR_BUILDERS: _Builders = {
    "summary": quality.build_summary_sections,
    "comparison": quality.build_comparison_sections,
    "outcomes": quality.build_outcome_sections,
    "slices": weaknesses.build_slice_sections,
    "examples": examples.build_example_sections,
    "challenge": benchmarks.build_challenge_sections,
    "published": benchmarks.build_published_sections,
    "paper": benchmarks.build_paper_sections,
    "training": benchmarks.build_training_sections,
    "method": method.build_method_sections,
}
_DECISION_BUILDERS: _Builders = _PAIR_BUILDERS | {
    "decision": decision.build_decision_sections,
    "comparison": decision.build_comparison_sections,
    "finetuning": decision.build_training_sections,
    "automation": operations.build_automation_sections,
    "outcomes": operations.build_outcome_sections,
    "cost": operations.build_cost_sections,
}
_FAQ_BUILDERS: _Builders = _PAIR_BUILDERS | {
    "decision": faq.build_decision_sections,
    "summary": faq.build_summary_sections,
    "comparison": faq.build_comparison_sections,
    "outcomes": faq.build_outcome_sections,
    "slices": faq.build_error_sections,
}


def collect_pair_report_data(
    dataset: Dataset,
    results: RecordedResults,
    options: ReportOptions,
    score_pairs: ScoreFunction = score_dataset,
) -> PairReportData:
    collect_data = collect_decision_data if dataset.is_user_data else collect_benchmark_data
    return collect_data(dataset, results, options, score_pairs)


def list_available_sections(is_faq: bool, is_user_data: bool) -> list[str]:
    builders = _FAQ_BUILDERS if is_faq else _DECISION_BUILDERS if is_user_data else _PAIR_BUILDERS
    return [name for name in SECTIONS if name in builders]


def _format_subtitle(data: PairReportData | FaqReportData, translate: Translator) -> str:
    values = {"data": format_dataset_title(data.dataset, translate), "date": date.today()}
    if isinstance(data, DecisionReportData):
        current, model = (
            format_system_title(e, data, translate) for e in (data.current, data.best)
        )
        return translate("report_titles.comparison", model=model, current=current, **values)
    model = format_model_title(data.models[0], translate)
    return translate("common.subtitle", model=model, **values)


def _build_finding_sheet(
    title: str, subtitle: str, sections: list[Section], translate: Translator
) -> Table:
    rows = [[translate("topics.report"), title, subtitle, ""]]
    for section in sections:
        figures = [f"{each.value} {each.description}" for each in section.headlines]
        details = "\n".join([*figures, *section.points])
        rows.append([section.topic, section.finding, details, section.source])
    return make_sheet("findings", "topic finding details source", rows, translate)


def build_report(data: PairReportData | FaqReportData, options: ReportOptions) -> Report:
    """Build the sections and sheets that `options` selects from the measurements in `data`."""
    translate = Translator(options.language)
    is_user_data = isinstance(data, FaqReportData | DecisionReportData)
    if isinstance(data, FaqReportData):
        builders, metric_sheet = _FAQ_BUILDERS, faq.build_metric_sheet(data, translate)
    else:
        builders = _DECISION_BUILDERS if is_user_data else _PAIR_BUILDERS
        metric_sheet = quality.build_metric_sheet(data, translate)
    selected = options.sections or list_default_sections(is_user_data)
    names = [name for name in SECTIONS if name in selected and name in builders]
    sections = [section for name in names for section in builders[name](data, options, translate)]
    if not sections:
        raise InputError(Message("report_errors.empty_sections"))
    # On the first section, so that no choice of sections can drop a warning.
    points = dict.fromkeys([*sections[0].points, *method.list_leakage_warnings(data, translate)])
    points |= dict.fromkeys(method.list_correction_notes(data, translate))
    sections[0] = replace(sections[0], points=list(points))
    default_title = translate("report_titles.decision" if "decision" in names else "common.title")
    title, subtitle = options.title.strip() or default_title, _format_subtitle(data, translate)
    sheets = [_build_finding_sheet(title, subtitle, sections, translate), metric_sheet]
    sheets += [sheet for section in sections for sheet in section.sheets]
    if "examples" in names:
        sheets.append(examples.build_note_sheet(data, translate))
    return Report(title, subtitle, options.language, sections, sheets)
