"""Selecting a threshold and a review band for a target precision or recall, or for costs.

Only the order of the scores matters, so the same rules apply to models and to score columns.
"""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from typing import Literal, NamedTuple

import numpy as np

from ssm_core.arrays import BoolArray, FloatArray, Interval
from ssm_core.errors import InputError
from ssm_core.evaluation.metrics import LabelledScores, compute_wilson_interval
from ssm_core.evaluation.thresholds import FOLD_COUNT, assign_folds
from ssm_core.locales.translator import Message
from ssm_core.storage.operating_points import OperatingPoint, ThresholdTarget

_PROBABILITY_BOUNDS = 1e-12, 1.0  # of a threshold that can be saved with a model
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class ThresholdGoal:
    """A minimum `precision` or `recall`, or else the lowest expected cost.

    Both `precision` and `recall`, or a `review_cost`, add a band of scores that a person reviews.
    """

    precision: float | None = None
    recall: float | None = None
    false_match_cost: float = 1.0
    missed_match_cost: float = 1.0
    review_cost: float | None = None
    match_rate: float | None = None  # by default, that of the pairs

    def __post_init__(self) -> None:
        for name in "precision", "recall":
            if (value := getattr(self, name)) is not None and not 0 < value <= 1:
                raise InputError(Message("evaluation_errors.target_range", name=name, value=value))
        for name in "false_match_cost", "missed_match_cost", "review_cost":
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(Message("evaluation_errors.cost_range", name=name, value=value))
        if self.match_rate is not None and not 0 < self.match_rate < 1:
            raise InputError(
                Message("evaluation_errors.match_rate_range", match_rate=self.match_rate)
            )
        costs = self.false_match_cost, self.missed_match_cost, self.review_cost
        if self.metric != "cost" and costs != (1, 1, None):
            raise InputError(Message("evaluation_errors.target_and_costs"))

    @property
    def metric(self) -> Literal["precision", "recall", "cost"]:
        return "precision" if self.precision else "recall" if self.recall else "cost"

    @property
    def has_review(self) -> bool:
        return bool(self.review_cost or (self.precision and self.recall))


class DecisionRule(NamedTuple):
    """A score from `low` to below `high` needs review. Equal bounds mean that none does."""

    low: float
    threshold: float
    high: float


class RuleOutcome(NamedTuple):
    """Expected fractions of all pairs at `match_rate`, and the quality of the decisions."""

    match_rate: float
    accepted: float
    rejected: float
    reviewed: float
    false_matches: float
    missed_matches: float
    accuracy: float  # the correct automatic decisions
    precision: float  # of the accepted pairs
    recall: float  # the matches that are accepted or reviewed
    precision_interval: Interval
    recall_interval: Interval
    counts: list[list[int]]  # the accepted, reviewed and rejected matches, then non-matches

    @property
    def automated(self) -> float:
        return self.accepted + self.rejected

    def compute_cost(self, goal: ThresholdGoal) -> float:
        """Return the expected cost of one pair."""
        errors = self.false_matches * goal.false_match_cost
        errors += self.missed_matches * goal.missed_match_cost
        return errors + self.reviewed * (goal.review_cost or 0)


class SelectedRule(NamedTuple):
    goal: ThresholdGoal
    rule: DecisionRule  # selected on all rows, for use on new pairs
    held_out: LabelledScores  # each row has a threshold that was selected without it
    outcome: RuleOutcome  # on the same held-out decisions

    def make_operating_point(self, dataset: str) -> OperatingPoint:
        goal, (low, threshold, high) = self.goal, self.rule
        value = goal.precision or goal.recall or goal.false_match_cost / goal.missed_match_cost
        target = ThresholdTarget(goal.metric, value, dataset, self.outcome.match_rate)
        return OperatingPoint(threshold, (low, high) if low < high else None, target)


def _find_short_decimal(low: float, high: float) -> float:
    """Return a number in (`low`, `high`] near the midpoint, with as few digits as possible."""
    midpoint = low / 2 + high / 2
    for digits in range(2, 17):
        if low < (rounded := float(f"{midpoint:.{digits}g}")) <= high:
            return rounded
    return high


def _round_down(value: float) -> float:
    """Round `value` down to two significant digits."""
    exact = Decimal(repr(value))
    return float(exact.quantize(Decimal(1).scaleb(exact.adjusted() - 1), ROUND_FLOOR))


