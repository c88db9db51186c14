"""Chinese rules that fill a frame (a sentence template) on both sides of the pair."""

import re
from random import Random

from ssm_core.text.rules import chinese_lexicon as lexicon
from ssm_core.text.rules.edits import Pair, replace_span

_SLOT = re.compile(r"\{(\w+?)(2?)\}")
_HOW_TO_TASK = re.compile(
    r"(?:怎么样?|如何|怎样)(?:才能|才可以)?([^,?!。不没还会这那是了吗呢啊]{4,12})\??"
)


def _sample_slot_values(name: str, text: str, rng: Random) -> list[str]:
    if name == "句":
        return [text, text]
    if name == "事" and (match := _HOW_TO_TASK.fullmatch(text)):
        return [match[1], rng.choice(lexicon.get_word_list("事"))]
    if name == "数":
        return [str(number) for number in rng.sample(range(1, 61), 2)]
    if name == "物":
        spans = lexicon.find_content_spans(text, "n")
        nouns = list(dict.fromkeys(text[start:end] for start, end in spans))
        if len(nouns) > 1 and rng.random() < 0.4:
            return rng.sample(nouns, 2)
        return list(lexicon.sample_wordings("siblings", False, rng))
    return rng.sample(lexicon.get_word_list(name), 2)


def fill_frames(frames: Pair, text: str, rng: Random, swap: bool = False) -> Pair:
    """Fill both `frames` with the same words; `swap` exchanges {x} and {x2} in the second."""
    slots = _SLOT.findall("".join(frames))
    names = dict.fromkeys(name for name, _ in slots)
    words = {name: _sample_slot_values(name, text, rng) for name in names}
    swapped_names = {name for name, suffix in slots if suffix and swap}
    first = _SLOT.sub(lambda slot: words[slot[1]][1 if slot[2] else 0], frames[0])
    words |= {name: words[name][::-1] for name in swapped_names}
    return first, _SLOT.sub(lambda slot: words[slot[1]][1 if slot[2] else 0], frames[1])


def sample_frame_pair(name: str, text: str, rng: Random, *, same: bool) -> Pair | None:
    return fill_frames(lexicon.sample_wordings(name, same, rng), text, rng)


def swap_frame_arguments(name: str, text: str, rng: Random) -> Pair | None:
    """Swap the two slots of a frame of `name`, sometimes also paraphrasing the frame."""
    left, right = lexicon.sample_wordings(name, True, rng)
    if rng.random() < 0.6:
        right = left
    return fill_frames((left, right), text, rng, swap=True)


def insert_entries(name: str, text: str, rng: Random, *, same: bool) -> Pair | None:
    """Insert two entries of lexicon `name` in one slot, chosen independently of `same`."""
    left, right = lexicon.sample_wordings(name, same, rng)
    tags = (lexicon.get_pos_tag(word)[0] for word in (left, right))
    pos_tag = next((tag for tag in tags if tag in "nva"), "n")
    if rng.random() < 0.25:
        frame = rng.choice(lexicon.get_word_list(f"slot_{pos_tag}"))
        return fill_frames((frame.replace("_", left), frame.replace("_", right)), text, rng)
    spans = lexicon.find_content_spans(text, pos_tag)
    if not spans or left in text or right in text:
        return None
    span = rng.choice(spans)
    return replace_span(text, span, left), replace_span(text, span, right)


def insert_phrase(name: str, text: str, rng: Random, *, same: bool) -> Pair | None:
    """Insert two times or quantities of lexicon `name` in one of that lexicon's frames."""
    frame = rng.choice(lexicon.get_word_list(f"slot_{name}"))
    left, right = lexicon.sample_wordings(name, same, rng)
    return fill_frames((frame.replace("_", left), frame.replace("_", right)), text, rng)
