"""Reading a user's file as a list of questions."""

import pandas as pd

from ssm_core.data.columns import ColumnSelector, find_blank_cells
from ssm_core.data.faq_columns import find_question_list_column
from ssm_core.data.list_cells import explode_list_cells
from ssm_core.data.reader import read_table
from ssm_core.data.summary import NoticeKind, ReadSummary, collect_notices
from ssm_core.tables.reader import FileSource


def read_questions(
    source: FileSource,
    *,
    question: ColumnSelector = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    summary: ReadSummary | None = None,
) -> tuple[pd.DataFrame, str]:
    """Return the table in `source`, with one question a row, and the name of their column."""
    with collect_notices(summary) as notices:
        table = read_table(
            source,
            header=header,
            sheet=sheet,
            encoding=encoding,
            selectors=[question],
            summary=notices,
        )
        column = find_question_list_column(table, question)
        return expand_question_rows(table, column, notices), column


def expand_question_rows(table: pd.DataFrame, column: str, summary: ReadSummary) -> pd.DataFrame:
    """Return `table` with a row for each item of a list cell in `column`."""
    table = explode_list_cells(table, column)
    summary.add_data_rows(NoticeKind.EXPANDED_ROWS, table.index[table.index.duplicated()])
    summary.add_data_rows(
        NoticeKind.MISSING_SENTENCES, table.index[find_blank_cells(table[column])]
    )
    return table.reset_index(drop=True)