class _ThresholdSweep:
    """The class-conditional rates at each cut. Cut `i` accepts the `i` highest distinct scores."""

    def __init__(self, scores: FloatArray, labels: BoolArray, match_rate: float | None) -> None:
        is_scored = ~np.isnan(scores)
        negated, indices = np.unique(-scores[is_scored], return_inverse=True)
        self.values = -negated
        self.match_rate = match_rate or float(labels.mean())
        self.true_positive_rates, self.false_positive_rates = (
            np.r_[0, np.bincount(indices, mask[is_scored]).cumsum()] / mask.sum()
            for mask in (labels, ~labels)
        )
        self.true_matches = self.match_rate * self.true_positive_rates
        self.false_matches = (1 - self.match_rate) * self.false_positive_rates

    @property
    def precisions(self) -> FloatArray:
        return self.true_matches / (self.true_matches + self.false_matches).clip(_TOLERANCE**2)

    def get_threshold(self, cut: int) -> float:
        values = self.values
        if cut == len(values):
            return _round_down(float(values[-1]))
        if cut == 0:
            return -_round_down(-math.nextafter(values[0], math.inf))
        return _find_short_decimal(float(values[cut]), float(values[cut - 1]))

    def find_cheapest_cut(self, false_match_cost: float, missed_match_cost: float) -> int:
        costs = false_match_cost * self.false_matches - missed_match_cost * self.true_matches
        ties = np.flatnonzero(costs <= costs.min() + _TOLERANCE)
        return int(ties[len(ties) // 2])

    def find_precision_cut(self, precision: float) -> int:
        """Return the first cut with the highest recall at `precision`, or 0 if none reaches it."""
        is_precise = self.precisions >= precision - _TOLERANCE
        return int(np.argmax(self.true_positive_rates * is_precise))

    def find_recall_cut(self, recall: float, are_refusals_reviewed: bool) -> int:
        """Return the first cut that reaches `recall`, or else the highest recall."""
        rates = self.true_positive_rates
        required = recall - (1 - rates[-1] if are_refusals_reviewed else 0)
        return int(np.searchsorted(rates, min(required, rates[-1]) - _TOLERANCE))


def _select_cuts(sweep: _ThresholdSweep, goal: ThresholdGoal) -> tuple[int, int, int]:
    """Return the cuts of a `DecisionRule`. A later cut is a lower threshold."""
    if goal.precision:
        low = cut = high = sweep.find_precision_cut(goal.precision)
        if goal.recall:
            low = sweep.find_recall_cut(goal.recall, True)
    elif goal.recall:
        low = cut = high = sweep.find_recall_cut(goal.recall, False)
    else:
        false_cost, missed_cost = goal.false_match_cost, goal.missed_match_cost
        low = cut = high = sweep.find_cheapest_cut(false_cost, missed_cost)
        if review_cost := goal.review_cost:
            low = sweep.find_cheapest_cut(review_cost, missed_cost - review_cost)
            high = sweep.find_cheapest_cut(false_cost - review_cost, review_cost)
    return (max(low, cut), cut, min(high, cut)) if low > high else (cut, cut, cut)


def _make_rule(sweep: _ThresholdSweep, goal: ThresholdGoal, is_column: bool) -> DecisionRule:
    thresholds = [sweep.get_threshold(cut) for cut in _select_cuts(sweep, goal)]
    bounds = (-math.inf, math.inf) if is_column else _PROBABILITY_BOUNDS
    return DecisionRule(*np.clip(thresholds, *bounds).tolist())


def _check_goal_is_reachable(sweep: _ThresholdSweep, goal: ThresholdGoal) -> None:
    if goal.precision:
        name, target, best = "precision", goal.precision, sweep.precisions.max()
    else:
        name, target, best = "recall", goal.recall or 0, sweep.true_positive_rates[-1]
    if best < target - _TOLERANCE:
        values = {"target": target, "best": math.floor(1000 * best) / 1000}
        raise InputError(Message(f"evaluation_errors.{name}_unreachable", **values))


def compute_rule_outcome(
    labelled: LabelledScores,
    low: float | FloatArray,
    high: float | FloatArray,
    match_rate: float | None = None,
    are_refusals_reviewed: bool = False,
) -> RuleOutcome:
    """Accept the scores from `high`, reject those below `low`, and review the others."""
    scores, labels = labelled.scores, labelled.labels
    is_accepted = scores >= high
    is_rejected = scores < low if are_refusals_reviewed else ~(scores >= low)
    decisions = np.array([is_accepted, ~(is_accepted | is_rejected), is_rejected])
    rate = match_rate if match_rate and 0 < labels.mean() < 1 else float(labels.mean())
    class_weights = np.array([1 - rate, rate]) / np.bincount(labels, minlength=2).clip(1)
    weights = class_weights[labels.astype(int)]
    true_count, accepted_count = int((is_accepted & labels).sum()), int(is_accepted.sum())
    match_count, kept_count = int(labels.sum()), int((labels & ~is_rejected).sum())

    def reweight_precision(precision: float) -> float:
        weighted = class_weights * [1 - precision, precision]
        return float(weighted[1] / weighted.sum())

    lowest, highest = map(reweight_precision, compute_wilson_interval(true_count, accepted_count))
    return RuleOutcome(
        rate,
        float(weights @ is_accepted),
        float(weights @ is_rejected),
        float(weights @ decisions[1]),
        float(weights @ (is_accepted & ~labels)),
        float(weights @ (is_rejected & labels)),
        float(weights @ np.where(labels, is_accepted, scores < low)),
        reweight_precision(true_count / accepted_count) if accepted_count else math.nan,
        kept_count / match_count if match_count else math.nan,
        (lowest, highest),
        compute_wilson_interval(kept_count, match_count),
        [decisions[:, mask].sum(axis=1).tolist() for mask in (labels, ~labels)],
    )


def select_decision_rule(
    labelled: LabelledScores, goal: ThresholdGoal, dev: LabelledScores | None = None
) -> SelectedRule:
    """Select the rule for `goal` on `dev`, or else on `labelled` with a cross-validated outcome."""
    is_column, source = labelled.column is not None, dev or labelled
    folds = assign_folds(source)
    match_rate = goal.match_rate or float(labelled.labels.mean())
    sweep = _ThresholdSweep(source.scores, source.labels, match_rate)
    _check_goal_is_reachable(sweep, goal)
    rule = _make_rule(sweep, goal, is_column)
    row_rules = np.array(rule)
    if dev is None:
        sweeps = (
            _ThresholdSweep(source.scores[folds != k], source.labels[folds != k], match_rate)
            for k in range(FOLD_COUNT)
        )
        row_rules = np.array([_make_rule(each, goal, is_column) for each in sweeps])[folds].T
    low, thresholds, high = row_rules
    held_out = replace(labelled, thresholds=thresholds, selected_threshold=rule.threshold)
    outcome = compute_rule_outcome(labelled, low, high, match_rate, goal.has_review)
    return SelectedRule(goal, rule, held_out, outcome)
