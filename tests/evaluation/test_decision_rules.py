import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import precision_recall_curve

from ssm_core import InputError, Matcher
from ssm_core.evaluation.decision_rules import ThresholdGoal, select_decision_rule
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.evaluation.thresholds import assign_folds

_random = np.random.default_rng(0)
SCORES = expit(_random.normal(0, 2, 20_000))
LABELS = _random.random(len(SCORES)) < SCORES  # the scores are calibrated


def make_scores(scores=SCORES, labels=LABELS):
    return LabelledScores(scores, labels, 0.5, np.arange(len(labels)))


def test_a_target_gets_the_best_point_of_the_precision_recall_curve():
    precisions, recalls, _ = precision_recall_curve(LABELS, SCORES)
    threshold = select_decision_rule(make_scores(), ThresholdGoal(precision=0.95)).rule.threshold
    assert LABELS[threshold <= SCORES].mean() >= 0.95
    assert (SCORES[LABELS] >= threshold).mean() == recalls[precisions >= 0.95].max()
    threshold = select_decision_rule(make_scores(), ThresholdGoal(recall=0.9)).rule.threshold
    assert (SCORES[LABELS] >= threshold).mean() == recalls[recalls >= 0.9].min()


def test_a_review_band_meets_both_targets():
    scores = np.where(np.arange(len(SCORES)) % 50, SCORES, np.nan)
    _, (low, _, high), _, outcome = select_decision_rule(
        make_scores(scores), ThresholdGoal(0.95, 0.99)
    )
    assert (outcome.precision, outcome.recall) == pytest.approx((0.95, 0.99), abs=0.005)
    automated = np.mean((scores < low) | (scores >= high))  # a refused pair is reviewed
    assert outcome.automated == pytest.approx(automated, abs=0.01)
    assert np.sum(outcome.counts) == len(scores)


def test_costs_give_the_bayes_rule_for_calibrated_scores():
    goal = ThresholdGoal(false_match_cost=4, missed_match_cost=2, review_cost=0.4)
    assert select_decision_rule(make_scores(), goal).rule == pytest.approx(
        (0.2, 2 / 3, 0.9), abs=0.04
    )
    low, _, high = select_decision_rule(make_scores(), replace(goal, review_cost=2)).rule
    assert low == high


def test_a_lower_match_rate_needs_a_higher_threshold_for_the_same_precision():
    own, rare = (
        select_decision_rule(make_scores(), ThresholdGoal(0.8, match_rate=rate))
        for rate in (None, 0.1)
    )
    assert own.outcome.match_rate == LABELS.mean()
    assert rare.rule.threshold > own.rule.threshold + 0.2
    low, high = rare.outcome.precision_interval
    assert 0.7 < low < 0.8 < high < 0.9


def test_each_row_is_judged_at_a_threshold_selected_without_it():
    labelled = make_scores(SCORES[:40], LABELS[:40])
    goal, folds = ThresholdGoal(match_rate=0.5), assign_folds(labelled)
    thresholds = select_decision_rule(labelled, goal).held_out.thresholds
    for fold in set(folds):
        others = make_scores(SCORES[:40][folds != fold], LABELS[:40][folds != fold])
        assert set(thresholds[folds == fold]) == {select_decision_rule(others, goal).rule.threshold}
    with pytest.raises(InputError, match="at least 2 scored matches and 2 non-matches, got 1"):
        select_decision_rule(replace(labelled, labels=np.arange(40) == 0), goal)


def test_cross_validation_removes_the_optimism_on_random_labels():
    in_sample, cross_validated = [], []
    for offset in range(0, 4_000, 20):
        scores, labels = SCORES[offset : offset + 20], np.arange(20) % 2 == 0
        selected = select_decision_rule(make_scores(scores, labels), ThresholdGoal())
        in_sample.append(np.mean((scores >= selected.rule.threshold) == labels))
        cross_validated.append(selected.held_out.is_correct.mean())
    assert np.mean(in_sample) > 0.58
    assert np.mean(cross_validated) == pytest.approx(0.5, abs=0.03)


def test_an_unreachable_target_names_the_best_value():
    labelled = make_scores(np.array([0.9, 0.8, 0.7, 0.1]), np.array([0, 1, 1, 0], bool))
    with pytest.raises(InputError, match=r"precision of 95.0%.*highest is 66.6%"):
        select_decision_rule(labelled, ThresholdGoal(0.95))


def test_the_command_saves_the_rule_that_it_prints(ssm, fake_model, tmp_path):
    rows = [
        ("甲乙丙丁戊己"[: 1 + n % 5], "甲乙丙丁戊己", int(n % 5 + n % 2 > 2)) for n in range(60)
    ]
    path = tmp_path / "pairs.csv"
    pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]).to_csv(path, index=False)
    arguments = "threshold", path, "--model", fake_model, "--precision", 1, "--recall", 1
    assert "80.0% of pairs are automated" in ssm(*arguments)[1]
    assert Matcher.load(fake_model).threshold == 0.5
    record = json.loads(ssm(*arguments, "--save", "--json")[1])
    point = Matcher.load(fake_model).infos["zh"].operating_point
    assert [point.threshold, [*point.review_band]] == [record["threshold"], record["review_band"]]
    assert ssm("threshold", path, "--precision", 95)[2].startswith("precision must be above 0")
