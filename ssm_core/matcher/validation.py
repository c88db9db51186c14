"""Validating pairs, and formatting the reasons for rejections."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_core.errors import InputError
from ssm_core.locales.translator import Message, Translator, restore_message
from ssm_core.text.homographs import restore_homographs
from ssm_core.text.language import (
    BLANK,
    CHINESE,
    ENGLISH,
    LANGUAGE_BITS,
    OTHER,
    PREFERS_CHINESE,
    detect_language,
    resolve_pair_kinds,
)
from ssm_core.text.normalise import normalise_texts

MAX_SENTENCE_LENGTH = 1_000  # characters, after normalising
_MAX_RAW_LENGTH = 20 * MAX_SENTENCE_LENGTH  # longer text is rejected without normalising
_TOO_LONG = 16  # a flag distinct from the language bits


class RejectionReason(StrEnum):
    TOO_LONG = auto()
    BLANK = auto()
    UNSUPPORTED_LANGUAGE = auto()
    MIXED_LANGUAGES = auto()
    UNTRAINED_LANGUAGE = auto()
    LANGUAGE_NOT_IN_FAQ = auto()
    TOO_MANY_TOKENS = auto()
    NO_SCORE = auto()  # in a score column


_SENTENCE_REASONS = {
    _TOO_LONG: RejectionReason.TOO_LONG,
    BLANK: RejectionReason.BLANK,
    OTHER: RejectionReason.UNSUPPORTED_LANGUAGE,
}


@dataclass(frozen=True)
class Rejection:
    """Why an input was not scored."""

    reason: RejectionReason
    subject: str = "pair"  # or "first", "second", "question"
    model: str = ""  # for UNTRAINED_LANGUAGE, with the next two
    model_language: str = "zh"
    input_language: str = "zh"
    max_tokens: int = 0  # for TOO_MANY_TOKENS, with `model`


def describe_rejection(rejection: Rejection) -> Message:
    return Message(
        f"rejections.{rejection.reason}",
        subject=Message(f"rejection_subjects.{rejection.subject}"),
        limit=MAX_SENTENCE_LENGTH,
        model=rejection.model,
        max_tokens=rejection.max_tokens,
        model_language=Message(f"languages.{rejection.model_language}"),
        input_language=Message(f"languages.{rejection.input_language}"),
    )


@cache
def format_rejection(rejection: Rejection | None, language: str = "en") -> str:
    """Return the message for `rejection` in `language`, or an empty string for None."""
    return Translator(language).localise(describe_rejection(rejection)) if rejection else ""


@cache
def restore_note(note: str) -> str:
    """Return the `Message` for the English text of a `note` cell. Other text is unchanged."""
    return restore_message(note, "rejections", "rejection_subjects", "languages")


def format_notes(rejections: NDArray[np.object_]) -> NDArray[np.object_]:
    """Return the English message for each rejection, and an empty string for each None."""
    notes, is_rejected = np.full(len(rejections), "", object), rejections.astype(bool)
    notes[is_rejected] = [*map(format_rejection, rejections[is_rejected])]
    return notes


class ValidatedPairs(NamedTuple):
    sentences: list[str]  # normalised and distinct
    pairs: NDArray[np.int64]  # [n, 2] indices into `sentences`
    languages: NDArray[np.str_]  # empty for a rejected pair
    rejections: NDArray[np.object_]  # a `Rejection`, or None for an accepted pair


def validate_sentence_lists(
    first: Iterable[str], second: Iterable[str]
) -> tuple[list[str], list[str]]:
    sides = []
    for side in first, second:
        if isinstance(side, str | bytes | Mapping | Set) or not isinstance(side, Iterable):
            raise InputError(Message("matcher_errors.side_not_list", type=type(side).__name__))
        sides.append(side.tolist() if hasattr(side, "tolist") else list(side))
        for row, text in enumerate(sides[-1], 1):
            if not isinstance(text, str):
                raise InputError(Message("matcher_errors.pair_not_text", row=row, text=text))
    if len(sides[0]) != len(sides[1]):
        raise InputError(
            Message(
                "matcher_errors.unequal_sides",
                first_count=len(sides[0]),
                second_count=len(sides[1]),
            )
        )
    return sides[0], sides[1]


def detect_main_language(sentences: Sequence[str]) -> str:
    """Return the majority language of an evenly spaced sample of `sentences`."""
    sample = [text[:MAX_SENTENCE_LENGTH] for text in sentences[:: len(sentences) // 500 + 1]]
    kinds = [*map(detect_language, normalise_texts(sample))]
    return "en" if kinds.count(ENGLISH) > kinds.count(CHINESE) else "zh"


def _make_rejection(first: int, second: int, name: str, supported: Collection[str]) -> Rejection:
    for subject, kind in ("first", first), ("second", second):
        if kind in _SENTENCE_REASONS:
            return Rejection(_SENTENCE_REASONS[kind], subject)
    if not first & second:
        return Rejection(RejectionReason.MIXED_LANGUAGES)
    language = "zh" if first & second == CHINESE else "en"
    model_language = next(iter(supported))
    return Rejection(RejectionReason.UNTRAINED_LANGUAGE, "pair", name, model_language, language)


def _index_sentences(first: list[str], second: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """Return the distinct normalised sentences, and each pair's two indices into them."""
    raw = [*dict.fromkeys(first + second)]
    too_long = "x" * (MAX_SENTENCE_LENGTH + 1)
    bounded = [text if len(text) <= _MAX_RAW_LENGTH else too_long for text in raw]
    normalised = normalise_texts(bounded)
    indices = {text: index for index, text in enumerate(dict.fromkeys(normalised))}
    lookup = dict(zip(raw, map(indices.__getitem__, normalised), strict=True))
    pairs = np.fromiter(map(lookup.__getitem__, first + second), np.int64).reshape(2, -1).T
    sentences = list(indices)
    for row in np.flatnonzero(pairs[:, 0] == pairs[:, 1]).tolist():
        restored = restore_homographs(first[row], second[row], sentences[pairs[row, 0]])
        if restored[0] != restored[1]:
            pairs[row] = [indices.setdefault(text, len(indices)) for text in restored]
    return list(indices), pairs


