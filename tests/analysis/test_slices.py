import numpy as np
import pandas as pd
import pytest

from ssm_core.analysis.conditions import Condition
from ssm_core.analysis.slices import find_slices
from ssm_core.data.score_columns import list_prediction_columns

ROW_COUNT = 4_000


def make_conditions(**masks):
    return {name: Condition(name, rows) for name, rows in masks.items()}


def make_noise_conditions(random, rows=ROW_COUNT):
    shares = np.geomspace(0.005, 0.6, 40)
    return make_conditions(
        **{f"noise{n}": random.random(rows) < share for n, share in enumerate(shares)}
    )


@pytest.mark.parametrize("seed", range(5))
def test_true_slice_is_found_and_correlated_slices_are_dropped(seed):
    random = np.random.default_rng(seed)
    weak = random.random(ROW_COUNT) < 0.06
    is_error = random.random(ROW_COUNT) < np.where(weak, 0.5, 0.1)
    conditions = make_noise_conditions(random) | make_conditions(
        wider=weak | (random.random(ROW_COUNT) < 0.3),
        narrower=weak & (random.random(ROW_COUNT) < 0.6),
        weak=weak,
        duplicate=weak.copy(),
    )
    (weak_slice,) = find_slices(conditions, is_error)
    assert weak_slice.conditions == ("weak",)
    assert (weak_slice.size, weak_slice.errors) == (weak.sum(), is_error[weak].sum())
    assert (
        weak_slice.overall_error_rate
        < weak_slice.interval[0]
        < weak_slice.error_rate
        < weak_slice.interval[1]
    )


def test_family_wise_error_rate_is_at_most_alpha():
    random = np.random.default_rng(0)
    results = [
        find_slices(make_noise_conditions(random, 1_000), random.random(1_000) < rate)
        for rate in np.linspace(0.02, 0.6, 100)
    ]
    assert sum(map(bool, results)) <= 5


def test_small_slice_fails_the_bonferroni_correction():
    is_error = np.arange(ROW_COUNT) % 2 == 0
    spurious = is_error & (np.arange(ROW_COUNT) < 20)  # 10 errors in 10 rows: 1 in 1,000 by chance
    tens = {f"ten{n}": np.arange(ROW_COUNT) // 10 == n for n in range(2, 200)}
    assert find_slices(make_conditions(spurious=spurious, **tens), is_error) == []


def test_conjunction_is_titled_with_both_conditions():
    random = np.random.default_rng(1)
    short, numeric = random.random((2, ROW_COUNT)) < 0.3
    is_error = random.random(ROW_COUNT) < np.where(short & numeric, 0.6, 0.1)
    (weak_slice,) = find_slices(
        make_noise_conditions(random) | make_conditions(short=short, numeric=numeric), is_error
    )
    assert str(weak_slice).startswith(f"short, and numeric: {(short & numeric).sum()} pairs, ")


def test_slices_rank_by_excess_errors_and_include_a_much_worse_subset():
    random = np.random.default_rng(2)
    index = np.arange(ROW_COUNT)
    large, core, small = index < 1_200, index < 60, index >= ROW_COUNT - 100
    is_error = random.random(ROW_COUNT) < np.select([core, large, small], [1, 0.35, 0.9], 0.05)
    slices = find_slices(make_conditions(core=core, small=small, large=large), is_error)
    assert [weak_slice.title for weak_slice in slices] == ["large", "small", "core"]


@pytest.mark.parametrize("is_error", [[], [True], [False] * 50, [True] * 50])
def test_constant_outcome_yields_no_slices(is_error):
    assert (
        find_slices(make_conditions(half=np.arange(len(is_error)) < 25), np.array(is_error, bool))
        == []
    )


@pytest.mark.parametrize(
    ("name", "values", "is_prediction"),
    [
        ("prod", ["DUP", "NEW", "DUP", "NEW"], True),
        ("result", ["TP", "false positive", "Missed match", "TN"], True),
        ("llm_verdict", ["a", "b", "c", "d"], True),
        ("v1", ["0.93", "0.2", "0.4", "0.1"], True),
        ("team", ["cards", "loans", "cards", "loans"], False),
        ("channel", ["web", "web", "app", "app"], False),
        ("kind", ["typo", "negation", "synonym", "number"], False),
    ],
)
def test_prediction_columns_are_recognised_without_being_named(name, values, is_prediction):
    pairs = pd.DataFrame({name: values * 5, "label": [1, 0] * 10})
    assert list_prediction_columns(pairs) == ([name] if is_prediction else [])
