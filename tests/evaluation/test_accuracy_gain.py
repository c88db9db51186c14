import numpy as np
import pytest

from ssm_core.evaluation.significance import compute_accuracy_gain
from ssm_core.storage.finetuning import AccuracyGain, FinetuningResult, SplitSizes


def test_a_constant_prediction_has_no_gain_on_imbalanced_labels():
    labels = np.arange(1_000) < 100
    gain = compute_accuracy_gain(labels, ~labels, labels, np.arange(1_000))
    assert (gain.before, gain.after) == pytest.approx((0.5, 0.5))


def test_copies_of_a_pair_do_not_narrow_the_interval():
    before, after, labels = np.random.default_rng(0).random((3, 200)) < [[0.6], [0.8], [0.5]]
    columns = before, after, labels, np.arange(200)
    gain = compute_accuracy_gain(*columns)
    assert gain.interval[0] < gain.after - gain.before < gain.interval[1]
    paired_margin = 1.96 * (after * 1.0 - before).std() / 200**0.5
    assert np.ptp(gain.interval) / 2 == pytest.approx(paired_margin, rel=0.05)
    duplicated = compute_accuracy_gain(*(np.tile(column, 9) for column in columns))
    assert duplicated.interval == pytest.approx(gain.interval)


@pytest.mark.parametrize(
    ("test_size", "interval", "expected"),
    [
        (500, (0.02, 0.1), "Fine-tuning helped"),
        (500, (-0.02, 0.1), "too small to tell"),
        (50_000, (-0.005, 0.005), "less than one point"),
        (500, (-0.1, -0.02), "made it worse"),
        (40, (-0.1, 0.3), "too small to tell"),
    ],
)
def test_the_verdict_follows_the_interval(test_size, interval, expected):
    parts, gain = SplitSizes(900, test_size, test_size, 0, {}), AccuracyGain(0.7, 0.75, interval)
    assert (
        expected
        in FinetuningResult("new", "old", "lcqmc", "", parts, gain, {}, {}, (0.9, 0.8)).verdict()
    )


def compare_discordant_pairs(fixed_count, broken_count, pair_count):
    rows = np.arange(pair_count)
    before, after = rows >= fixed_count, rows < pair_count - broken_count
    gain = compute_accuracy_gain(before, after, rows % 2 == 0, rows)
    parts = SplitSizes(900, 100, pair_count, 0, {})
    return FinetuningResult("new", "old", "lcqmc", "", parts, gain, {}, {}, (0.9, 0.8))


def test_an_inconclusive_verdict_gives_a_test_size_and_no_advice():
    result = compare_discordant_pairs(30, 21, 300)
    # McNemar's sample size at 80% power: 2.8 ** 2 * discordant rate / difference ** 2.
    assert result.required_pair_count == pytest.approx(2.8**2 * 0.17 / 0.03**2, rel=0.1)
    assert "fixed: 30; broken: 21. A test set of about 1,500 pairs" in result.verdict()
    assert "约需1,500个测试句对" in result.verdict("zh")
    assert "Keep" not in result.verdict()
    larger = compare_discordant_pairs(150, 105, 1_500)
    assert (larger.is_improvement, larger.required_pair_count) == (True, None)
