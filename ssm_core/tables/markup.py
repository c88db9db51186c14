"""Formatting a table as Markdown or LaTeX."""

import pandas as pd


def _format_cells(table: pd.DataFrame) -> pd.DataFrame:
    text = table.map(lambda cell: f"{cell:.2f}" if isinstance(cell, float) else str(cell))
    return text.mask(table.isna(), "")


def format_markdown_table(table: pd.DataFrame) -> str:
    rows = [
        list(table.columns),
        ["---"] * table.shape[1],
        *_format_cells(table).to_numpy().tolist(),
    ]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in rows)


def format_latex_table(table: pd.DataFrame) -> str:
    return _format_cells(table).to_latex(index=False, escape=True)
