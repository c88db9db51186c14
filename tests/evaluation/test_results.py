from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as reference

from ssm_core.evaluation import curves
from ssm_core.evaluation.claims import Verdict, evaluate_claims
from ssm_core.evaluation.metrics import compute_metrics
from ssm_core.evaluation.results import build_results_table
from ssm_core.evaluation.significance import run_mcnemar_test
from ssm_core.evaluation.thresholds import (
    find_best_threshold,
    fit_calibration,
)
from ssm_core.locales.translator import Translator
from ssm_core.report.findings import format_paired_test
from ssm_core.storage.benchmarks import BenchmarkResults
from ssm_core.storage.config import Calibration
from ssm_core.storage.history import History
from ssm_core.storage.record import LabelledLogits
from ssm_core.tables.markup import format_latex_table, format_markdown_table
from tests.fake_results import make_result

RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(0, 2, 20_000)
SCORES = expit(LOGITS)
LABELS = RANDOM.random(len(LOGITS)) < SCORES


def test_metrics_agree_with_scikit_learn():
    scores = SCORES.round(1)  # with ties
    metrics, predictions = compute_metrics(scores, LABELS, 0.6), scores >= 0.6
    for name in "accuracy", "precision", "recall", "f1":
        expected = getattr(reference, f"{name}_score")(LABELS, predictions)
        assert getattr(metrics, name) == pytest.approx(expected)
    assert metrics.auc == pytest.approx(reference.roc_auc_score(LABELS, scores))
    fpr, tpr = curves.compute_roc_curve(SCORES, LABELS)
    area = reference.roc_auc_score(LABELS, SCORES)
    assert np.trapezoid(tpr, fpr) == pytest.approx(area, abs=0.001)


def test_a_perfect_auc_on_few_rows_has_a_wide_interval():
    metrics = compute_metrics(np.array([0.9, 0.8, 0.2, 0.1, 0.3]), np.arange(5) < 2, 0.5)
    assert metrics.auc == 1
    assert metrics.intervals["auc"] == pytest.approx((0.342, 1), abs=0.001)


def test_intervals_cover_the_truth_about_95_times_in_100():
    population = compute_metrics(SCORES, LABELS, 0.5)
    samples = [
        compute_metrics(SCORES[offset::100], LABELS[offset::100], 0.5) for offset in range(100)
    ]
    for name in population.intervals:
        covered = [
            s.intervals[name][0] <= getattr(population, name) <= s.intervals[name][1]
            for s in samples
        ]
        assert 88 <= sum(covered) <= 99, name


def test_refused_rows_count_in_accuracy_and_recall_only():
    metrics = compute_metrics(
        np.array([0.9, 0.1, np.nan, np.nan]), np.array([1, 0, 1, 0], bool), 0.5
    )
    assert (metrics.n, metrics.refused, metrics.accuracy, metrics.recall) == (4, 2, 0.5, 0.5)
    assert (metrics.precision, metrics.auc, metrics.confusion) == (1, 1, (1, 0, 1, 1, 1))
    assert metrics.confusion.scale_to_thousand(0.5) == (250, 0, 250, 500)


@pytest.mark.slow
def test_page_metrics_equal_those_of_the_scored_file(paste_cells, read_summary_table, fake_model):
    rows = ["退货吗\t退货吧\t1", "开门吗\t关门吗\t0", "发票\t运费\t0", "？？\t运费\t0"]
    app = paste_cells("Score a file", "\n".join(["sentence1\tsentence2\tlabel", *rows]))
    app.selectbox("score_model").set_value(fake_model).run()
    scored, displayed = app.dataframe[-1].value.dropna(subset="score"), read_summary_table(app)
    labels = scored["label"].astype(int)
    precision = reference.precision_score(labels, scored["match"] == "Match")
    assert displayed["Precision"][0].startswith(f"{100 * precision:.1f}")
    auc = reference.roc_auc_score(labels, scored["score"])
    assert displayed["AUC"][0].startswith(f"{100 * auc:.1f}")
    assert displayed["Refused"][0] == 1


def test_calibration_undoes_a_distortion():
    calibration = fit_calibration(LabelledLogits(3 * LOGITS + 3, LABELS))
    assert (calibration.slope, calibration.offset, calibration.threshold) == pytest.approx(
        (1 / 3, -1, 0.5), abs=0.06
    )


