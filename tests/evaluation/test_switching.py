"""The recommendation, from per-row correctness."""

import numpy as np
import pandas as pd
import pytest

from ssm_core.evaluation.decision_rules import ThresholdGoal
from ssm_core.evaluation.metrics import LabelledScores, compute_metrics
from ssm_core.evaluation.switching import (
    PairedSample,
    Recommendation,
    compute_automation,
    decide_switch,
    reweight_metrics,
)


def make_sample(count, match_rate=None, distinct_count=None):
    """Make a sample of alternating labels, which repeats after `distinct_count` rows."""
    ids = np.arange(count) % (distinct_count or count)
    pairs = pd.DataFrame({"sentence1": ids, "sentence2": -ids - 1, "label": np.arange(count) % 2})
    return PairedSample.from_pairs(pairs, match_rate)


def make_correctness(count, accuracy):
    return np.arange(count) < accuracy * count


@pytest.mark.parametrize(
    ("count", "candidate", "retuned", "expected"),
    [
        (1_000, 0.8, None, Recommendation.SWITCH),
        (1_000, 0.6, None, Recommendation.KEEP),
        (1_000, 0.7, None, Recommendation.KEEP),
        (20_000, 0.705, None, Recommendation.KEEP),  # significant, but of no practical interest
        (20, 0.9, None, Recommendation.INCONCLUSIVE),
        (20, 0.7, None, Recommendation.INCONCLUSIVE),
        (1_000, 0.8, 0.8, Recommendation.RETUNE),
        (1_000, 0.9, 0.8, Recommendation.SWITCH),
    ],
)
def test_recommendation_against_a_current_accuracy_of_70_percent(
    count, candidate, retuned, expected
):
    decision = decide_switch(
        make_sample(count),
        {"new": make_correctness(count, candidate)},
        make_correctness(count, 0.7),
        make_correctness(count, retuned) if retuned else None,
    )
    assert decision.recommendation == expected


def test_the_best_of_many_equal_candidates_is_rarely_recommended():
    sample, generator = make_sample(300), np.random.default_rng(0)
    switch_count = 0
    for _ in range(100):
        current, *others = generator.random((11, 300)) < 0.7
        decision = decide_switch(sample, dict(enumerate(others)), current)
        switch_count += decision.recommendation == Recommendation.SWITCH
        assert all((g.p_value < 0.05) == (g.low > 0 or g.high < 0) for g in decision.gains.values())
    assert switch_count <= 5


def test_more_candidates_need_more_evidence():
    current, candidate = make_correctness(100, 0.7), make_correctness(100, 0.78)
    for count, expected in (1, Recommendation.SWITCH), (10, Recommendation.INCONCLUSIVE):
        candidates = dict.fromkeys(range(count), candidate)
        assert decide_switch(make_sample(100), candidates, current).recommendation == expected


def test_repeated_pairs_are_no_further_evidence():
    current, candidate = (np.tile(make_correctness(20, value), 50) for value in (0.7, 0.8))
    sample = make_sample(1_000, distinct_count=20)
    assert sample.estimate_gain(current, candidate).low < 0
    assert make_sample(1_000).estimate_gain(current, candidate).low > 0


def test_the_match_rate_can_reverse_the_recommendation():
    is_match, is_hard = np.arange(1_000) % 2 == 1, np.arange(1_000) < 400
    current, candidates = ~(is_match & is_hard), {"new": is_match | ~is_hard}
    for rate, expected in (0.9, Recommendation.SWITCH), (0.1, Recommendation.KEEP):
        decision = decide_switch(make_sample(1_000, rate), candidates, current)
        assert decision.recommendation == expected
        assert decision.gains["new"].value == pytest.approx(0.4 * rate - 0.4 * (1 - rate))


def test_reweighted_metrics_equal_those_of_resampled_rows():
    scores, labels = np.array([0.9, 0.8, 0.2, 0.7, 0.1, np.nan]), np.arange(6) < 3
    actual = reweight_metrics(LabelledScores(scores, labels, 0.5, np.arange(6)), 0.1)
    counts = np.where(labels, 1, 9)
    expected = compute_metrics(scores.repeat(counts), labels.repeat(counts), 0.5)
    for name in "accuracy", "precision", "recall", "f1":
        assert getattr(actual, name) == pytest.approx(getattr(expected, name))
        assert actual.intervals[name][0] < getattr(actual, name) < actual.intervals[name][1]


def test_an_unreachable_precision_leaves_the_matches_to_review():
    scores = np.repeat([0.9, 0.1], 50)
    labels = (scores > 0.5) & (np.arange(100) % 2 == 0)
    labelled = LabelledScores(scores, labels, 0.5, np.arange(100))
    outcome = compute_automation(labelled, ThresholdGoal(0.95, 0.95))
    assert (outcome.accepted, outcome.rejected) == (0, pytest.approx(0.5))
