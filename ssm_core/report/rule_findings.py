"""The statements about a decision rule, for the Results page and `ssm threshold`."""

from ssm_core.evaluation.decision_rules import (
    DecisionRule,
    RuleOutcome,
    SelectedRule,
    ThresholdGoal,
)
from ssm_core.evaluation.thresholds import FOLD_COUNT
from ssm_core.locales.translator import Translator
from ssm_core.matcher.notes import format_threshold


def format_rule(rule: DecisionRule, sign: int, translate: Translator) -> str:
    """State `rule` in the system's own units, which are its scores times `sign`."""
    low, high = (format_threshold(sign * bound) for bound in (rule.low, rule.high))
    key = ("band_" if rule.low < rule.high else "") + ("higher" if sign > 0 else "lower")
    return translate(f"decision_rule.{key}", low=low, high=high)


def format_rule_outcome(outcome: RuleOutcome, goal: ThresholdGoal, translate: Translator) -> str:
    key = "shares_with_review" if goal.has_review else "shares"
    errors = {name: 1000 * getattr(outcome, name) for name in ("false_matches", "missed_matches")}
    sentences = [
        translate(f"decision_rule.{key}", automated=outcome.automated, **outcome._asdict()),
        translate("decision_rule.expected", **errors),
    ]
    if goal.metric == "cost":
        sentences.append(translate("decision_rule.cost", cost=1000 * outcome.compute_cost(goal)))
    return translate.join_sentences(sentences)


def list_rule_caveats(selected: SelectedRule, has_dev: bool, translate: Translator) -> list[str]:
    """State how `selected` was measured, and each target that its held-out outcome misses."""
    goal, rule, held_out, outcome = selected
    method = "decision_rule.dev" if has_dev else "decision_rule.out_of_fold"
    notes = [translate(method, count=len(held_out.rows), folds=FOLD_COUNT)]
    if goal.has_review and rule.low == rule.high:
        notes.append(translate("decision_rule.no_band"))
    shortfalls = []
    for name in "precision", "recall":
        target, value = getattr(goal, name), getattr(outcome, name)
        if target and round(value, 3) < round(target, 3):
            values = {"metric": translate(f"decision_rule.{name}"), "value": value}
            shortfalls.append(translate("decision_rule.below_target", target=target, **values))
    return [*notes, *shortfalls, translate("decision_rule.margin")] if shortfalls else notes
