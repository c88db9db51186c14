"""The rule type, the perturbation kinds and the lexicon reader."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from random import Random

# Maps normalised text to two different normalised texts, or to None if it does not apply.
# The first text is the input, unless the rule adds a phrase to both sides.
Rule = Callable[[str, Random], tuple[str, str] | None]

MEANING_CHANGING_KINDS = (
    "negation",
    "number",
    "entity",
    "antonym",
    "time",
    "question_type",
    "swap",
)
MEANING_PRESERVING_KINDS = ("synonym", "filler", "typo", "reorder")


@cache
def read_lexicon(name: str) -> list[list[str]]:
    """Read `lexicon/{name}.txt` as comma-separated rows, skipping blank and `#` lines."""
    lines = (files(__package__) / "lexicon" / f"{name}.txt").read_text("utf-8").splitlines()
    rows = (line.split(",") for line in lines if line and not line.startswith("#"))
    return [[field.strip() for field in row] for row in rows]
