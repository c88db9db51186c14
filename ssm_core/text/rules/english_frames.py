"""Data-driven English rules: regex rewrites, and frames (templates) for both sides."""

import re
from functools import cache
from random import Random

from ssm_core.text.rules import english_lexicon as lexicon
from ssm_core.text.rules.edits import Pair, Rewrite, apply_rewrite

_FIELD = re.compile(r"\{([^{}]+)\}")
_FUNCTION_WORD = (
    r"(?:a|an|the|my|your|to|from|of|in|on|at|for|with|without|by|as|and|or|but|if|than|that|"
    r"this|it|is|are|was|be|do|does|can|i|you|me|not|so|when|what|which|who|how|why|one|another|"
    r"other|each|really|much|more|most|same|best|using|after|before|like|about|get|make|have|"
    r"we|they|he|she|per|some|any|ever|always|still|actually)\b"
)
_WORD = rf"(?!{_FUNCTION_WORD})[\w+#'-]+"
_MACROS = {
    "<np>": rf"((?:(?:an?|the|my|your) )?{_WORD}(?: {_WORD}){{0,2}})",
    "<end>": r"(?=[?,]|\.(?!\w)|$| (?:in|on|for|with|without|using|by|at|if|when) )",
    "~": " ",
}
_NOUN = re.compile(
    rf"\b(?:the|my|an?|your|of|about|in) ((?!{_FUNCTION_WORD})[a-z]{{4,}})\b(?!['-])"
)
_ACTION = re.compile(r"(?:how (?:do|can|should) i|how to|can i) (?!know|tell)([^.,?]{8,70})\??$")


def fill_frame(frames: list[str], rng: Random, **values: str) -> list[str]:
    """Fill each `{name}` in `frames` from `values`, or with one sampled value per name."""

    def expand_frame(frame: str) -> str:
        text, *rest = _FIELD.split(frame)
        for name, after in zip(rest[::2], rest[1::2], strict=True):
            if name not in values:
                values[name] = expand_frame(rng.choice(lexicon.read_word_lists()[name]))
            text = lexicon.join_with_article_agreement(text, values[name], after)
        return text

    return [expand_frame(frame) for frame in frames]


def append_phrase(text: str, phrase: str) -> str:
    """Append `phrase` to `text`, before its final punctuation."""
    body = text.rstrip("?.! ")
    return f"{body} {phrase}{text[len(body) :]}".strip()


def _build_pair(text: str, frames: list[str], rng: Random, **values: str) -> Pair | None:
    sides = fill_frame(frames, rng, **values)
    first, second = (append_phrase(text, side[1:]) if side[0] == "+" else side for side in sides)
    return first, second


@cache
def _compile_rewrites(section: str) -> list[Rewrite]:
    rewrites = []
    for line in lexicon.read_sections("rewrites")[section]:
        for macro, expansion in _MACROS.items():
            line = line.replace(macro, expansion)
        pattern, _, replacements = line.partition(" =>")
        rewrites.append((re.compile(pattern), replacements[1:].split("|")))
    return rewrites


def rewrite_text(section: str, text: str, rng: Random) -> Pair | None:
    return apply_rewrite(_compile_rewrites(section), text, rng)


@cache
def _read_frames(section: str) -> list[list[list[str]]]:
    lines = lexicon.read_sections("frames")[section]
    return [[part.split("|") for part in line.split(" ; ")] for line in lines]


def sample_frame_pair(section: str, text: str, rng: Random, *, same: bool) -> Pair | None:
    """Sample two frames from a line of `section`: of one meaning if `same`, else of two."""
    meanings = rng.sample(rng.choice(_read_frames(section)), 2)
    if same and len(meanings[0]) < 2:
        return None
    frames = rng.sample(meanings[0], 2) if same else [rng.choice(wordings) for wordings in meanings]
    match = _ACTION.match(text)
    action = match[1] if match else fill_frame(["{do} my {item}"], rng)[0]
    return _build_pair(text, frames, rng, action=action)


def reorder_frame_arguments(section: str, text: str, rng: Random, *, swap: bool) -> Pair | None:
    """Pair a two-argument frame with a paraphrase or, if `swap`, with its arguments swapped."""
    classes, wordings = rng.choice(_read_frames(section))
    name = rng.choice(classes)
    nouns = list(dict.fromkeys(_NOUN.findall(text)))
    arguments = nouns if name == "*" else lexicon.read_word_lists()[name]
    if len(arguments) < 2:
        return None
    a, b = rng.sample(arguments, 2)
    if not swap:
        return _build_pair(text, rng.sample(wordings, 2), rng, a=a, b=b)
    first = rng.choice(wordings)
    second = rng.choice([first, rng.choice(wordings)])
    second = second.replace("{a}", "\0").replace("{b}", "{a}").replace("\0", "{b}")
    return _build_pair(text, [first, second], rng, a=a, b=b)


def move_phrase(text: str, rng: Random) -> Pair | None:
    """Add an adverbial phrase to `text`: at the start on one side, at the end on the other."""
    if re.search(r"[.?!,] ", text):
        return None
    (phrase,) = fill_frame(["{context}"], rng)
    fronted = phrase + rng.choice([", ", " "]) + text
    first, second = rng.sample([append_phrase(text, phrase), fronted], 2)
    return first, second
