"""Significance tests for two models evaluated on the same pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # its subpackages are slow to import, and load on first use

from ssm_core.arrays import BoolArray, IntArray
from ssm_core.errors import InputError
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.locales.translator import Message
from ssm_core.storage.finetuning import AccuracyGain

ALPHA = 0.05


@dataclass(frozen=True)
class PairedTest:
    only_first: int  # the number of pairs that only the first model predicts correctly
    only_second: int
    difference: float  # in accuracy, first minus second
    p_value: float
    pair_count: int

    @property
    def is_significant(self) -> bool:
        return self.p_value < ALPHA


def compute_mcnemar_p_value(only_first: int, only_second: int) -> float:
    """Return the exact two-sided p-value from the two counts of discordant pairs."""
    total = only_first + only_second
    return float(scipy.stats.binomtest(only_first, total).pvalue) if total else 1.0


def run_mcnemar_test(first_correct: BoolArray, second_correct: BoolArray) -> PairedTest:
    """Run the exact two-sided McNemar test on two models' per-row correctness."""
    first = int((first_correct & ~second_correct).sum())
    second = int((second_correct & ~first_correct).sum())
    p_value = compute_mcnemar_p_value(first, second)
    pair_count = len(first_correct)
    return PairedTest(first, second, (first - second) / pair_count, p_value, pair_count)


def compare_on_common_rows(
    first: LabelledScores, second: LabelledScores, excluded_rows: Sequence[int] = ()
) -> PairedTest:
    """Run McNemar's test on the rows that both models are evaluated on, less `excluded_rows`."""
    rows = np.setdiff1d(np.intersect1d(first.rows, second.rows), excluded_rows)
    if not len(rows):
        raise InputError(Message("evaluation_errors.no_common_pairs"))
    return run_mcnemar_test(
        *(each.is_correct[np.isin(each.rows, rows)] for each in (first, second))
    )


def compute_accuracy_gain(
    before: BoolArray, after: BoolArray, labels: BoolArray, groups: IntArray
) -> AccuracyGain:
    """Compute the change in balanced accuracy from per-row correctness `before` and `after`.

    Pairs that share a sentence are correlated, so the variance is clustered by `groups`.
    """
    classes, change = labels.astype(int), after.astype(float) - before
    counts = np.bincount(classes)
    weights = 0.5 / counts[classes]
    residuals = weights * (change - (np.bincount(classes, change) / counts)[classes])
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    dof = max(len(totals) - 1, 1)
    margin = float(scipy.stats.t.ppf(0.975, dof) * np.sqrt(totals @ totals * len(totals) / dof))
    margin = max(margin, 3 / len(labels))  # the rule of three, for when every row changes alike
    gain = float(weights @ change)
    interval = max(gain - margin, -1.0), min(gain + margin, 1.0)
    discordant_counts = int((change > 0).sum()), int((change < 0).sum())
    return AccuracyGain(
        float(weights @ before), float(weights @ after), interval, discordant_counts
    )
