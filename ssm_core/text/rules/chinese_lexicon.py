"""Lookup and sampling in the Chinese lexicons."""

import re
from collections.abc import Container
from functools import cache, lru_cache
from itertools import accumulate
from random import Random

from ssm_core.text.rules.edits import Pair, Span
from ssm_core.text.rules.rule import read_lexicon
from ssm_core.text.tokenise import get_segmenter, tokenise_chinese

# A contrast is a list of meanings that exclude one another; a meaning is a list of its wordings.
Contrast = list[list[str]]


@cache
def read_lexicon_table(name: str) -> dict[str, list[list[str]]]:
    """Read lexicon `name`, grouped by first field. A full-width comma escapes a comma."""
    rows: dict[str, list[list[str]]] = {}
    for key, *fields in read_lexicon(f"zh-{name}"):
        rows.setdefault(key, []).append([field.replace("，", ",") for field in fields])
    return rows


@cache
def get_word_list(key: str) -> list[str]:
    """Return list `key` of `zh-words`, or else the sibling class that starts with `key`."""
    if key in read_lexicon_table("words"):
        return [word for row in read_lexicon_table("words")[key] for word in row]
    return [key, *read_lexicon_table("siblings")[key][0]]


@cache
def build_alternation(key: str) -> re.Pattern[str]:
    return re.compile("|".join(get_word_list(key)))


def contains_listed_word(text: str, *list_names: str) -> bool:
    return any(build_alternation(name).search(text) for name in list_names)


@cache
def read_contrasts(name: str) -> list[Contrast]:
    if name == "synonyms":
        return [[group] for group in read_lexicon("zh-synonyms")]
    rows = read_lexicon_table("frames").get(name) or read_lexicon(f"zh-{name}")
    return [[meaning.split("|") for meaning in row] for row in rows]


@cache
def get_alternatives(name: str, same: bool) -> dict[str, list[str]]:
    """Map each replaceable word of lexicon `name` to its synonyms if `same`, else its contrasts."""
    alternatives: dict[str, list[str]] = {}
    for contrast in read_contrasts(name):
        for meaning in contrast:
            others = [word for other in contrast if (other is meaning) == same for word in other]
            for word in meaning:
                alternatives.setdefault(word, []).extend(other for other in others if other != word)
    excluded = set(get_word_list("ambiguous" if same else "idiomatic"))
    return {word: words for word, words in alternatives.items() if words and word not in excluded}


def sample_wordings(name: str, same: bool, rng: Random) -> Pair:
    """Sample two wordings from lexicon `name`: of one meaning if `same`, else of two."""
    contrast = rng.choice(read_contrasts(name))
    if not same:
        first, second = rng.sample(contrast, 2)
        return rng.choice(first), rng.choice(second)
    meaning = rng.choice(contrast)
    left, right = rng.sample(meaning, 2) if len(meaning) > 1 else (meaning[0], meaning[0])
    return left, right


@cache
def _load_pos_tags() -> dict[str, str]:
    with get_segmenter().get_dict_file() as dictionary:
        fields = dictionary.read().decode().split()
    return dict(zip(fields[::3], fields[2::3], strict=True))


def get_pos_tag(word: str) -> str:
    """Return the part of speech of `word` in jieba's dictionary, or `x` if it is absent."""
    return _load_pos_tags().get(word, "x")


@lru_cache(maxsize=1 << 15)
def find_word_spans(text: str) -> tuple[Span, ...]:
    # The tokeniser drops spaces, so they are masked to preserve the offsets.
    ends = list(accumulate(map(len, tokenise_chinese(text.replace(" ", "\0")))))
    return tuple(zip([0, *ends], ends, strict=False))


def find_entry_spans(text: str, entries: Container[str], min_length: int = 1) -> list[Span]:
    """Find the longest non-overlapping word sequences of `text` that are in `entries`."""
    spans, entry_spans, previous_end = find_word_spans(text), [], 0
    for index, (start, _) in enumerate(spans):
        ends = [end for _, end in spans[index : index + 4] if text[start:end] in entries]
        if ends and start >= previous_end:
            previous_end = ends[-1]
            entry_spans.append((start, previous_end))
    return [(start, end) for start, end in entry_spans if end - start >= min_length]


def find_content_spans(text: str, tag_initials: str) -> list[Span]:
    """Find the multi-character words of `text` whose tag starts with one of `tag_initials`."""
    return [
        (start, end)
        for start, end in find_word_spans(text)
        if end - start > 1
        and get_pos_tag(text[start:end])[0] in tag_initials
        and not contains_listed_word(text[start:end], "light")
    ]
