"""An operating point: selected for a target or for costs, and saved with the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.charts.results import plot_score_distribution
from ssm_core.evaluation.decision_rules import (
    DecisionRule,
    RuleOutcome,
    ThresholdGoal,
    compute_rule_outcome,
    select_decision_rule,
)
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.matcher import registry
from ssm_core.matcher.notes import format_operating_point, format_threshold
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.report.content import format_cell
from ssm_core.report.rule_findings import format_rule, format_rule_outcome, list_rule_caveats
from ssm_core.storage.operating_points import OperatingPoint
from ssm_ui.components.language import get_model_title, get_translator, translate
from ssm_ui.components.url_state import bind_choice, bind_flag, bind_number
from ssm_ui.components.widgets import (
    escape_markdown,
    show_chart,
    show_input_errors,
    show_read_only_notice,
)

_GOALS = "precision", "recall", "cost", "manual"


def _get_metric_help(metric: str, has_review: bool) -> str:
    is_reviewed = metric == "recall" and has_review
    return translate(
        "threshold_tab.reviewed_recall_help" if is_reviewed else f"metric_help.{metric}"
    )


def _select_cost(name: str, default: float = 1.0) -> float:
    binding = bind_number(f"results_{name}", 0.01, 1e6, default)
    return float(st.number_input(translate(f"threshold_tab.{name}"), step=default, **binding))


def _select_target(metric: str, has_review: bool) -> float:
    percent: float = st.number_input(
        translate(f"threshold_tab.min_{metric}"),
        step=1.0,
        format="%.1f",
        help=_get_metric_help(metric, has_review),
        **bind_number(f"results_{metric}", 1.0, 100.0, 95.0),
    )
    return round(percent / 100, 6)


def _select_goal(kind: str) -> ThresholdGoal:
    has_review = st.toggle(
        translate("threshold_tab.review"),
        help=translate("threshold_tab.review_help"),
        **bind_flag("results_review", True),
    )
    with st.grid(2, min_column_width=185):
        if kind == "cost":
            return ThresholdGoal(
                false_match_cost=_select_cost("false_cost"),
                missed_match_cost=_select_cost("missed_cost"),
                review_cost=_select_cost("review_cost", 0.1) if has_review else None,
            )
        other = "recall" if kind == "precision" else "precision"
        metrics = [kind, other] if has_review else [kind]
        targets = {metric: _select_target(metric, has_review) for metric in metrics}
    return ThresholdGoal(targets.get("precision"), targets.get("recall"))


def _select_match_rate(dataset: str, labelled: LabelledScores) -> float | None:
    """Return the rate that the user entered, or None for the data's own."""
    own_percent = min(max(round(100 * float(labelled.labels.mean()), 1), 0.1), 99.9)
    percent: float = st.number_input(
        translate("threshold_tab.match_rate"),
        step=1.0,
        format="%.1f",
        help=translate("threshold_tab.match_rate_help", percent=own_percent),
        **bind_number(f"results_rate_{dataset}", 0.1, 99.9, own_percent),
    )
    return None if percent == own_percent else percent / 100


def _select_manual_threshold(name: str, labelled: LabelledScores, info: ModelInfo | None) -> float:
    """Return a threshold for `labelled.scores`, starting from the one in effect."""
    key, label = f"results_threshold_{name}", translate("results_columns.threshold")
    if labelled.column:
        binding = bind_number(key, -1e15, 1e15, labelled.threshold)
        return labelled.sign * float(st.number_input(label, format="%g", **binding))
    if info and info.operating_point:
        current = info.threshold
    else:
        current = float(pd.Series(labelled.thresholds).mode().get(0, 0.5))  # of the main language
    return float(st.slider(label, step=0.01, **bind_number(key, 0.01, 1.0, max(current, 0.01))))


def _show_metrics(outcome: RuleOutcome, has_review: bool) -> None:
    with st.grid(3, min_column_width=150):
        if has_review:
            label = translate("threshold_tab.automated")
            help_text, value = translate("threshold_tab.automated_help"), outcome.automated
        else:
            label = translate("metric_names.accuracy")
            help_text, value = translate("metric_help.accuracy"), outcome.accuracy
        st.metric(label, f"{value:.1%}", help=help_text)
        for metric in "precision", "recall":
            is_reviewed = metric == "recall" and has_review
            key = "threshold_tab.reviewed_recall" if is_reviewed else f"metric_names.{metric}"
            low, high = map(format_cell, getattr(outcome, f"{metric}_interval"))
            with st.container(gap=None):
                help_text = _get_metric_help(metric, has_review)
                st.metric(translate(key), format_cell(getattr(outcome, metric)), help=help_text)
                st.caption(translate("threshold_tab.interval", low=low, high=high))


