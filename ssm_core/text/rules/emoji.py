"""Emoji rules: a decoration keeps the meaning, and an emoji that is the content changes it."""

from functools import cache
from random import Random

import regex

from ssm_core.text.normalise import normalise_texts
from ssm_core.text.rules.edits import Pair

_EMOJI = regex.compile(r"[\p{Emoji}--\p{ASCII}]", regex.V1)
_FREQUENT = "😂❤🤣👍😭🙏😘🥰😍😊🎉😁💕🥺😅🔥☺🤦♥🤷🙄😆🤗😉🤔👏🙂😳🥳😎👌💜😔💪✨👀😢😩😡🌹🤝👋"
_FACES = "".join(map(chr, range(0x1F600, 0x1F645)))
_SKIN_TONES = "🏻🏼🏽🏾🏿"
_HANDS = "👍🙏👏👌💪👋🤦🤷🤝"
_TEXT_DECORATIONS = (
    *("~", "~~", "!", "!!!", "???", "?!", "...", "。。。", "★", "☆", "♪", "♡", "**"),
    *(":)", ":(", ":-)", ":d", ";)", "^_^", "^^", "t_t", ">_<", "-_-", "<3", "(^o^)"),
)
_OPPOSITES = ("👍👎", "👍👎", "👍👎", "✅❌", "✔✖", "⭕❌", "⬆⬇", "⬅➡", "📈📉", "❤💔", "🔒🔓")
_OBJECT_CLASSES = (
    "🍎🍌🍇🍉🍓🍑🍍🍒🥝🍊",
    "🐶🐱🐭🐰🐻🐼🐷🐮🐔🐟",
    "🚗🚕🚌🚲🚄✈🚢🏍",
    "⚽🏀🏈🎾🏐🏓🏸",
    "🍔🍕🍟🍜🍣🍰☕🍺",
    "📱💻⌚📷📺🎧",
)


@cache
def list_emoji() -> list[str]:
    """Return every emoji code point that normalisation leaves unchanged."""
    candidates = _EMOJI.findall("".join(map(chr, range(0x1FB00))))
    normalised = normalise_texts(candidates)
    return [emoji for emoji, result in zip(candidates, normalised, strict=True) if emoji == result]


def _sample_decoration(rng: Random) -> str:
    if rng.random() < 0.15:
        return rng.choice(_TEXT_DECORATIONS)
    emoji = rng.choice(rng.choices([_FREQUENT, _FACES, list_emoji()], [5, 2, 3])[0])
    if emoji in _HANDS and rng.random() < 0.4:
        emoji += rng.choice(_SKIN_TONES)
    suffix = _sample_decoration(rng) if rng.random() < 0.15 else ""
    return emoji * rng.choice([1, 1, 1, 2, 3, 3, 5]) + suffix


def add_decoration(text: str, rng: Random) -> Pair:
    """Append or prepend emoji or decorative punctuation to `text`."""
    decoration, separator = _sample_decoration(rng), rng.choice(["", " "])
    template = rng.choices(["{0}{1}{2}", "{2}{1}{0}", "{2}{1}{0}{1}{2}"], [16, 3, 1])[0]
    return text, template.format(text, separator, decoration)


def append_opposite_emoji(text: str, rng: Random) -> Pair:
    """Append an emoji to `text` on one side and its opposite on the other."""
    first, second = rng.sample(rng.choice(_OPPOSITES), 2)
    repeat_count = rng.choice([1, 1, 1, 2, 3])
    return f"{text} {first * repeat_count}", f"{text} {second * repeat_count}"


def insert_object_emoji(text: str, rng: Random) -> Pair:
    """Add emoji of two different objects of one class to `text`, one on each side."""
    first, second = rng.sample(rng.choice(_OBJECT_CLASSES), 2)
    template = rng.choice(["{0} {1}", "{1} {0}"])
    return template.format(text, first), template.format(text, second)
