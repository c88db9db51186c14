"""Whether a candidate should replace the current system, from their results on the same rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from ssm_core.arrays import BoolArray, FloatArray, IntArray
from ssm_core.errors import InputError
from ssm_core.evaluation.decision_rules import (
    RuleOutcome,
    ThresholdGoal,
    compute_rule_outcome,
    select_decision_rule,
)
from ssm_core.evaluation.metrics import LabelledScores, Metrics, compute_wilson_interval
from ssm_core.evaluation.significance import ALPHA
from ssm_core.storage.finetuning import MIN_EFFECT, estimate_required_pairs


class Recommendation(StrEnum):
    SWITCH = auto()
    RETUNE = auto()  # keep the current system, at another threshold
    KEEP = auto()
    INCONCLUSIVE = auto()


class Gain(NamedTuple):
    """A difference in accuracy. The interval and `p_value` are Bonferroni-corrected."""

    value: float
    low: float
    high: float
    p_value: float
    fixed_count: int
    broken_count: int


def _weight_rows(labels: BoolArray, match_rate: float) -> FloatArray:
    """Return weights that sum to 1, of which the matches have `match_rate`."""
    return np.where(labels, match_rate / labels.sum(), (1 - match_rate) / (~labels).sum())


@dataclass(frozen=True, eq=False)
class PairedSample:
    """The rows on which every system is evaluated."""

    weights: FloatArray
    sentence_ids: IntArray  # [2, rows], distinct within a row
    match_rate: float

    @classmethod
    def from_sentences(cls, first: pd.Series, second: pd.Series) -> Self:
        """Make an unweighted sample, such as of queries and their expected entries."""
        ids = pd.factorize(pd.concat([first, second]), use_na_sentinel=False)[0]
        ids = np.sort(ids.reshape(2, -1), axis=0)
        ids[1, ids[0] == ids[1]] += ids.size
        return cls(np.full(len(first), 1 / len(first)), ids, 0.5)

    @classmethod
    def from_pairs(cls, pairs: pd.DataFrame, match_rate: float | None = None) -> Self:
        labels = pairs["label"].to_numpy(bool)
        sample = cls.from_sentences(pairs["sentence1"], pairs["sentence2"])
        if match_rate is None:
            return replace(sample, match_rate=float(labels.mean()))
        return replace(sample, weights=_weight_rows(labels, match_rate), match_rate=match_rate)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.match_rate < 1

    @property
    def min_gain(self) -> float:
        """Return the least gain of practical interest. It shrinks with the rarer class."""
        return float(f"{2 * MIN_EFFECT * min(self.match_rate, 1 - self.match_rate):.1g}")

    def _sum_covariances(self, residuals: FloatArray) -> float:
        """Sum the products of `residuals` over distinct rows that share a sentence."""
        first, second = self.sentence_ids
        pair_ids = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
        by_sentence = np.bincount(self.sentence_ids.ravel(), np.tile(residuals, 2))
        by_pair = np.bincount(pair_ids, residuals)
        return float(by_sentence @ by_sentence - by_pair @ by_pair - residuals @ residuals)

    def estimate_gain(self, before: BoolArray, after: BoolArray, test_count: int = 1) -> Gain:
        """Compare per-row correctness `before` and `after`, as one of `test_count` tests.

        This is McNemar's test with continuity correction, weighted by class. Its variance has one
        extra discordant row, so that agreement on a few rows proves nothing, and includes the
        covariance of rows that share a sentence.
        """
        change, weights = after.astype(float) - before, self.weights
        value, max_weight = float(weights @ change), float(weights.max())
        variance = weights**2 @ change**2 + max_weight**2
        error = math.sqrt(variance + max(self._sum_covariances(weights * (change - value)), 0))
        margin = float(stats.norm.isf(ALPHA / 2 / test_count)) * error + max_weight
        p_value = 2 * test_count * float(stats.norm.sf((abs(value) - max_weight) / error))
        low, high = max(value - margin, -1), min(value + margin, 1)
        counts = int((change > 0).sum()), int((change < 0).sum())
        return Gain(value, low, high, min(p_value, 1), *counts)


class Decision(NamedTuple):
    recommendation: Recommendation
    best: str  # a key of `gains`
    gains: Mapping[str, Gain]  # of each candidate, over the current system at its better threshold
    retuning_gain: Gain | None  # of the current system at a cross-validated threshold
    min_gain: float
    required_pair_count: int  # to detect the gain of `best` with 80% power


def decide_switch(
    sample: PairedSample,
    candidates: Mapping[str, BoolArray],
    current: BoolArray,
    retuned: BoolArray | None = None,
    is_comparable: BoolArray | bool = True,
) -> Decision:
    """Recommend from the per-row correctness of the `candidates` and of the `current` system.

    A candidate must beat `retuned`, if given: the current system at a better threshold. A row
    that is not `is_comparable` counts as a tie.
    """
    test_count = len(candidates) + (retuned is not None)
    reference = current if retuned is None else retuned
    gains = {
        name: sample.estimate_gain(reference, np.where(is_comparable, each, reference), test_count)
        for name, each in candidates.items()
    }
    retuning_gain = None if retuned is None else sample.estimate_gain(current, retuned, test_count)

    def is_worthwhile(gain: Gain) -> bool:
        return gain.low > 0 and gain.value >= sample.min_gain

    best = max(gains, key=lambda name: (is_worthwhile(gains[name]), gains[name].value))
    if not sample.has_both_classes:  # a constant verdict would win
        recommendation = Recommendation.INCONCLUSIVE
    elif is_worthwhile(gains[best]):
        recommendation = Recommendation.SWITCH
    elif retuning_gain and is_worthwhile(retuning_gain):
        recommendation = Recommendation.RETUNE
    elif all(gain.high < sample.min_gain or gain.low > 0 for gain in gains.values()):
        recommendation = Recommendation.KEEP
    else:
        recommendation = Recommendation.INCONCLUSIVE
    value, low, high, *_ = gains[best]
    required_count = estimate_required_pairs(value, (high - low) / 2, len(sample))
    return Decision(recommendation, best, gains, retuning_gain, sample.min_gain, required_count)


def reweight_metrics(labelled: LabelledScores, match_rate: float) -> Metrics:
    """Return the metrics of `labelled` at `match_rate`. Recall and AUC do not depend on it."""
    metrics, weights = labelled.metrics, _weight_rows(labelled.labels, match_rate)
    outcome = compute_rule_outcome(labelled, labelled.thresholds, labelled.thresholds, match_rate)
    effective_count = round(1 / float(weights @ weights))  # Kish's
    precisions = np.array([outcome.precision, *outcome.precision_interval])
    recalls = np.array([metrics.recall, *metrics.intervals["recall"]])
    f1, *f1_interval = np.nan_to_num(stats.hmean([precisions, recalls])).tolist()
    low, high = compute_wilson_interval(round(outcome.accuracy * effective_count), effective_count)
    intervals = metrics.intervals | {
        "accuracy": (min(low, outcome.accuracy), max(high, outcome.accuracy)),
        "precision": outcome.precision_interval,
        "f1": tuple(f1_interval),
    }
    return replace(
        metrics, accuracy=outcome.accuracy, precision=outcome.precision, f1=f1, intervals=intervals
    )


def compute_automation(labelled: LabelledScores, goal: ThresholdGoal) -> RuleOutcome:
    """Return the held-out outcome of the review band for the precision and recall of `goal`.

    If no threshold reaches the precision, no pair is accepted without review.
    """
    for is_accepting in True, False:
        try:
            selected = select_decision_rule(
                labelled, goal if is_accepting else replace(goal, precision=None)
            )
        except InputError:
            continue
        if is_accepting:
            return selected.outcome
        low = selected.held_out.thresholds
        return compute_rule_outcome(labelled, low, math.inf, goal.match_rate, True)
    return compute_rule_outcome(labelled, -math.inf, math.inf, goal.match_rate, True)
