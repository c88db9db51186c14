"""Chinese typos that leave the intended word recognisable."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from random import Random

from ssm_core.text.rules import chinese_lexicon as lexicon
from ssm_core.text.rules.edits import Pair, replace_span
from ssm_core.text.tokenise import get_segmenter

_HAN = re.compile(r"[一-鿿]{2,}")
_PROTECTED = frozenset("不没无非未别否勿莫零一二两三四五六七八九十百千万亿半")
_FUZZY_LETTERS = re.compile(r"(?<=[zcs])h|(?<=[iea]n)g")
_COMMON_CHARACTER_COUNT = 2000


@lru_cache(maxsize=1 << 15)
def _get_pinyin(word: str) -> list[str]:
    from pypinyin import lazy_pinyin

    return lazy_pinyin(word, errors=list)


def spell_in_pinyin(word: str) -> str:
    """Return `word` as it is typed into an input method: pinyin without tones or spaces."""
    return "".join(_get_pinyin(word))


def _merge_fuzzy_pinyin(syllable: str) -> str:
    """Merge the commonly confused sounds in `syllable`: z and zh, in and ing, n and l."""
    return re.sub("^n", "l", _FUZZY_LETTERS.sub("", syllable))


@cache
def _group_characters_by_pinyin(fuzzy: bool) -> dict[str, list[str]]:
    """Group characters by exact or `fuzzy` pinyin, most frequent first as in an input method."""
    counts = get_segmenter().FREQ
    # The first level of GB 2312 holds the common characters.
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF))
    characters = [char for code in codes if (char := code.decode("gb2312")) not in _PROTECTED]
    groups: dict[str, list[str]] = {}
    for char in sorted(characters, key=lambda char: -counts.get(char, 0))[:_COMMON_CHARACTER_COUNT]:
        syllable = _get_pinyin(char)[0]
        groups.setdefault(_merge_fuzzy_pinyin(syllable) if fuzzy else syllable, []).append(char)
    return groups


def substitute_homophone(word: str, index: int, rng: Random, *, fuzzy: bool) -> str:
    syllable = _get_pinyin(word)[index]
    key = _merge_fuzzy_pinyin(syllable) if fuzzy else syllable
    options = _group_characters_by_pinyin(fuzzy).get(key, [word[index]])
    return replace_span(word, (index, index + 1), rng.choice(options[: 10 if fuzzy else 6]))


def substitute_similar_glyph(word: str, index: int, rng: Random) -> str:
    char = word[index]
    group = next((group for group in lexicon.get_word_list("look_alike") if char in group), char)
    return replace_span(word, (index, index + 1), rng.choice(group.replace(char, "") or group))


def duplicate_character(word: str, index: int, rng: Random) -> str:
    return replace_span(word, (index, index), word[index])


def transpose_characters(word: str, index: int, rng: Random) -> str:
    index = min(index, len(word) - 2)
    return replace_span(word, (index, index + 2), word[index + 1] + word[index])


def add_typo(make_typo: Callable[[str, int, Random], str], text: str, rng: Random) -> Pair | None:
    """Apply `make_typo` to a frequent word of `text`, never a personal name or yielding a word."""
    if lexicon.contains_listed_word(text, "verbatim") or len(text) < 6:
        return None
    counts = get_segmenter().FREQ
    siblings = lexicon.get_alternatives("siblings", same=False)
    antonyms = lexicon.get_alternatives("antonyms", same=False)
    spans = [
        (start, end)
        for start, end in lexicon.find_word_spans(text)
        if _HAN.fullmatch(word := text[start:end])
        and _PROTECTED.isdisjoint(word)
        and (word in siblings or counts.get(word, 0) > 30)
        and (word in siblings or not lexicon.get_pos_tag(word).startswith("nr"))
    ]
    if not spans:
        return None
    start, end = rng.choice(spans)
    typo = make_typo(text[start:end], rng.randrange(end - start), rng)
    if counts.get(typo, 0) > 30 or typo in siblings or typo in antonyms:
        return None
    return text, replace_span(text, (start, end), typo)
