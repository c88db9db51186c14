"""Meaning-preserving English noise: fillers, punctuation and typos."""

import re
from functools import cache
from random import Random

from ssm_core.text.rules import english_lexicon as lexicon
from ssm_core.text.rules.edits import Pair, replace_span

_LONG_WORD = re.compile(r"(?<![\w'-])[a-z]{5,}(?![\w'-])")
# A typo in a word's first letter or negative prefix could change its meaning.
_PROTECTED_PREFIX = re.compile(r"non|dis|un|i[nmlr]|de|.")
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SUBJECT = re.compile(r"^(?:how|why|where|when|what) (?:do|can|should|did|would) (?:i|you|we) ")
_HESITATIONS = ("actually", "just", "um", "uh,", "like,", "you know,", "basically", "er")


def add_filler(text: str, rng: Random) -> Pair | None:
    changed, draw = text, rng.random()
    if draw < 0.7:
        changed = f"{rng.choice(lexicon.read_word_lists()['opener'])} {changed}"
    if draw > 0.45:
        changed = changed.rstrip("?") + "," if rng.random() < 0.2 else changed
        changed = f"{changed} {rng.choice(lexicon.read_word_lists()['closer'])}"
    return text, changed


def add_hesitation(text: str, rng: Random) -> Pair | None:
    """Insert a hesitation after the subject of `text`, or else change its final punctuation."""
    if match := _SUBJECT.match(text):
        return text, f"{match[0]}{rng.choice(_HESITATIONS)} {text[match.end() :]}"
    if rng.random() < 0.7:
        return None
    return text, text.rstrip("?.! ") + rng.choice(["", "", "??", "???", "?!", "...", ".", " ?"])


@cache
def _get_known_words() -> frozenset[str]:
    return lexicon.get_word_set("protected").union(
        word
        for name in ("synonyms", "antonyms", "siblings")
        for section in lexicon.read_sections(name)
        for group in lexicon.read_groups(name, section)
        for entry in group
        for word in entry.split()
    )


def add_typo(text: str, rng: Random) -> Pair | None:
    """Drop, double, transpose or mistype one letter of a long word of `text`."""
    protected = lexicon.get_word_set("protected")
    matches = [match for match in _LONG_WORD.finditer(text) if match[0] not in protected]
    if not matches:
        return None
    match = rng.choice(matches)
    word = match[0]
    index = rng.randrange(len(_PROTECTED_PREFIX.findall(word)[0]), len(word) - 1)
    letter, following = word[index], word[index + 1]
    typos = [letter * 2 + following, following + letter]
    if len(word) > 5:  # In a short word, these often produce another real word.
        row = next(row for row in _KEYBOARD_ROWS if letter in row)
        column = row.index(letter)
        adjacent = rng.choice(row[max(0, column - 1) : column] + row[column + 1 : column + 2])
        typos += [following, following, adjacent + following, letter + adjacent + following]
    typo = word[:index] + rng.choice(typos) + word[index + 2 :]
    if typo in _get_known_words() or typo.removesuffix("s") in _get_known_words():
        return None
    return text, replace_span(text, match.span(), typo)


@cache
def _read_misspellings() -> list[list[str]]:
    return [entry.split() for entry in lexicon.read_word_lists()["misspelling"]]


def misspell_word(text: str, rng: Random) -> Pair | None:
    """Replace a word of `text` with a common misspelling, or drop a space."""
    words = text.split(" ")
    candidates = [pair for pair in _read_misspellings() if pair[0] in words]
    if candidates and rng.random() < 0.8:
        correct, misspelled = rng.choices(candidates, [len(pair[0]) ** 2 for pair in candidates])[0]
        words[words.index(correct)] = misspelled
        return text, " ".join(words)
    index = rng.randrange(len(words))
    pair = words[index : index + 2]
    can_join = all(map(str.isalpha, pair)) and lexicon.get_word_set("protected").isdisjoint(pair)
    has_prefix_word = not {"no", "not", "in", "a"}.isdisjoint(pair)
    if not can_join or has_prefix_word or "".join(pair) in _get_known_words():
        return None
    return text, " ".join([*words[:index], "".join(pair), *words[index + 2 :]])
