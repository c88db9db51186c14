"""The names, order and colours of the systems in a report on a user's pairs."""

from ssm_core.charts.theme import GREY, SLATE, get_model_colour
from ssm_core.locales.translator import Translator
from ssm_core.report.decision_data import DecisionReportData
from ssm_core.report.findings import format_model_title
from ssm_core.report.report_data import ModelEvaluation

_MAX_SLIDE_SYSTEMS = 8


def format_name(evaluation: ModelEvaluation, translate: Translator) -> str:
    return format_model_title(evaluation.name, translate)


def format_current(
    data: DecisionReportData, translate: Translator, is_retuned: bool = False
) -> str:
    """Name the current system, for use inside a sentence."""
    if data.is_stand_in:
        name = format_name(data.current, translate)
        return translate("systems.retuned", name=name) if is_retuned else name
    return translate("systems.the_retuned" if is_retuned else "systems.the_current")


def format_system_title(
    evaluation: ModelEvaluation, data: DecisionReportData, translate: Translator
) -> str:
    """Title `evaluation` for a table or a chart, where the current system is marked."""
    if evaluation not in (data.current, data.retuned):
        return format_name(evaluation, translate)
    column = evaluation.scores.column
    role = "baseline" if data.is_stand_in else "current"
    key = "retuned" if evaluation is data.retuned else role
    return translate(
        f"systems.{key}", name=column.name if column else format_name(evaluation, translate)
    )


def get_system_colour(evaluation: ModelEvaluation, data: DecisionReportData) -> str:
    """Return a colour that sets the current system and the best candidate apart from the rest."""
    if evaluation in (data.current, data.retuned):
        return SLATE
    return get_model_colour(evaluation.name) if evaluation is data.best else GREY


def list_ranked_systems(
    data: DecisionReportData, has_retuned: bool = True
) -> list[ModelEvaluation]:
    """List the current system, then the best candidate, then the others by accuracy."""
    ranked = sorted(data.evaluations, key=lambda each: -each.metrics.accuracy)
    retuned = [data.retuned] if data.retuned and has_retuned else []
    return list(dict.fromkeys([data.current, *retuned, data.best, *ranked]))


def list_slide_systems(data: DecisionReportData, has_retuned: bool = True) -> list[ModelEvaluation]:
    return list_ranked_systems(data, has_retuned)[:_MAX_SLIDE_SYSTEMS]
