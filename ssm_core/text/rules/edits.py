"""Language-independent edit operations."""

import re
from functools import partial
from random import Random

from ssm_core.text.normalise import normalise_text
from ssm_core.text.rules.rule import Rule

Pair = tuple[str, str]
Span = tuple[int, int]
# A pattern, and the templates that may replace a match of it.
Rewrite = tuple[re.Pattern[str], list[str]]


def replace_span(text: str, span: Span, replacement: str) -> str:
    return text[: span[0]] + replacement + text[span[1] :]


def apply_rewrite(rewrites: list[Rewrite], text: str, rng: Random) -> Pair | None:
    """Apply a random matching item of `rewrites` at its first match in `text`."""
    matches = [(match, options) for pattern, options in rewrites if (match := pattern.search(text))]
    if not matches:
        return None
    match, templates = rng.choice(matches)
    return text, replace_span(text, match.span(), match.expand(rng.choice(templates)))


def perturb_digits(digits: str, rng: Random) -> str:
    """Return a number that differs from `digits` by one digit, a zero or reversal."""
    draw = rng.random()
    if digits.isdecimal() and digits[0] != "0" and not re.fullmatch(r"(?:19|20)\d\d", digits):
        if draw < 0.2:
            return digits[:-1] if digits.endswith("00") else digits + "0"
        if draw < 0.3 and digits[-1] != "0" and digits != digits[::-1]:
            return digits[::-1]
    indices = [index for index, char in enumerate(digits) if char.isdecimal()]
    round_number_indices = indices[:1] + indices[2:3] if draw > 0.9 else indices[:1]
    index = rng.choice(round_number_indices if digits[-1] == "0" else indices[-2:])
    new_digit = rng.choice([char for char in "123456789" if char != digits[index]])
    return digits[:index] + new_digit + digits[index + 1 :]


def _apply_rule(rule: Rule, text: str, rng: Random) -> Pair | None:
    if not text.strip() or (pair := rule(text, rng)) is None:
        return None
    # Rules add only normalised words, so ASCII text needs only its whitespace collapsed.
    first, second = (
        " ".join(side.split()) if side.isascii() else normalise_text(side) for side in pair
    )
    return (first, second) if first and second and first != second else None


def validate_rule_outputs(rules: dict[str, list[Rule]]) -> dict[str, list[Rule]]:
    """Wrap `rules` so that each returns two different normalised texts or None."""
    return {kind: [partial(_apply_rule, rule) for rule in rules[kind]] for kind in rules}
