"""Score columns: another system's output in a column of the pairs.

The columns that a user named are kept in `DataFrame.attrs`, which Parquet stores with the rows.
"""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Literal

import numpy as np
import pandas as pd

from ssm_core.arrays import FloatArray
from ssm_core.data.column_roles import get_column_role, normalise_column_name
from ssm_core.data.columns import PAIR_COLUMNS
from ssm_core.data.labels import parse_label
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message

type Direction = Literal["higher", "lower"]

_ATTRIBUTE = "score_columns"
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)(%?)", re.IGNORECASE)
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?%?")
_SCORE_NAME = re.compile(
    "score|predict|pred$|^pred|proba|prob$|confidence|similarity|cosine|distance|logit"
    "|得分|分[数數]|打分|[预預][测測]|概率|置信|相似度|距[离離]"
)
_PREDICTION_NAME = re.compile("predict|pred$|^pred|verdict|[预預][测測]|判定")
_OUTCOME = re.compile(
    r"[tf][pn]|(in)?correct|right|wrong|error|(true|false|missed|refused)[ _-]?"
    r"(positive|negative|(non.?)?match)|正[确確]|[错錯][误誤]|[误誤漏][判报報]"
)
_VERDICT = re.compile(
    "dup|match|same|differ|similar|accept|reject|^(yes|no|true|false)$|重[复複]|匹配|相[同似]|不同"
)
_MAX_VERDICT_VALUES = 3  # such as accept, reject and review
_MIN_VERDICT_AGREEMENT = 0.8  # balanced accuracy of a text column's best mapping to the labels
_SAMPLE_ROWS = 1_000
_MIN_LABEL_AGREEMENT = 0.65  # balanced accuracy of a yes/no column, in either direction


@dataclass(frozen=True)
class ScoreColumn:
    """A column to evaluate as a system. `direction` names the values that mean a match."""

    name: str
    threshold: float | None = None  # in the column's units; None cross-validates one
    direction: Direction | None = None  # None detects it

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(Message("data_errors.threshold_not_finite", threshold=self.threshold))
        if self.direction not in (None, "higher", "lower"):
            raise InputError(Message("data_errors.invalid_direction", direction=self.direction))


def _parse_number(text: str, is_comma_decimal: bool) -> float:
    if is_comma_decimal and "," in text:
        text = text.replace(".", "").replace(",", ".")
    if not (match := _NUMBER.fullmatch(text.replace(",", ""))):
        return math.nan
    number = float(Decimal(match[1]).scaleb(-2) if match[2] else match[1])
    return number if math.isfinite(number) else math.nan


def _normalise_number(cell: str) -> str:
    return re.sub(r"[\s']", "", unicodedata.normalize("NFKC", cell)).replace("−", "-")


def parse_scores(cells: pd.Series) -> FloatArray:
    """Return the number in each of `cells`, or NaN. `85%` is 0.85, and yes and no are 1 and 0.

    A comma is a decimal separator, unless it separates thousands in every number that has one.
    """
    codes, distinct = pd.factorize(cells.astype("str").fillna(""))
    texts = [*map(_normalise_number, distinct)]
    is_comma_decimal = any(
        "," in text and not _GROUPED_NUMBER.fullmatch(text) and _parse_number(text, True) < math.inf
        for text in texts
    )
    numbers = np.array([_parse_number(text, is_comma_decimal) for text in texts], float)[codes]
    if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
        labels = np.array([*map(parse_label, distinct)], float)[codes]
        # Among mostly numbers, a word such as `failed` marks a missing score.
        if np.isfinite(labels).sum() > 2 * np.isfinite(numbers).sum():
            return np.where(np.isnan(numbers), labels, numbers)
    return numbers


def parse_score_column(text: str, names: Collection[str]) -> ScoreColumn:
    """Parse `NAME[:THRESHOLD][:higher|lower]`. One of the column `names` is never split."""
    column = ScoreColumn(text)
    while column.name not in names and ":" in column.name:
        name, _, suffix = column.name.rpartition(":")
        threshold = _parse_number(_normalise_number(suffix), True)
        if suffix in ("higher", "lower") and column.direction is None:
            column = ScoreColumn(name, column.threshold, "lower" if suffix == "lower" else "higher")
        elif column.threshold is None and not math.isnan(threshold):
            column = replace(column, name=name, threshold=threshold)
        else:
            break
    return column


