"""Cells that hold a list of sentences."""

import ast
import json
import re
from contextlib import suppress

import pandas as pd

_LIST_START = r"""\s*\[\s*(?:["']|\]\s*$)"""


def parse_list_cell(cell: str) -> list[str] | None:
    """Return the non-blank strings of a list in JSON or Python syntax, or None for other text."""
    if not re.match(_LIST_START, cell):
        return None
    for parse in json.loads, ast.literal_eval:  # pandas writes a list to CSV in Python syntax
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = parse(cell.strip())
            if isinstance(items, list) and all(isinstance(item, str | None) for item in items):
                return [item for item in items if item and item.strip()]
    return None


def explode_list_cells(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Repeat each row of `table`, with its index value, for every item in its column `name`."""
    cells = table[name].astype("str")
    if not cells.str.match(_LIST_START).any():
        return table
    lists = [[c] if (items := parse_list_cell(c)) is None else items or [""] for c in cells]
    lengths = list(map(len, lists))
    exploded = table.iloc[pd.RangeIndex(len(table)).repeat(lengths)].copy()
    exploded[name] = pd.array([item for items in lists for item in items], "str")
    return exploded
