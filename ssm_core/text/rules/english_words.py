"""English rules that substitute or insert a lexicon entry or a number."""

import re
from collections import defaultdict
from functools import cache
from random import Random

from ssm_core.text.rules import english_lexicon as lexicon
from ssm_core.text.rules.edits import Pair, perturb_digits, replace_span
from ssm_core.text.rules.english_frames import append_phrase, fill_frame

_TOKEN = re.compile(r"[\w$][\w+#%&'-]*(?:[.:/]\w+)*")
_MAX_ENTRY_WORDS = 4
_VERB_CUE = re.compile(r"(?:\b(?:i|you|we|they|to|can|should|will|not|please|people|one)|n't) $")
_NOUN_CUE = re.compile(r"\b(?:the|an?|my|your|his|her|their|best|good|some|any|what|of) $")
_PHRASE_END = r"(?=[?.,]|$| (?:in|on|for|of|to|with|from|is|are|at|and|or|that)\b)"
_NOUN_SLOT = re.compile(rf"\b(?:the|my|an?|your) (?!best|most|same|lot)([a-z]{{3,}}){_PHRASE_END}")
_SLOTS = {
    "noun": _NOUN_SLOT,
    "name": re.compile(rf"\b(?:in|on|about|with|from) ([a-z]{{5,}}){_PHRASE_END}"),
    "verb": re.compile(r"\b(?:(?:do|can|should) i|how to|way to) ([a-z]+) (?=(?:my|an?|the) )"),
    "adjective": re.compile(rf"\b(?:the|my|an?|your) ()(?!best|most|same|lot)[a-z]+{_PHRASE_END}"),
}

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_ORDINAL_DIGITS = "1st 2nd 3rd 4th 5th 6th 7th 8th 9th 10th"
_DIGITS = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)*(?!\d|[bcp]\b|st\b|nd\b|rd\b|th\b)")
_COUNT = re.compile(rf"(?<![^ ])(?:[1-9]\d?|{'|'.join(_UNITS.split()[2:])})(?= [a-z]+s\b)")


@cache
def _index_entries(name: str, sections: tuple[str, ...]) -> dict[str, list[tuple[str, list[str]]]]:
    """Map each word form in `sections` of lexicon `name` to its roles and their replacements."""
    index = defaultdict(list)
    for section in sections:
        for group in lexicon.read_groups(name, section):
            ambiguous = [word for word in group if word in lexicon.get_word_set("ambiguous")]
            excluded = set(ambiguous).union(*lexicon.list_inflections(ambiguous, section))
            for form in [group, *lexicon.list_inflections(group, section)]:
                role = "inflected" if section == "verb" and form is not group else section
                for word in form:
                    others = [other for other in form if other != word]
                    if others and word not in excluded:
                        index[word].append((role, others))
    return dict(index)


def _fits_context(role: str, before: str) -> bool:
    if role == "inflected":
        return not _NOUN_CUE.search(before)
    if role == "noun":
        return not _VERB_CUE.search(before)
    return role != "verb" or bool(_VERB_CUE.search(before))


def substitute_entries(
    name: str, sections: tuple[str, ...], text: str, rng: Random, max_count: int = 1
) -> Pair | None:
    """Replace up to `max_count` entries in `text`, favouring long ones, which are rarer."""
    index = _index_entries(name, sections)
    spans = [token.span() for token in _TOKEN.finditer(text)]
    candidates, previous_end = [], 0
    for token_index, (start, _) in enumerate(spans):
        for _, end in reversed(spans[token_index : token_index + _MAX_ENTRY_WORDS]):
            if start >= previous_end and (word := text[start:end]) in index:
                previous_end, before = end, text[max(0, start - 8) : start]
                options = [others for role, others in index[word] if _fits_context(role, before)]
                # An entry that recurs, or occurs with its replacement, is the question's topic.
                if options and text.count(word) == 1:
                    replacement = rng.choice(rng.choice(options))
                    if replacement not in text or replacement in word:
                        candidates.append((rng.random() * len(word), start, end, replacement))
    chosen = sorted(candidates, reverse=True)[: rng.randint(1, max_count)]
    changed = text
    for start, end, replacement in sorted((edit[1:] for edit in chosen), reverse=True):
        changed = lexicon.join_with_article_agreement(changed[:start], replacement, changed[end:])
    return text, changed


