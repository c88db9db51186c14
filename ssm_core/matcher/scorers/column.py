"""A score column as a system. It has a score for each row of its data set, and for no other pair.

Its name is `column:` and the column's name. Its scores are the column's values, negated if lower
values mean a match, so that every metric can treat a higher score as closer to a match.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # its subpackages are slow to import, and load on first use

from ssm_core.arrays import FloatArray
from ssm_core.data.score_columns import (
    ScoreColumn,
    get_label_values,
    get_score_columns,
    parse_scores,
    resolve_score_column,
)
from ssm_core.errors import InputError
from ssm_core.locales.names import COLUMN_PREFIX
from ssm_core.locales.translator import Message

_REVERSAL_ALPHA = 0.05


@dataclass(frozen=True)
class ColumnInfo:
    name: str  # of the column
    sign: int  # a score is the column's value times `sign`
    is_sign_detected: bool
    is_binary: bool
    threshold: float | None  # a score, or None if it must be selected on the labels


def list_column_models(pairs: pd.DataFrame) -> list[str]:
    """List the model names of the columns of `pairs` that are named as systems."""
    return [COLUMN_PREFIX + name for name in get_score_columns(pairs)]


def _are_matches_lower(values: FloatArray, pairs: pd.DataFrame) -> bool:
    """Return whether matches have significantly lower `values`, or are all below the others."""
    labels = get_label_values(pairs)
    matches, non_matches = (values[(labels == label) & ~np.isnan(values)] for label in (1, 0))
    if not (len(matches) and len(non_matches)):
        return False
    p_value = scipy.stats.mannwhitneyu(matches, non_matches, alternative="less").pvalue
    return bool(p_value < _REVERSAL_ALPHA or matches.max() < non_matches.min())


def _get_threshold(column: ScoreColumn, cells: pd.Series, values: FloatArray) -> float | None:
    """Return the threshold of `column`. Beside cells such as `85%`, 80 means 80%."""
    threshold = column.threshold
    is_above_values = threshold is not None and threshold > max(np.nanmax(values), 1)
    if is_above_values and cells.astype("str").str.contains("[%％]").any():
        return float(parse_scores(pd.Series([f"{threshold}%"]))[0])
    return threshold


def read_column_scores(model: str, pairs: pd.DataFrame) -> tuple[ColumnInfo, FloatArray]:
    """Return the score of each row of `pairs` for `model`, with NaN for a cell with no number."""
    column = resolve_score_column(pairs, ScoreColumn(model.removeprefix(COLUMN_PREFIX)))
    column = get_score_columns(pairs).get(column.name, column)
    values = parse_scores(cells := pairs[column.name])
    if not len(numbers := values[~np.isnan(values)]):
        raise InputError(Message("matcher_errors.column_without_numbers", name=column.name))
    is_binary = bool(np.isin(numbers, (0, 1)).all())
    is_detected = not (column.direction or is_binary) and _are_matches_lower(values, pairs)
    sign = -1 if is_detected or column.direction == "lower" else 1
    threshold = _get_threshold(column, cells, values)
    if threshold is None and is_binary:
        threshold = 0.5
    oriented = None if threshold is None else sign * threshold
    return ColumnInfo(column.name, sign, is_detected, is_binary, oriented), sign * values
