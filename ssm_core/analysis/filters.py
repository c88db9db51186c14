"""Row filters for cases. All filters that are set are combined with AND."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ssm_core.analysis.cases import OUTCOME_NAMES, Cases
from ssm_core.analysis.error_tokens import contains_token
from ssm_core.arrays import IntArray, Interval
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.text.normalise import normalise_text


@dataclass(frozen=True)
class Filters:
    outcome: str = "all"  # `errors`, `correct`, `refused`, or one of `OUTCOME_NAMES`
    score: Interval | None = None  # ranges are inclusive
    overlap: Interval | None = None
    length: Interval | None = None
    unknown: bool | None = None  # whether the pair has an out-of-vocabulary token
    differences: tuple[str, ...] = ()  # any of these values of `difference`
    search: str = ""  # every space-separated term occurs in one of the sentences
    token: str = ""  # occurs as a whole token
    conditions: tuple[str, ...] = ()  # keys of `Cases.conditions`
    equals: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by extra column
    contains: Mapping[str, str] = field(default_factory=dict)


def _validate_filters(cases: Cases, filters: Filters) -> None:
    for kind, names, valid_names in (
        ("outcome", [filters.outcome], ["all", "errors", "correct", "refused", *OUTCOME_NAMES]),
        ("column", [*filters.equals, *filters.contains], list(cases.extra_columns.columns)),
        ("slice", filters.conditions, list(cases.conditions)),
    ):
        for name in names:
            if name not in valid_names:
                raise InputError(Message(f"analysis_errors.unknown_{kind}", name=name))


def select(cases: Cases, filters: Filters, candidate_rows: IntArray | None = None) -> IntArray:
    """Return the indices of the cases that pass `filters`, among `candidate_rows` if given.

    The order is that of `candidate_rows`, or else of `cases.table`.
    """
    _validate_filters(cases, filters)
    table, mask = cases.table, np.ones(len(cases.table), bool)
    if filters.outcome in OUTCOME_NAMES:
        mask &= (table["outcome"] == filters.outcome).to_numpy()
    elif filters.outcome == "refused":
        mask &= table["score"].isna().to_numpy()
    elif filters.outcome != "all":
        mask &= cases.is_error == (filters.outcome == "errors")
    for name in "score", "overlap", "length":
        if bounds := getattr(filters, name):
            values = table[name].to_numpy()
            mask &= (bounds[0] <= values) & (values <= bounds[1])
    if filters.unknown is not None:
        mask &= (table["unknown"].to_numpy() > 0) == filters.unknown
    if filters.differences:
        mask &= table["difference"].isin(filters.differences).to_numpy()
    for key in filters.conditions:
        mask &= cases.conditions[key].mask
    for column, allowed in filters.equals.items():
        mask &= cases.extra_columns[column].isin(allowed).to_numpy()
    for column, term in filters.contains.items():
        mask &= cases.extra_columns[column].str.contains(term, case=False, regex=False).to_numpy()
    for term in {normalise_text(term) for term in filters.search.split()}:
        mask[mask] = cases.texts[mask].str.contains(term, regex=False).to_numpy()
    if filters.token:
        mask[mask] = contains_token(cases.texts[mask], normalise_text(filters.token))
    return np.flatnonzero(mask) if candidate_rows is None else candidate_rows[mask[candidate_rows]]