def _insert_in_slot(slot: str, words: list[str], text: str, rng: Random) -> Pair | None:
    """Insert each of the two `words` in the same position, chosen independently of them."""
    draw = rng.random()
    if draw < 0.4 and slot in _SLOTS and (match := _SLOTS[slot].search(text)):
        before, after = text[: match.start(1)], ("" if match[1] else " ") + text[match.end(1) :]
    elif draw < 0.6:
        (phrase,) = fill_frame([rng.choice(lexicon.read_word_lists()[f"{slot} slot"])], rng)
        before, _, after = append_phrase(text, phrase).rpartition("_")
    else:
        (frame,) = fill_frame([rng.choice(lexicon.read_word_lists()[f"{slot} frame"])], rng)
        before, _, after = frame.partition("_")
    first, second = (lexicon.join_with_article_agreement(before, word, after) for word in words)
    return first, second


@cache
def _list_slot_groups(name: str, sections: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    return [
        ("adjective" if section == "negated" else section, group)
        for section in sections
        for group in lexicon.read_groups(name, section)
    ]


def insert_entries(name: str, sections: tuple[str, ...], text: str, rng: Random) -> Pair | None:
    """Insert two members of a random group of lexicon `name`, covering words the corpus lacks."""
    slot, group = rng.choice(_list_slot_groups(name, sections))
    return _insert_in_slot(slot, rng.sample(group, 2), text, rng)


def format_english_numeral(number: int) -> str:
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" {format_english_numeral(number % size)}" if number % size else ""
            return f"{format_english_numeral(number // size)} {name}{rest}"
    if number < 20:
        return _UNITS.split()[number]
    tens, units = _TENS.split()[number // 10 - 2], number % 10
    return f"{tens}-{format_english_numeral(units)}" if units else tens


def change_number(text: str, rng: Random) -> Pair | None:
    if not (matches := [*_DIGITS.finditer(text), *_COUNT.finditer(text)]):
        return None
    match = rng.choice(matches)
    number = match[0]
    changed = (
        format_english_numeral(rng.randint(2, 20))
        if number.isalpha()
        else perturb_digits(number, rng)
    )
    return text, replace_span(text, match.span(), changed)


def respell_number(text: str, rng: Random) -> Pair | None:
    if not (match := _COUNT.search(text)):
        return None
    count = match[0]
    spelling = (
        str(_UNITS.split().index(count)) if count.isalpha() else format_english_numeral(int(count))
    )
    return text, replace_span(text, match.span(), spelling)


def insert_number(text: str, rng: Random, *, same: bool) -> Pair | None:
    """Insert two spellings of one number if `same`, else two different numbers."""
    if rng.random() < 0.15:
        first, second = rng.sample(range(10), 2)
        ordinals = list(zip(_ORDINAL_WORDS.split(), _ORDINAL_DIGITS.split(), strict=True))
        forms = [list(ordinals[first]), list(ordinals[first if same else second])]
        slot = "ordinal"
    else:
        first = rng.choice([rng.randint(2, 12), rng.randint(2, 99), rng.randint(1, 50) * 100])
        second = first if same else int(perturb_digits(str(first), rng))
        forms, slot = (
            [[str(number), format_english_numeral(number)] for number in (first, second)],
            "number",
        )
        if not same and rng.random() < 0.5:
            integer_part = rng.choice(["", "", "", f"{rng.randint(0, 20)}."])
            forms = [[f"{integer_part}{first}"], [f"{integer_part}{second}"]]
    words = rng.sample(forms[0], 2) if same else [rng.choice(form) for form in forms]
    return _insert_in_slot(slot, words, text, rng)
