"""Token-level differences between two sentences."""

from functools import lru_cache
from itertools import groupby

import regex
from rapidfuzz.distance import LCSseq

from ssm_core.text.normalise import normalise_text

MarkedSpans = list[tuple[str, bool]]

# A number, a word in a script with spaces, or else one grapheme cluster.
_TOKEN = regex.compile(
    r"\d+(?:[.,]\d+)*|(?:(?=[\p{L}--\p{Han}])\X)+(?:['’]\p{Latin}+)?|\X", regex.V1
)
_MAX_LENGTH = 5_000  # characters; alignment takes quadratic time
_normalise_token = lru_cache(10_000)(normalise_text)


def _merge_spans(tokens: list[str], indices: list[int], changed: list[bool]) -> MarkedSpans:
    """Merge `tokens` into spans, given a `changed` flag for each token at `indices`.

    Other tokens, such as spaces, are marked if they lie between two changed tokens.
    """
    spans: MarkedSpans = []
    offset = start = 0
    for differs, run in groupby(changed):
        stop = start + len(list(run))
        if differs:
            low, high = indices[start], indices[stop - 1] + 1
            spans += ("".join(tokens[offset:low]), False), ("".join(tokens[low:high]), True)
            offset = high
        start = stop
    spans.append(("".join(tokens[offset:]), False))
    return [(text, differs) for text, differs in spans if text]


def marked_spans(first: str, second: str) -> tuple[MarkedSpans, MarkedSpans]:
    """Split `first` and `second` into `(text, differs)` spans that concatenate to the input.

    Chinese is compared by character and English by word, after normalisation. Text of more than
    5,000 characters is returned unmarked.
    """
    if max(len(first), len(second)) > _MAX_LENGTH:
        return [(first, False)], [(second, False)]
    tokens = _TOKEN.findall(first), _TOKEN.findall(second)
    keys = [list(map(_normalise_token, side)) for side in tokens]
    indices = [[index for index, key in enumerate(side) if key] for side in keys]
    changed = [[True] * len(side) for side in indices]
    first_keys, second_keys = ([key for key in side if key] for side in keys)
    for block in LCSseq.editops(first_keys, second_keys).as_matching_blocks():
        for flags, start in zip(changed, (block.a, block.b), strict=True):
            flags[start : start + block.size] = [False] * block.size
    first_spans, second_spans = map(_merge_spans, tokens, indices, changed, strict=True)
    return first_spans, second_spans
