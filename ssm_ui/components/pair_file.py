"""The uploaded file's first rows, with selectors for the sentence and label columns."""

from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ssm_core import InputError
from ssm_core.data.columns import (
    NO_LABEL,
    PAIR_COLUMNS,
    ColumnSelector,
    PairColumns,
    find_pair_columns,
)
from ssm_core.data.labels import PositiveSelector, count_labels, map_binary_labels, parse_grade
from ssm_core.data.pairs import expand_pair_rows, extract_pairs, record_detected_columns
from ssm_core.data.summary import ReadSummary
from ssm_core.errors import SelectionError
from ssm_core.locales.translator import Message
from ssm_ui.cache.session import get_session_result
from ssm_ui.components.language import (
    localise,
    translate,
)
from ssm_ui.components.upload import (
    get_upload_name,
    get_upload_version,
    get_uploaded_table,
    parse_upload,
    show_read_summary,
)
from ssm_ui.components.widgets import show_input_errors

_KEY = "pairs"
_UNLABELLED = Message("pair_file.no_labels")
_MAX_LISTED_GRADES = 11
_MAX_LISTED_LABELS = 100


class PairFile(NamedTuple):
    name: str
    version: str  # changes with the file and with the choice of columns and labels
    table: pd.DataFrame  # as it was read, with a row for each pair
    pairs: pd.DataFrame  # in the format of `read_pairs`


def get_pair_titles() -> dict[str, str]:
    """Return the title of each column of `read_pairs`, in the session's language."""
    return {name: translate(f"pair_file.{name}") for name in PAIR_COLUMNS}


def _detect_columns(
    key: str, version: str, table: pd.DataFrame, *selectors: ColumnSelector
) -> tuple[PairColumns | None, str]:
    """Return the cached `find_pair_columns(table, *selectors)`, or the cause of its error."""

    def find_columns() -> tuple[PairColumns | None, str]:
        try:
            return find_pair_columns(table, *selectors), ""
        except SelectionError as error:
            return None, error.cause  # the remedy names Python parameters

    return get_session_result(key, version, find_columns)


def _select_column(
    parent: DeltaGenerator, role: str, version: str, options: list[str], default: str | None
) -> str | None:
    return parent.selectbox(
        get_pair_titles()[role],
        options,
        None if default is None else options.index(default),
        format_func=localise,
        key=f"{role}_{version}",
        placeholder=translate("pair_file.choose_column"),
        persist_state="session",
    )


def _select_columns(table: pd.DataFrame, version: str) -> PairColumns:
    """Show column selectors for `table`. A selector is empty if detection is ambiguous."""
    if len(names := list(table.columns)) < 2:
        raise InputError(Message("pair_file.one_column"))
    row = st.container(horizontal=True)
    columns, cause = _detect_columns("sentences", version, table, None, None, NO_LABEL)
    first, second = columns[:2] if columns else (None, None)
    first = _select_column(row, "sentence1", version, names, first)
    second = _select_column(row, "sentence2", version, names, second)
    if not (first and second) or first == second:
        cause = cause or Message("pair_file.same_column")
        raise InputError(Message("pair_file.choose_sentences", cause=cause))
    if columns and columns.negatives and columns[:2] == (first, second):
        return columns

    version += repr([first, second])
    columns, cause = _detect_columns("label", version, table, first, second)
    options = [*(name for name in names if name not in (first, second)), _UNLABELLED]
    default = (columns.label or _UNLABELLED) if columns else None
    label = _select_column(row, "label", version, options, default)
    if not label:
        cause = cause or Message("pair_file.no_label_chosen")
        raise InputError(Message("pair_file.choose_label", cause=cause))
    return PairColumns(first, second, None if label == _UNLABELLED else label)


def _select_positive(cells: pd.Series, version: str) -> PositiveSelector:
    """Show a selector of the labels that count as a match, unless `cells` are all yes or no."""
    counts = get_session_result("label_counts", version, lambda: count_labels(cells))
    labels = map_binary_labels(counts)
    if labels is not None and len(labels) == len(counts):
        return None
    grades = [grade for cell in counts if (grade := parse_grade(cell)) is not None]
    positive: PositiveSelector
    if len(grades) > _MAX_LISTED_GRADES:
        grade = st.number_input(
            translate("pair_file.min_grade"),
            min(grades),
            max(grades),
            None,
            key=f"min_grade_{version}",
            placeholder=translate("pair_file.grade_range", low=min(grades), high=max(grades)),
            persist_state="session",
            width=320,
        )
        positive = None if grade is None else f">={grade}"
    else:
        selected = st.multiselect(
            translate("pair_file.positive"),
            list(counts)[:_MAX_LISTED_LABELS],
            format_func=lambda cell: f"{cell} (n = {counts[cell]:,})",
            key=f"positive_{version}",
            placeholder=translate(
                "pair_file.choose_labels" if labels is None else "retrieval_inputs.automatic"
            ),
            select_all=False,
            help=translate("pair_file.positive_help"),
            persist_state="session",
        )
        positive = selected or None
    if positive is None and labels is None:
        raise InputError(Message("pair_file.choose_positive", column=cells.name))
    return positive


def select_pair_file(prompt: str) -> PairFile | None:
    """Return the pair file that all tabs share, or show `prompt` or the input error."""
    if (table := get_uploaded_table(_KEY, prompt)) is None:
        return None
    selectors, version = st.container(), get_upload_version(_KEY)
    st.dataframe(table.head(100), hide_index=True, height=min(35 * len(table) + 38, 178))
    with show_input_errors():
        with selectors:
            columns = _select_columns(table, version)
            version += repr(columns)
            positive = _select_positive(table[columns.label], version) if columns.label else None
        version += repr(positive)

        def parse_pairs(summary: ReadSummary) -> PairFile:
            record_detected_columns(table, columns, (None, None, None), summary)
            rows, row_columns = expand_pair_rows(table, columns, summary)
            pairs = extract_pairs(rows, row_columns, positive, summary)
            return PairFile(get_upload_name(_KEY), version, rows.reset_index(drop=True), pairs)

        file, summary = parse_upload(_KEY, version, parse_pairs)
        show_read_summary(summary)
        return file
    return None