def _show_counts(outcome: RuleOutcome, has_review: bool) -> None:
    labels = [translate("results_charts.match"), translate("results_charts.no_match")]
    counts = pd.DataFrame(outcome.counts, labels, ["accepted", "reviewed", "rejected"])
    counts = counts if has_review else counts.drop(columns="reviewed")
    counts = counts.rename(columns=lambda key: translate(f"threshold_tab.{key}"))
    st.table(counts.style.format("{:,.0f}"), border="horizontal")


def _show_outcome(
    labelled: LabelledScores,
    rule: DecisionRule,
    outcome: RuleOutcome,
    goal: ThresholdGoal,
    caveats: Sequence[str] = (),
) -> None:
    translator = get_translator()
    st.markdown(f"**{escape_markdown(format_rule(rule, labelled.sign, translator))}**")
    _show_metrics(outcome, goal.has_review)
    st.markdown(format_rule_outcome(outcome, goal, translator))
    if caveats:
        st.caption(translator.join_sentences(list(caveats)))
    show_chart(plot_score_distribution(labelled, rule, translator), "scores")
    _show_counts(outcome, goal.has_review)
    if refused_count := int(np.isnan(labelled.scores).sum()):
        decision = "reviewed" if goal.has_review else "rejected"
        st.caption(translate(f"threshold_tab.unscored_{decision}", count=refused_count))


@show_input_errors()
def _show_saved_point(info: ModelInfo, point: OperatingPoint | None) -> None:
    """Show the threshold in effect for `info`, with buttons that save `point` and reset it."""
    saved = info.operating_point
    is_current = saved is not None and saved.model_fingerprint in ("", info.fingerprint)
    is_saved = saved is not None and is_current and replace(saved, model_fingerprint="") == point
    with st.container(horizontal=True):
        is_submitted = st.button(
            translate("threshold_tab.save"),
            type="primary",
            icon=":material/check:" if is_saved else ":material/save:",
            disabled=is_saved or not point,
        )
        if is_submitted and point:
            registry.save_operating_point(info.name, point)
            st.rerun()
        if saved and st.button(translate("threshold_tab.reset"), icon=":material/undo:"):
            registry.reset_operating_point(info.name)
            st.rerun()
    own_note = translate("threshold_tab.own", threshold=format_threshold(info.threshold))
    status = format_operating_point(info, get_translator()) or own_note
    sentences = [status, translate("threshold_tab.save_note")]
    st.caption(escape_markdown(get_translator().join_sentences(sentences)))


def show_threshold(
    models: Mapping[str, LabelledScores],
    dev: Mapping[str, LabelledScores],
    dataset: str,
    language: str,
) -> None:
    """Show the operating point of a model, selected on `dev` if given or else cross-validated."""
    settings, results = st.columns([2, 3], gap="medium")
    point = None
    with settings.container(border=True):
        binding = bind_choice("results_model", models, get_model_title)
        name = st.selectbox(translate("results_columns.model"), **binding)
        labelled, info = models[name], registry.list_models(language)[0].get(name)
        binding = bind_choice(
            "results_goal", _GOALS, lambda key: translate(f"threshold_goals.{key}")
        )
        kind = st.radio(translate("threshold_tab.goal"), horizontal=True, **binding)
        if kind == "manual":
            goal, threshold = ThresholdGoal(), _select_manual_threshold(name, labelled, info)
        else:
            goal = _select_goal(kind)
        goal = replace(goal, match_rate=_select_match_rate(dataset, labelled))
    with results, show_input_errors():
        if kind == "manual":
            outcome = compute_rule_outcome(labelled, threshold, threshold, goal.match_rate)
            _show_outcome(labelled, DecisionRule(threshold, threshold, threshold), outcome, goal)
            point = OperatingPoint(threshold) if info else None
        else:
            selected = select_decision_rule(labelled, goal, dev.get(name))
            source = dataset.replace(":test", ":dev") if dev else dataset
            point = selected.make_operating_point(source) if info else None
            caveats = list_rule_caveats(selected, bool(dev), get_translator())
            _show_outcome(labelled, selected.rule, selected.outcome, goal, caveats)
    with settings:
        if is_read_only():
            show_read_only_notice(translate("threshold_tab.features"))
        elif info:
            _show_saved_point(info, point)
        elif labelled.column:
            st.caption(translate("threshold_tab.column"))
