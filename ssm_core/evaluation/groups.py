"""Metrics by group: by the values of a column, or by any other sets of rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.arrays import IntArray
from ssm_core.data.score_columns import parse_scores
from ssm_core.evaluation.metrics import LabelledScores, Metrics, compute_metrics
from ssm_core.locales.translator import Message

MAX_VALUES = 20  # a column with more distinct values is binned, or its rarest values are merged
_MAX_NUMBERS = 10
_BIN_COUNT = 5
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T].*)?"
_DATE_PREFIX_LENGTHS = 10, 7, 4  # of a day, a month and a year


class GroupMetrics(NamedTuple):
    group: str
    model: str
    metrics: Metrics


def _format_number(value: float) -> str:
    return f"{value:.0f}" if value == round(value) else f"{value:.4g}"


def _name_number_bins(numbers: pd.Series) -> pd.Series:
    """Return the range of each number's quantile bin. Equal numbers share a bin."""
    bins = (numbers.rank(method="min") - 1) * _BIN_COUNT // len(numbers)
    titles = {
        index: " – ".join(dict.fromkeys(map(_format_number, (group.min(), group.max()))))
        for index, group in numbers.groupby(bins)
    }
    return bins.map(titles)


def _name_groups(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return the group of each of the non-blank `cells`, and the groups in display order."""
    counts = cells.value_counts()
    if cells.str.fullmatch(_ISO_DATE).all():
        periods = [cells.str[:length] for length in _DATE_PREFIX_LENGTHS]
        names = next((each for each in periods if each.nunique() <= MAX_VALUES), periods[-1])
        return names, sorted(names.unique())
    numbers = pd.Series(parse_scores(cells), cells.index)
    # A leading zero marks a code, such as a postcode, and not a quantity.
    if numbers.notna().all() and not cells.str.match(r"0\d").any():
        names = cells if len(counts) <= _MAX_NUMBERS else _name_number_bins(numbers)
        return names, names[numbers.sort_values().index].unique().tolist()
    if len(counts) <= MAX_VALUES:
        return cells, counts.index.tolist()
    frequent = counts[counts > 1].index[:MAX_VALUES].tolist()
    other = Message("groups.other", count=len(counts) - len(frequent))
    return cells.where(cells.isin(frequent), other), [*frequent, other]


def group_rows(values: pd.Series) -> dict[str, IntArray]:
    """Return the index labels of `values` by group title. Every row is in one group.

    Many numbers give quintiles, dates give days, months or years, and other text gives its
    `MAX_VALUES` most frequent values.
    """
    cells = values.astype("str").fillna("").str.strip()
    names, titles = _name_groups(cells[cells != ""])
    names = names.reindex(cells.index, fill_value=(blank := Message("slice_text.blank")))
    groups = {title: names.index[names == title].to_numpy() for title in [*titles, blank]}
    return {title: rows for title, rows in groups.items() if len(rows)}


def compute_group_metrics(
    groups: Mapping[str, IntArray], models: Mapping[str, LabelledScores]
) -> list[GroupMetrics]:
    """Evaluate each of `models` on each of `groups`, which hold row indices of the data set.

    A model has no entry for a group in which it has seen every row.
    """
    results = []
    for group, rows in groups.items():
        for model, each in models.items():
            if (mask := np.isin(each.rows, rows)).any():
                thresholds = np.broadcast_to(each.thresholds, len(mask))[mask]
                metrics = compute_metrics(each.scores[mask], each.labels[mask], thresholds)
                results.append(GroupMetrics(group, model, metrics))
    return results