def test_costs_and_the_match_rate_move_the_threshold_as_theory_says():
    assert find_best_threshold(SCORES, LABELS, false_match_cost=4) == pytest.approx(0.8, abs=0.04)
    assert find_best_threshold(SCORES, LABELS, match_rate=0.8) == pytest.approx(0.2, abs=0.04)


def test_mcnemar():
    first = np.array([1] * 9 + [0] + [1] * 10, bool)
    second = np.array([0] * 9 + [1] + [1] * 10, bool)
    test = run_mcnemar_test(first, second)
    assert test.p_value == pytest.approx(2 * 11 / 1024)
    translate = Translator("en")
    finding, statistics = format_paired_test(run_mcnemar_test(second, first), "B", "A", translate)
    assert "A leads B by 40.0 points" in finding
    assert "Right only for B: 1 pairs. Right only for A: 9" in statistics
    assert "too close" in format_paired_test(run_mcnemar_test(first, first), "A", "B", translate)[0]


def get_verdict(claim, accuracies):
    results = {name: make_result(name, accuracy) for name, accuracy in accuracies.items()}
    return next(each.verdict for each in evaluate_claims(results) if each.claim == claim)


@pytest.mark.parametrize(
    ("claim", "accuracies", "expected"),
    [
        ("mgfsn_beats_dff", {"mgfsn": 0.85, "dff-o-char": 0.84}, Verdict.REPRODUCED),
        ("mgfsn_beats_dff", {"mgfsn": 0.83, "dff-o-char": 0.84}, Verdict.NOT_REPRODUCED),
        ("mgfsn_beats_dff", {"mgfsn": 0.85}, Verdict.INCONCLUSIVE),
        (
            "mgfsn_beats_dff",
            {"mgfsn": 0.85, "dff-o-char": 0.84, "dff-o-char.seed2": 0.86},
            Verdict.INCONCLUSIVE,
        ),
        ("mgfsn_beats_bimpm", {"mgfsn": 0.836}, Verdict.INCONCLUSIVE),
        ("mgfsn_beats_bimpm", {"mgfsn": 0.85}, Verdict.REPRODUCED),
    ],
)
def test_verdicts_follow_the_records(claim, accuracies, expected):
    assert get_verdict(claim, accuracies) == expected


def test_each_corpus_has_its_own_verdict():
    accuracies = {"dff-o-char": 0.86, "dff-o-word": 0.86, "dff-o-en": 0.86}
    claims = evaluate_claims({name: make_result(name, value) for name, value in accuracies.items()})
    verdicts = {each.corpus: each.verdict for each in claims if each.claim == "dff_beats_bimpm"}
    assert verdicts == {"lcqmc": Verdict.REPRODUCED, "quora": Verdict.NOT_REPRODUCED}
    assert [each.corpus for each in claims if each.claim == "mgfsn_beats_bimpm"] == ["lcqmc"]


def test_the_difference_from_the_paper_uses_the_uncalibrated_output():
    result = make_result("mgfsn", 0.85, calibration=Calibration(1, 0, 0.9))
    table = build_results_table({"mgfsn": replace(result, history=History(1))}, BenchmarkResults())
    assert table.loc["mgfsn", "accuracy"] < 80
    assert table.loc["mgfsn", "difference"] == pytest.approx(85 - 84.41)


def test_curves_use_the_scored_rows():
    scores, labels = np.array([0.9, 0.1, np.nan, np.nan]), np.array([1, 0, 1, 0], bool)
    fpr, tpr = curves.compute_roc_curve(scores, labels)
    assert np.trapezoid(tpr, fpr) == 1
    recall, precision = curves.compute_precision_recall_curve(scores, labels)
    assert (recall[0], precision[0], precision[-1]) == (0.5, 0.5, 1)
    assert np.array(curves.compute_calibration_curve(scores, labels)).tolist() == [
        [0.1, 0.9],
        [0, 1],
    ]
    assert np.size(curves.compute_calibration_curve(scores[2:], labels[2:])) == 0


def test_tables_paste_as_markdown_and_latex():
    table = pd.DataFrame({"Model": ["a_b|c"], "F1 %": [1.234], "Paper": [np.nan]})
    assert format_markdown_table(table).splitlines()[2] == "| a_b\\|c | 1.23 |  |"
    assert "F1 \\%" in format_latex_table(table)
    assert "a\\_b" in format_latex_table(table)