def validate_pairs(
    first: list[str], second: list[str], name: str, supported: Collection[str]
) -> ValidatedPairs:
    """Assign each pair to one of the `supported` languages of the matcher `name`, or reject it."""
    sentences, pairs = _index_sentences(first, second)
    kinds = [
        _TOO_LONG if len(text) > MAX_SENTENCE_LENGTH else detect_language(text)
        for text in sentences
    ]
    sides = np.array(kinds, np.int64)[pairs]
    for row in np.flatnonzero((sides & (OTHER | PREFERS_CHINESE)).any(axis=1)):
        a, b = pairs[row]
        sides[row] = resolve_pair_kinds((sentences[a], sentences[b]), (kinds[a], kinds[b]))
    languages = np.full(len(pairs), "", "U2")
    for code, bit in LANGUAGE_BITS.items():  # English is last, so it wins if both apply
        if code in supported:
            languages[sides[:, 0] & sides[:, 1] & bit > 0] = code
    rejections = np.full(len(pairs), None)
    for row in np.flatnonzero(languages == ""):
        rejections[row] = _make_rejection(int(sides[row, 0]), int(sides[row, 1]), name, supported)
    return ValidatedPairs(sentences, pairs, languages, rejections)


def validate_sentences(texts: list[str], name: str, supported: Collection[str]) -> ValidatedPairs:
    """Validate each of `texts` as a pair with itself. Only equal texts share an index.

    Texts that differ in a homograph get separate indices, each with the same normalised sentence.
    """
    validated = validate_pairs(texts, texts, name, supported)
    sentences, first_texts = validated.sentences, dict[int, str]()
    variant_indices: dict[tuple[str, str], int] = {}
    for row, index in enumerate(validated.pairs[:, 0].tolist()):
        first_text = first_texts.setdefault(index, texts[row])
        restored = restore_homographs(first_text, texts[row], sentences[index])
        if restored[0] != restored[1]:
            if restored not in variant_indices:
                variant_indices[restored] = len(sentences)
                sentences.append(sentences[index])
            validated.pairs[row] = variant_indices[restored]
    return validated
