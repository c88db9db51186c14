"""Reading and inflection of the English lexicons."""

import re
from functools import cache
from importlib.resources import files

_ARTICLE = re.compile(r"\ban? (?=([a-z]+))")
_VOWEL_SOUND = re.compile(r"(?!uni|us[aebu]|eu|one|ur)[aeiou]|hour|honest|(?:mri|sms|x)$")
_DOUBLING = re.compile(r"^(?:un)?[^aeiou]*[aeiou][bdgmnpt]$|(?:mit|fer|gin|get|bid|quit|pel)$")


@cache
def read_sections(name: str) -> dict[str, list[str]]:
    """Read the lines of `lexicon/en-{name}.txt`, grouped by `##` heading."""
    sections: dict[str, list[str]] = {}
    for line in (files(__package__) / "lexicon" / f"en-{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("## "):
            lines = sections.setdefault(line[3:], [])
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections


@cache
def read_groups(name: str, section: str) -> list[list[str]]:
    return [line.split(", ") for line in read_sections(name)[section]]


@cache
def read_word_lists() -> dict[str, list[str]]:
    """Read the lists of `en-words.txt` by heading, and the sibling classes by first member."""
    sections = read_sections("siblings")
    classes = [group for section in sections for group in read_groups("siblings", section)]
    lists = {name: "|".join(lines).split("|") for name, lines in read_sections("words").items()}
    return {group[0]: group for group in reversed(classes)} | lists


@cache
def get_word_set(name: str) -> frozenset[str]:
    return frozenset(read_word_lists()[name])


@cache
def _read_irregular_forms(name: str) -> dict[str, str]:
    return dict(entry.split() for entry in read_word_lists()[name])


def _add_s_suffix(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh", "do", "go")) else "s")


def _pluralise_noun(noun: str) -> str | None:
    *rest, last = noun.split()
    if re.search(r"[^s]s$|ing$|ness$", last) or {"of", "to", "on"}.intersection(rest):
        return None
    return " ".join([*rest, _read_irregular_forms("plural").get(last) or _add_s_suffix(last)])


def _conjugate_verb(phrase: str, suffix: str) -> str | None:
    verb, *rest = phrase.split()
    if suffix == "s":
        verb = _add_s_suffix(verb)
    elif suffix == "ed" and verb in _read_irregular_forms("irregular"):
        verb = _read_irregular_forms("irregular")[verb]
    elif suffix == "ed" and re.search(r"[^aeiou]y$", verb):
        verb = verb[:-1] + "ied"
    elif _DOUBLING.search(verb) and verb != "limit":
        verb += verb[-1] + suffix
    else:
        verb = re.sub(r"(?<=..)(?<!e)e$", "", verb) + suffix
    return None if verb == "-" else " ".join([verb, *rest])


def list_inflections(group: list[str], section: str) -> list[list[str]]:
    """Inflect `group` in each form of part of speech `section`, omitting words without it."""
    if section == "noun":
        forms = [[_pluralise_noun(noun) for noun in group]]
    elif section == "verb":
        forms = [[_conjugate_verb(verb, suffix) for verb in group] for suffix in ("s", "ed", "ing")]
    else:
        return []
    return [[word for word in form if word] for form in forms]


def join_with_article_agreement(before: str, words: str, after: str = "") -> str:
    """Concatenate the arguments, making a final `a` or `an` of `before` agree with `words`."""
    article = _ARTICLE.search(before + words, max(0, len(before) - 3))
    if article and article.end() == len(before):
        before = before[: article.start()] + ("an " if _VOWEL_SOUND.match(article[1]) else "a ")
    return before + words + after
