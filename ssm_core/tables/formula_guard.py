"""The reversible escape that keeps a spreadsheet from evaluating a CSV cell (CSV injection)."""

import re

# Leading apostrophes are escaped too, so that removing one is the exact inverse.
_FORMULA = re.compile(r"(?![-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?\Z)'*(\s*[=+\-@]|[\t\r])")


def escape_formulas(row: list[object]) -> list[object]:
    """Prefix an apostrophe to each text in `row` that starts like a formula and is no number."""
    return [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]


def unescape_formulas(row: list[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in row]
