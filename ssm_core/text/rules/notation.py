"""Notation rules: operators, signs, dates, product variants and identifiers.

Each rule returns two expressions in a sentence frame of `language`. With `same`, they are two
notations of one value. Otherwise they differ in one symbol that changes the meaning.
"""

import string
from random import Random

from ssm_core.text.rules.edits import Pair
from ssm_core.text.rules.rule import read_lexicon

_OPERATORS = {
    "zh": [["+", "加", "加上"], ["-", "减", "减去"], ["*", "×", "乘", "乘以"], ["/", "÷", "除以"]],
    "en": [["+", " plus "], ["-", " minus "], ["*", "×", " times "], ["/", "÷", " divided by "]],
}
_MINUS_WORDS = {"zh": "负", "en": "minus "}
# Templates within a group exclude one another.
_SIGN_GROUPS = (
    *[("{}", "-{}")] * 4,
    ("+{}", "-{}"),
    (">{}", "<{}", "={}"),
    ("≥{}", "≤{}"),
    ("{}", "{}%"),
    ("{}", "{}²", "{}³", "√{}"),
    ("${}", "£{}", "€{}", "¥{}"),
    ("{}.5", "{}5"),
    ("{}²", "{}2"),
)
_SYMBOLIC_TERMS = (("c", "c++", "c#"), ("a+", "a", "a-"), ("b+", "b", "b-"), ("f", "f#"))
_PRODUCT_SUFFIXES = ("pro", "max", "pro max", "plus", "mini", "ultra", "air", "lite", "se", "+")
_PRODUCTS = (
    *("iphone ", "ipad ", "galaxy s", "galaxy a", "pixel ", "redmi note ", "oneplus ", "mate "),
    *("surface ", "watch ", "xperia ", "reno ", "vivo x", "honor ", "kindle ", "airpods ", "ps"),
)


def _fill_frame(language: str, slot: str, expressions: Pair, rng: Random) -> Pair:
    frames = [row[1:] for row in read_lexicon(f"{language}-notation") if row[0] == slot]
    # The frames of one row mean the same, so the two sides may use different ones.
    row = rng.choice(frames)
    first_frame = rng.choice(row)
    second_frame = first_frame if rng.random() < 0.7 else rng.choice(row)
    return first_frame.replace("_", expressions[0]), second_frame.replace("_", expressions[1])


def _sample_number(rng: Random) -> int:
    return rng.randint(1, rng.choice([9, 9, 30, 99, 999]))


def vary_operator(language: str, same: bool, rng: Random) -> Pair:
    """Join the same two operands with two spellings of one operator, or with two operators."""
    left, right = _sample_number(rng), _sample_number(rng)
    if not same and left != right and rng.random() < 0.15:  # exchanged operands
        operator = rng.choice("-/")
        expressions = f"{left}{operator}{right}", f"{right}{operator}{left}"
        return _fill_frame(language, "expression", expressions, rng)
    operators = rng.sample(_OPERATORS[language], 2)
    if same:
        operators[1] = operators[0]
    first, second = (
        f"{left}{rng.choice(spellings[:1] * 2 + spellings)}{right}" for spellings in operators
    )
    return _fill_frame(language, "expression", (first, second), rng)


def vary_sign(language: str, same: bool, rng: Random) -> Pair:
    """Write one number with the same sign or unit symbol twice, or with two different ones."""
    templates = rng.sample(rng.choice(_SIGN_GROUPS), 2)
    if same:
        templates[1] = templates[0].replace("-", rng.choice(["-", _MINUS_WORDS[language]]))
    number = _sample_number(rng)
    first, second = (template.format(number) for template in templates)
    return _fill_frame(language, "number", (first, second), rng)


def vary_date(language: str, same: bool, rng: Random) -> Pair:
    """Write one date with two separators, or exchange its month and day."""
    year, (month, day) = rng.randint(1990, 2035), rng.sample(range(1, 13), 2)
    template = rng.choice(["{0}{3}{1:02}{3}{2:02}"] * 2 + ["{0}{3}{1}{3}{2}"])
    separator, other_separator = rng.sample("--//.", 2)
    first = template.format(year, month, day, separator)
    if same:
        second = template.format(year, month, day, other_separator)
    else:
        second = template.format(year, day, month, separator)
    return _fill_frame(language, "date", (first, second), rng)


def vary_product(language: str, same: bool, rng: Random) -> Pair:
    """Write one product name with and without spaces, or name two of its variants."""
    name = f"{rng.choice(_PRODUCTS)}{rng.randint(2, 20)}"
    suffix, other_suffix = rng.sample(_PRODUCT_SUFFIXES, 2)
    first = rng.choice([name, name, f"{name} {other_suffix}"])
    second = first.replace(" ", "", 1) if same else f"{name} {suffix}"
    return _fill_frame(language, "product", (first, second), rng)


def sample_identifiers(same: bool, rng: Random) -> Pair:
    """Return one order number or error code twice, or two that differ in some of their digits."""
    length = rng.choice([3, 4, 4, 5, 5, 6, 6, 7, 8, 10, 11, 14])
    digits = rng.choices(string.digits, k=length)
    other = digits.copy()
    while not same and other == digits:
        first, second = rng.sample(range(length), 2)
        if (draw := rng.random()) < 0.4:
            other[first], other[second] = other[second], other[first]
        elif draw < 0.7:
            other[first] = rng.choice(string.digits)
        else:
            other[first:] = rng.choices(string.digits, k=length - first)
    prefix = rng.choice(["", "", "", "", "#", "e", "sf", "0x", "ab-"])
    return prefix + "".join(digits), prefix + "".join(other)


def vary_identifier(language: str, same: bool, rng: Random) -> Pair:
    """Ask about one identifier twice, or about two similar ones."""
    return _fill_frame(language, "identifier", sample_identifiers(same, rng), rng)


def vary_term(language: str, same: bool, rng: Random) -> Pair:
    """Name one term twice, or two terms that differ only by a symbol, such as C and C++."""
    first, second = rng.sample(rng.choice(_SYMBOLIC_TERMS), 2)
    return _fill_frame(language, "term", (first, first if same else second), rng)
