"""Vocabularies, which map normalised text to token ids.

An id below `len(vocabulary)` is a row of the embedding table. An unknown token gets
`len(vocabulary)` plus a stable hash, which seeds its embedding.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_core.arrays import IntArray
from ssm_core.text.tokenise import ENGLISH_FORMS, TOKENISERS, tokenise_english

MAX_NGRAM_LENGTH = 4
_PREFIX_MASKS = np.array([2**64 - 2**bits for bits in (48, 32, 16, 0)], np.uint64)
_COVERED_OFFSETS = np.tril(np.arange(MAX_NGRAM_LENGTH))  # row n - 1: 0 to n - 1, padded with 0


class EncodedTexts(NamedTuple):
    ids: IntArray  # every sentence's tokens, concatenated
    lengths: IntArray


def _get_lengths(items: Sequence[Sequence[str]]) -> IntArray:
    return np.fromiter(map(len, items), np.int64, len(items))


def _get_code_points(text: str) -> IntArray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)


class Vocabulary:
    """A vocabulary in which each entry is one token."""

    def __init__(self, unit: str, entries: Sequence[str]) -> None:
        self.unit = unit
        self.entries = list(entries)

    def __len__(self) -> int:
        return len(self.entries)

    def tokenise_text(self, text: str) -> list[str]:
        return TOKENISERS[self.unit](text)

    @cached_property
    def _id_by_token(self) -> dict[str, int]:
        return {entry: i for i, entry in enumerate(self.entries)}

    def encode_tokens(self, tokens: Iterable[str]) -> IntArray:
        known_ids, size = self._id_by_token, len(self)
        ids = [
            known_ids[token] if token in known_ids else size + (zlib.crc32(token.encode()) >> 2)
            for token in tokens
        ]
        return np.array(ids, np.int64)

    def encode_texts(self, texts: Sequence[str]) -> EncodedTexts:
        sentences = [self.tokenise_text(text) for text in texts]
        ids = self.encode_tokens(chain.from_iterable(sentences))
        return EncodedTexts(ids, _get_lengths(sentences))


class CharacterVocabulary(Vocabulary):
    """Each entry is a string of the characters that share its id: one, or a set of homophones."""

    @cached_property
    def _id_by_code_point(self) -> IntArray:
        points = _get_code_points("".join(self.entries))
        table = np.full(points.max(initial=0) + 2, -1)
        table[points] = np.repeat(np.arange(len(self)), _get_lengths(self.entries))
        return table

    def encode_texts(self, texts: Sequence[str]) -> EncodedTexts:
        points = _get_code_points("".join(texts))
        ids = self._id_by_code_point.take(points, mode="clip")
        return EncodedTexts(np.where(ids < 0, len(self) + points, ids), _get_lengths(texts))


class NgramVocabulary(Vocabulary):
    """Maps each character to the longest entry that covers it; the lowest id breaks ties.

    An entry is one to four 16-bit characters, packed into a 64-bit key so that NumPy can look up
    all n-grams at once: 信用 is 0x4FE1_7528_0000_0000. In the text 信用卡丢, the first window is
    0x4FE1_7528_5361_4E22. Its four prefix masks give the keys of 信, 信用, 信用卡 and 信用卡丢.
    """

    @cached_property
    def _sorted_keys(self) -> tuple[NDArray[np.uint64], IntArray]:
        """Return the sorted keys and their priorities: (4 - length) * size + id, lowest first."""
        points = np.array(self.entries, f"U{MAX_NGRAM_LENGTH}").view(np.uint32)
        keys = points.astype(">u2").view(">u8").astype(np.uint64)
        order = keys.argsort()
        length_ranks = MAX_NGRAM_LENGTH - _get_lengths(self.entries)[order]
        return keys[order], length_ranks * len(self) + order

    def encode_texts(self, texts: Sequence[str]) -> EncodedTexts:
        keys, priorities = self._sorted_keys
        points = _get_code_points("\n".join(texts) + "\n" * MAX_NGRAM_LENGTH)
        units = np.minimum(points, 0xFFFF).astype(">u2")
        # One overlapping 64-bit window per character: the stride is 2 bytes.
        windows = np.ndarray((len(points) - MAX_NGRAM_LENGTH, 1), ">u8", units, strides=(2, 0))
        ngrams = windows & _PREFIX_MASKS  # [start, length - 1]
        key_indices = keys.searchsorted(ngrams)
        starts, columns = (keys.take(key_indices, mode="clip") == ngrams).nonzero()
        no_match = MAX_NGRAM_LENGTH * len(self)
        best = np.full(len(points), no_match)
        covered = (starts[:, None] + _COVERED_OFFSETS[columns]).ravel()
        match_priorities = priorities[key_indices[starts, columns]]
        np.minimum.at(best, covered, match_priorities.repeat(MAX_NGRAM_LENGTH))
        ids = np.where(best < no_match, best % len(self), len(self) + points)
        return EncodedTexts(ids[points != ord("\n")], _get_lengths(texts))


def make_vocabulary(unit: str, entries: Sequence[str]) -> Vocabulary:
    classes = {"char": CharacterVocabulary, "sound": CharacterVocabulary, "gram": NgramVocabulary}
    return classes.get(unit, Vocabulary)(unit, entries)


def encode_units(
    vocabularies: Mapping[str, Vocabulary], texts: Sequence[str]
) -> dict[str, EncodedTexts]:
    """Apply each unit's `encode_texts`. English is tokenised once, and each word encoded once."""
    if not vocabularies.keys() <= ENGLISH_FORMS.keys():
        return {unit: vocabulary.encode_texts(texts) for unit, vocabulary in vocabularies.items()}
    sentences, words = [*map(tokenise_english, texts)], dict[str, int]()
    rows = [words.setdefault(word, len(words)) for tokens in sentences for word in tokens]
    indices, lengths = np.array(rows, np.int64), _get_lengths(sentences)
    return {
        unit: EncodedTexts(each.encode_tokens(map(ENGLISH_FORMS[unit], words))[indices], lengths)
        for unit, each in vocabularies.items()
    }