def list_other_columns(pairs: pd.DataFrame) -> list[str]:
    return [name for name in pairs.columns if name not in PAIR_COLUMNS]


def resolve_score_column(pairs: pd.DataFrame, column: str | ScoreColumn) -> ScoreColumn:
    """Return `column` with the name that it has in `pairs`, where letter case may differ."""
    names = list_other_columns(pairs)
    if isinstance(column, str):  # a bare name keeps the threshold and direction that it has
        column = get_score_columns(pairs).get(column) or parse_score_column(column, names)
    found = [name for name in names if name.casefold() == column.name.strip().casefold()]
    if column.name not in names and len(found) != 1:
        remedy = (
            Message("data_errors.choose_score_column", names=", ".join(map(repr, names[:20])))
            if names
            else Message("data_errors.add_score_column")
        )
        raise InputError(
            Message("data_errors.unknown_score_column", name=column.name, remedy=remedy)
        )
    return column if column.name in names else replace(column, name=found[0])


def get_score_columns(pairs: pd.DataFrame) -> dict[str, ScoreColumn]:
    """Return the columns of `pairs` that are named as systems, by column name."""
    stored = pairs.attrs.get(_ATTRIBUTE, ())
    return {each["name"]: ScoreColumn(**each) for each in stored if each["name"] in pairs}


def name_score_columns(pairs: pd.DataFrame, columns: Iterable[str | ScoreColumn]) -> pd.DataFrame:
    """Return a copy of `pairs` in which exactly `columns` are named as systems."""
    resolved = (resolve_score_column(pairs, column) for column in columns)
    named = pairs.copy(deep=False)
    named.attrs = {_ATTRIBUTE: list({each.name: asdict(each) for each in resolved}.values())}
    return named


def get_label_values(pairs: pd.DataFrame) -> FloatArray:
    """Return each row's label as 1, 0 or NaN."""
    if "label" not in pairs:
        return np.full(len(pairs), np.nan)
    return pairs["label"].to_numpy(float, na_value=np.nan)


def list_numeric_columns(pairs: pd.DataFrame) -> list[str]:
    """List the other columns of `pairs` in which most non-blank cells are numbers, yes or no."""
    names = []
    for name in list_other_columns(pairs):
        cells = pairs[name].astype("str").fillna("")
        sample = cells[cells != ""].head(_SAMPLE_ROWS // 10)
        if np.isfinite(parse_scores(sample)).sum() > len(sample) / 2:
            names.append(name)
    return names


def list_likely_score_columns(pairs: pd.DataFrame) -> list[str]:
    """List the numeric columns whose name or values suggest a system's output."""
    sample = pairs.iloc[:: len(pairs) // _SAMPLE_ROWS + 1]
    labels = get_label_values(sample)

    def is_likely(name: str) -> bool:
        values = parse_scores(sample[name])
        if _SCORE_NAME.search(normalise_column_name(name)) or (values % 1 > 0).any():
            return True
        classes = [values[(labels == label) & ~np.isnan(values)] for label in (0, 1)]
        if not all(len(each) and np.isin(each, (0, 1)).all() for each in classes):
            return False
        agreement = (1 + abs(float(classes[1].mean() - classes[0].mean()))) / 2
        return get_column_role(name) == "label" or agreement >= _MIN_LABEL_AGREEMENT

    return list(filter(is_likely, list_numeric_columns(sample)))


def list_prediction_columns(pairs: pd.DataFrame) -> list[str]:
    """List the columns that hold a system's scores, verdicts or outcomes, as numbers or as text."""
    sample = pairs.iloc[:: len(pairs) // _SAMPLE_ROWS + 1]
    labels = get_label_values(sample)

    def is_prediction(name: str) -> bool:
        cells = sample[name].astype("str").fillna("").str.strip().str.lower().to_numpy()
        values = set(cells) - {""}
        if _PREDICTION_NAME.search(normalise_column_name(name)):
            return True
        if values and all(map(_OUTCOME.fullmatch, values)):
            return True
        if len(values) > _MAX_VERDICT_VALUES or not {0, 1} <= set(labels):
            return False
        if not any(map(_VERDICT.search, values)):  # a team or a source can also track the label
            return False
        shares = pd.crosstab(cells, labels, normalize="columns")
        return bool(shares.max(axis="columns").sum() / 2 >= _MIN_VERDICT_AGREEMENT)

    numeric = list_likely_score_columns(pairs)
    return [name for name in list_other_columns(pairs) if name in numeric or is_prediction(name)]
