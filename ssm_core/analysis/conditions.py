"""The predicates on the features of a pair that make slices. None uses a score or a label."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

import pandas as pd

from ssm_core.analysis.pair_features import DIFFERENCE_TYPES
from ssm_core.arrays import BoolArray
from ssm_core.locales.translator import Message, Translator, compose_text

MIN_SLICE_SIZE = 10  # pairs
_MAX_VALUES_PER_COLUMN = 40
_MAX_CONDITIONS = 400
DIFFERENCE_DESCRIPTIONS = {
    kind: Message(f"pair_conditions.differs-{kind}") for kind in DIFFERENCE_TYPES
}
GLOSS_COLUMNS = "gloss1", "gloss2"  # English translations in the Chinese challenge set
_CHALLENGE_VALUE_TABLES = {"kind": "kinds", "topic": "challenge_topics"}  # by column


class Condition(NamedTuple):
    title: str  # for `Translator.localise`
    mask: BoolArray


def _is_challenge_column(extra_columns: pd.DataFrame, column: str) -> bool:
    """Return whether `column` is from a challenge set. A user's columns are never translated."""
    columns = set(extra_columns.columns).difference(GLOSS_COLUMNS)
    return column in columns and columns == _CHALLENGE_VALUE_TABLES.keys()


def format_column_title(extra_columns: pd.DataFrame, column: str) -> str:
    """Return the title of `column`, for `Translator.localise`."""
    is_translated = _is_challenge_column(extra_columns, column)
    return Message(f"challenge_columns.{column}") if is_translated else column


def format_column_value(extra_columns: pd.DataFrame, column: str, value: str) -> str:
    """Return the title of `value` in `column`, for `Translator.localise`."""
    if not value:
        return Message("slice_text.blank")
    if not _is_challenge_column(extra_columns, column):
        return value
    table, english = _CHALLENGE_VALUE_TABLES[column], value.replace("_", " ")
    return compose_text(lambda translate: translate.get_term(table, value, english))


def format_slice_title(keys: Iterable[str], conditions: Mapping[str, Condition]) -> str:
    """Join the titles of `keys`, for `Translator.localise`. An unknown key is its own title."""
    titles = [conditions[key].title if key in conditions else key for key in keys]

    def join_titles(translate: Translator) -> str:
        return translate("slice_text.conjunction").join(map(translate.localise, titles))

    return compose_text(join_titles)


def _iter_feature_masks(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    for kind in DIFFERENCE_TYPES:
        yield f"differs-{kind}", table["difference"] == kind
    for percent in 25, 40, 55:
        yield f"overlap-under-{percent}", table["overlap"] < percent / 100
    for percent in 55, 70, 85:
        yield f"overlap-from-{percent}", table["overlap"] >= percent / 100
    for length in 6, 9, 12:
        yield f"length-to-{length}", table["length"] <= length
    for length in 12, 20, 40:
        yield f"length-over-{length}", table["length"] > length
    yield "lopsided", table["length_ratio"] <= 0.6
    for column in "negation", "numbers", "mixed":
        yield column, table[column]
    yield "unknown", table["unknown"] > 0


def _iter_column_conditions(extra_columns: pd.DataFrame) -> Iterator[tuple[str, Condition]]:
    for column in extra_columns.columns:
        column_title = format_column_title(extra_columns, column)
        counts = extra_columns[column].value_counts().head(_MAX_VALUES_PER_COLUMN)
        for value in counts.index[counts >= MIN_SLICE_SIZE]:
            value_title = format_column_value(extra_columns, column, value)
            title = Message("slice_text.equals", column=column_title, value=value_title)
            mask = (extra_columns[column] == value).to_numpy(bool)
            yield f"{column}={value}", Condition(title, mask)


def list_conditions(table: pd.DataFrame, extra_columns: pd.DataFrame) -> dict[str, Condition]:
    """Return the conditions on the features in `table` and on `extra_columns`, by URL key."""
    feature_conditions = (
        (key, Condition(Message(f"pair_conditions.{key}"), mask.to_numpy(bool)))
        for key, mask in _iter_feature_masks(table)
    )
    conditions = chain(feature_conditions, _iter_column_conditions(extra_columns))
    return dict(islice(conditions, _MAX_CONDITIONS))
