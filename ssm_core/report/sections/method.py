"""The section on methods and limitations."""

from dataclasses import replace

from ssm_core.evaluation.corrections import count_corrections
from ssm_core.evaluation.leakage import has_unknown_training_pairs
from ssm_core.locales.translator import Translator
from ssm_core.report.content import Section
from ssm_core.report.decision_data import DecisionReportData
from ssm_core.report.findings import format_domain_finding, format_model_title, list_leakage_notes
from ssm_core.report.options import BENCHMARK_SECTIONS, ReportOptions, list_default_sections
from ssm_core.report.report_data import FaqReportData, PairReportData
from ssm_core.report.sections.benchmarks import format_training_devices
from ssm_core.report.sections.common import format_dataset_title
from ssm_core.storage.benchmarks import read_benchmark_results


def list_leakage_warnings(data: PairReportData | FaqReportData, translate: Translator) -> list[str]:
    """List how `data` overlaps the training data of the models."""
    if isinstance(data, DecisionReportData):
        warnings = [
            note
            for each in data.evaluations
            for note in list_leakage_notes(each.name, replace(each.scores, seen_count=0), translate)
        ]
        if names := [each.name for each in data.evaluations if each.scores.seen_count]:
            models = translate.join_items([format_model_title(name, translate) for name in names])
            warnings.append(translate("decision.seen", count=data.seen_count, models=models))
    elif isinstance(data, PairReportData):
        warnings = [
            note
            for each in data.evaluations
            for note in list_leakage_notes(each.name, each.scores, translate)
        ]
    elif has_unknown_training_pairs(data.primary_model):
        model = format_model_title(data.models[0], translate)
        warnings = [translate("evaluation.unknown_training_pairs", model=model)]
    else:
        warnings = []
    if isinstance(data, FaqReportData) and (count := data.evaluation.seen_count):
        warnings.append(translate("evaluation.seen_queries", count=count))
    if isinstance(data, PairReportData) and not data.dataset.is_user_data:
        source, split = data.dataset.name.split(":")
        if source == data.corpus and split != "test":
            warnings.append(translate("method.seen"))
        elif source == "challenge":
            warnings.append(translate("challenge.caveat"))
    return warnings


def list_correction_notes(data: PairReportData | FaqReportData, translate: Translator) -> list[str]:
    pairs = data.dataset.pairs if isinstance(data, PairReportData) else None
    count = 0 if pairs is None else count_corrections(pairs)
    return [translate("corrections.applied", count=count)] if count else []


def build_method_sections(
    data: PairReportData | FaqReportData, options: ReportOptions, translate: Translator
) -> list[Section]:
    if isinstance(data, FaqReportData):
        evaluation = data.evaluation
        points = [translate("method.faq", method=evaluation.method, count=len(evaluation.queries))]
    elif isinstance(data, DecisionReportData):
        minimum = 100 * data.decision.min_gain
        points = [translate("method.decision", minimum=minimum), translate("method.paired_test")]
    else:
        points = [translate("method.scores")]
    points.append(translate("method.intervals"))
    is_user_data = isinstance(data, FaqReportData | DecisionReportData)
    if is_user_data:
        points.append(translate("method.sample"))
    sections = options.sections or list_default_sections(is_user_data)
    if has_benchmarks := any(name in sections for name in BENCHMARK_SECTIONS):
        points += [
            format_training_devices(data, translate),
            translate("challenge.caveat"),
            translate("method.published"),
        ]
    points.append(translate(f"method.{data.corpus}"))
    benchmark = read_benchmark_results().fine_tuning
    if benchmark and has_benchmarks and data.language == "zh":
        points.append(format_domain_finding(benchmark, translate))
    finding = translate("method.finding", data=format_dataset_title(data.dataset, translate))
    return [Section(translate("topics.method"), finding, points=list(filter(None, points)))]
