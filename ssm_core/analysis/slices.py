"""Slice finding: subsets of pairs with a significantly higher error rate.

Every condition is tested alone and in conjunction with each other one, by Fisher's exact test.
The Bonferroni correction limits the family-wise error rate to `ALPHA`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, stats

from ssm_core.analysis.cases import Cases
from ssm_core.analysis.conditions import MIN_SLICE_SIZE, Condition, format_slice_title
from ssm_core.arrays import BoolArray, FloatArray, IntArray, Interval
from ssm_core.evaluation.metrics import compute_wilson_interval
from ssm_core.evaluation.significance import ALPHA
from ssm_core.locales.translator import Translator

_MIN_EFFECT = 0.2  # relative; on a large data set, a negligible increase can be significant


@dataclass(frozen=True)
class Slice:
    conditions: tuple[str, ...]  # for `Filters`
    title: str  # for `Translator.localise`
    size: int
    errors: int
    overall_error_rate: float  # of all rows that were searched

    @property
    def error_rate(self) -> float:
        return self.errors / self.size

    @property
    def interval(self) -> Interval:
        """Return the 95% Wilson interval of `error_rate`, not corrected for selection bias."""
        return compute_wilson_interval(self.errors, self.size)

    @property
    def excess_errors(self) -> float:
        """Return the error count minus the count expected at `overall_error_rate`."""
        return self.errors - self.size * self.overall_error_rate

    def __str__(self) -> str:
        rates = {"rate": self.error_rate, "overall_rate": self.overall_error_rate}
        return Translator("en")("slice_text.summary", title=self.title, size=self.size, **rates)


def compute_fisher_p_values(
    errors: ArrayLike, sizes: ArrayLike, total_errors: ArrayLike, total_size: ArrayLike
) -> FloatArray:
    """Return the one-sided p-value of `errors` in `sizes` rows drawn from `total_size` rows."""
    return np.asarray(stats.hypergeom.sf(np.asarray(errors) - 1, total_size, total_errors, sizes))


def _sum_intersections(masks: sparse.csr_array, weights: FloatArray | BoolArray) -> FloatArray:
    """Sum `weights` over the rows that satisfy each two `masks`: [conditions, conditions]."""
    return (masks.multiply(weights).tocsr() @ masks.T).toarray()


def _exceeds_min_effect(errors: IntArray, sizes: IntArray, expected: FloatArray) -> BoolArray:
    return errors - expected > _MIN_EFFECT * np.minimum(expected, sizes - expected)


def _find_significant_slices(
    masks: sparse.csr_array, is_error: BoolArray
) -> tuple[IntArray, IntArray, IntArray, FloatArray]:
    """Return the condition indices ([2, slices]), sizes, error counts and corrected alphas."""
    size_matrix = _sum_intersections(masks, np.ones(len(is_error))).astype(np.int64)
    error_matrix = _sum_intersections(masks, is_error).astype(np.int64)
    indices = np.argwhere(np.triu(size_matrix >= MIN_SLICE_SIZE)).T
    is_single = indices[0] == indices[1]
    # ALPHA is split equally between the single conditions and the conjunctions.
    alphas = ALPHA / 2 / np.where(is_single, is_single.sum(), (~is_single).sum())
    sizes, errors = size_matrix[*indices], error_matrix[*indices]
    passes = _exceeds_min_effect(errors, sizes, sizes * is_error.mean())
    p_values = compute_fisher_p_values(errors[passes], sizes[passes], is_error.sum(), len(is_error))
    passes[passes] = p_values < alphas[passes]
    for parents in indices:  # a conjunction must also be significant within each of its conditions
        tested = passes & ~is_single
        totals = error_matrix.diagonal()[parents[tested]], size_matrix.diagonal()[parents[tested]]
        p_values = compute_fisher_p_values(errors[tested], sizes[tested], *totals)
        passes[tested] = p_values < alphas[tested]
    return indices[:, passes], sizes[passes], errors[passes], alphas[passes]


def find_slices(
    conditions: Mapping[str, Condition], is_error: BoolArray, max_count: int = 8
) -> list[Slice]:
    """Return up to `max_count` slices of `conditions`, ranked by their excess of `is_error`.

    A slice is dropped if its intersection with higher-ranked slices accounts for its errors.
    """
    keys = list(conditions)
    if not keys or not is_error.any():
        return []
    masks = sparse.csr_array(np.array([conditions[key].mask for key in keys])).astype(float)
    indices, sizes, errors, alphas = _find_significant_slices(masks, is_error)
    overall_rate = float(is_error.mean())
    candidates = np.argsort(sizes * overall_rate - errors, kind="stable")
    strata = np.zeros(len(is_error), np.int64)  # equal for rows in the same selected slices
    slices: list[Slice] = []
    while len(candidates) and len(slices) < max_count:
        best, candidates = candidates[0], candidates[1:]
        best_keys = tuple(dict.fromkeys(keys[index] for index in indices[:, best]))
        title = format_slice_title(best_keys, conditions)
        slices.append(Slice(best_keys, title, int(sizes[best]), int(errors[best]), overall_rate))
        in_slice = np.logical_and.reduce([conditions[key].mask for key in best_keys])
        strata = np.unique(2 * strata + in_slice, return_inverse=True)[1]
        stratum_rates = np.bincount(strata, is_error) / np.bincount(strata)
        expected = _sum_intersections(masks, stratum_rates[strata])[*indices[:, candidates]]
        observed, trials = errors[candidates], sizes[candidates]
        p_values = stats.binom.sf(observed - 1, trials, np.minimum(expected / trials, 1))
        is_significant = p_values < alphas[candidates]
        candidates = candidates[is_significant & _exceeds_min_effect(observed, trials, expected)]
    return slices


def weak_slices(cases: Cases, label: bool | None = None) -> list[Slice]:
    """Find the weak slices of `cases`, or only of the cases whose label is `label`."""
    rows = slice(None) if label is None else cases.table["label"].to_numpy() == label
    conditions = {
        key: Condition(title, mask[rows]) for key, (title, mask) in cases.conditions.items()
    }
    return find_slices(conditions, cases.is_error[rows])
