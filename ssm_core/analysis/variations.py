"""Edited forms of one pair, made by the rules that make training pairs."""

from random import Random
from typing import NamedTuple

from ssm_core.text.normalise import normalise_texts
from ssm_core.text.rules.rule import MEANING_PRESERVING_KINDS
from ssm_core.text.rules.variations import apply_rules

VARIATION_KINDS = "negation", "number", "swap", "synonym"


class Variation(NamedTuple):
    kind: str
    first: str
    second: str
    # The index of the edited sentence. None if no rule could edit either sentence: `first` and
    # `second` are then two forms of one sentence with a phrase added.
    side: int | None

    @property
    def keeps_meaning(self) -> bool:
        return self.kind in MEANING_PRESERVING_KINDS


def _make_variation(pair: list[str], language: str, kind: str, rng: Random) -> Variation | None:
    fallback = None
    for side in 1, 0:
        for before, after in apply_rules(pair[side], language, kind, rng):
            if before != pair[side]:
                fallback = fallback or Variation(kind, before, after, None)
            elif after != pair[1 - side]:  # an identical pair scores 1 with every model
                first, second = (pair[0], after) if side else (after, pair[1])
                return Variation(kind, first, second, side)
    return fallback


def variations(first: str, second: str, language: str, seed: int = 0) -> list[Variation]:
    """Return a normalised variation of `first` and `second` for each applicable rule kind."""
    pair, rng = normalise_texts([first, second]), Random(seed)
    candidates = (_make_variation(pair, language, kind, rng) for kind in VARIATION_KINDS)
    return [variation for variation in candidates if variation]
