import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_core.evaluation.groups import MAX_VALUES, compute_group_metrics, group_rows
from ssm_core.evaluation.metrics import LabelledScores


def count_groups(values):
    return [(title, len(rows)) for title, rows in group_rows(pd.Series(values)).items()]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["web", "app", "app", ""], [("app", 2), ("web", 1), ("blank", 1)]),
        (["10", "9", "10"], [("9", 1), ("10", 2)]),
        (range(50), [(f"{low} – {low + 9}", 10) for low in range(0, 50, 10)]),
        ([0] * 80 + [*range(1, 21)], [("0", 80), ("1 – 20", 20)]),
        (pd.date_range("2026-01-01", periods=59).astype(str), [("2026-01", 31), ("2026-02", 28)]),
        (["a", "a", *(f"id{n}" for n in range(30))], [("a", 2), ("(30 other values)", 30)]),
    ],
)
def test_values_are_grouped_by_their_type(values, expected):
    assert count_groups(values) == expected


@given(st.lists(st.one_of(st.text(max_size=4), st.floats().map(str)), min_size=1, max_size=40))
def test_groups_partition_the_rows(values):
    groups = group_rows(pd.Series(values))
    assert sorted(np.concatenate(list(groups.values()))) == list(range(len(values)))
    assert len(groups) <= MAX_VALUES + 2


def test_each_model_is_evaluated_on_its_own_rows_of_a_group():
    labels = np.array([True, False, True])
    models = {
        "all": LabelledScores(np.array([0.9, 0.9, 0.9]), labels, 0.5, np.arange(3)),
        "unseen": LabelledScores(np.array([0.1]), labels[2:], np.array([0.5]), np.array([2])),
    }
    results = compute_group_metrics({"a": np.array([1, 0]), "b": np.array([2])}, models)
    assert [(group, model, metrics.n, metrics.accuracy) for group, model, metrics in results] == [
        ("a", "all", 2, 0.5),
        ("b", "all", 1, 1.0),
        ("b", "unseen", 1, 0.0),
    ]
