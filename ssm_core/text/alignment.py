"""Mapping a model's tokens back to the text as it was typed."""

from typing import NamedTuple

import regex
from rapidfuzz.distance import LCSseq

from ssm_core.text.normalise import fold_texts

_GRAPHEME_CLUSTER = regex.compile(r"\X")


class TokenGroup(NamedTuple):
    """The model tokens `start` to `stop`, which are displayed as one token."""

    text: str
    start: int
    stop: int


def split_graphemes(text: str) -> list[str]:
    """Split `text` into the characters that a reader sees, such as 👍🏽 or 🇨🇳."""
    return _GRAPHEME_CLUSTER.findall(text)


def _map_equal_characters(source: str, target: str) -> dict[int, int]:
    """Map each index of `source` to its index in `target`, for their common subsequence."""
    return {
        block.a + offset: block.b + offset
        for block in LCSseq.editops(source, target).as_matching_blocks()
        for offset in range(block.size)
    }


def group_tokens(typed: str, normalised: str, tokens: list[str]) -> list[TokenGroup]:
    """Spell the `tokens` of `normalised` as in `typed`, and merge those of one grapheme cluster.

    A token that the tokeniser rewrote, such as the `not` of `can't`, keeps its spelling.
    """
    graphemes = split_graphemes(typed)
    folded = [text.replace(" ", "") for text in fold_texts(graphemes)]
    grapheme_indices = [index for index, text in enumerate(folded) for _ in text]
    target = normalised.replace(" ", "")
    if len(target) != len(grapheme_indices):  # characters composed across two clusters
        target = "".join(folded)
    target_indices = _map_equal_characters("".join(tokens).replace(" ", ""), target)

    groups: list[TokenGroup] = []
    group_graphemes: set[int] = set()
    offset = 0
    for index, token in enumerate(tokens):
        span = range(offset, offset := offset + len(token.replace(" ", "")))
        if not span or not all(character in target_indices for character in span):
            groups.append(TokenGroup(token, index, index + 1))
            group_graphemes = set()
            continue
        token_graphemes = {grapheme_indices[target_indices[character]] for character in span}
        if token_graphemes.isdisjoint(group_graphemes):
            start, group_graphemes = index, token_graphemes
        else:
            start, group_graphemes = groups.pop().start, group_graphemes | token_graphemes
        text = "".join(graphemes[each] for each in sorted(group_graphemes))
        groups.append(TokenGroup(text, start, index + 1))
    return groups
