"""Baselines that compare the spelling of two sentences. Their logit is a similarity from 0 to 1."""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from ssm_core.arrays import FloatArray
from ssm_core.locales.names import get_builtin_title
from ssm_core.matcher.protocol import ModelInfo
from ssm_core.storage.config import Calibration
from ssm_core.text.tokenise import tokenise_chinese, tokenise_english

WORD_TOKENISERS = {"zh": tokenise_chinese, "en": tokenise_english}
# Written by `python -m tools.count_document_frequencies`.
FREQUENCIES_PATH = Path(__file__).with_name("document_frequencies.json")
# Fitted by `fit_calibration` on the dev splits of LCQMC (zh) and Quora (en).
_CALIBRATIONS: dict[tuple[str, str], Calibration] = {
    ("word-overlap", "zh"): Calibration(4.7546, -2.6022, 0.55),
    ("word-overlap", "en"): Calibration(3.5358, -1.4815, 0.42),
    ("ngram-overlap", "zh"): Calibration(3.8558, -1.4832, 0.48),
    ("ngram-overlap", "en"): Calibration(4.3235, -1.8843, 0.41),
    ("edit-distance", "zh"): Calibration(2.1601, -1.1739, 0.46),
    ("edit-distance", "en"): Calibration(3.7114, -1.9128, 0.43),
    ("tfidf-cosine", "zh"): Calibration(4.5015, -3.0564, 0.55),
    ("tfidf-cosine", "en"): Calibration(3.8204, -2.0040, 0.4),
}


def _compute_jaccard_index(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


def _compare_words(first: str, second: str, language: str) -> float:
    tokenise = WORD_TOKENISERS[language]
    return _compute_jaccard_index(set(tokenise(first)), set(tokenise(second)))


def _extract_ngrams(text: str) -> set[str]:
    return {text[i : i + size] for size in range(1, 5) for i in range(len(text) - size + 1)}


@cache
def _read_document_frequencies(language: str) -> tuple[int, dict[str, int]]:
    """Return the number of train sentences, and the number that contain each word."""
    return tuple(json.loads(FREQUENCIES_PATH.read_bytes())[language])


def _compute_tfidf_vector(text: str, language: str) -> dict[str, float]:
    """Weight words by a fixed smoothed IDF, so that a score does not depend on the batch.

    Unlike in scikit-learn's vectoriser, an unseen word is kept, with the highest IDF.
    """
    total, frequencies = _read_document_frequencies(language)
    return {
        word: count * (1 + math.log((1 + total) / (1 + frequencies.get(word, 0))))
        for word, count in Counter(WORD_TOKENISERS[language](text)).items()
    }


def _compare_tfidf(first: str, second: str, language: str) -> float:
    a, b = _compute_tfidf_vector(first, language), _compute_tfidf_vector(second, language)
    norm = math.hypot(*a.values()) * math.hypot(*b.values())
    return math.fsum(a[word] * b[word] for word in a.keys() & b.keys()) / (norm or 1)


_SIMILARITIES: dict[str, Callable[[str, str, str], float]] = {
    "word-overlap": _compare_words,
    "ngram-overlap": lambda a, b, _: _compute_jaccard_index(_extract_ngrams(a), _extract_ngrams(b)),
    "edit-distance": lambda a, b, _: Levenshtein.normalized_similarity(a, b),
    "tfidf-cosine": _compare_tfidf,
}


@dataclass(frozen=True)
class LexicalScorer:
    info: ModelInfo

    def compute_logits(self, first: Sequence[str], second: Sequence[str]) -> FloatArray:
        compare, (language,) = _SIMILARITIES[self.info.name], self.info.languages
        return np.array([compare(a, b, language) for a, b in zip(first, second, strict=True)])


@cache
def list_models() -> list[ModelInfo]:
    return [
        ModelInfo(name, get_builtin_title(name) or name, (language,), calibration, language)
        for (name, language), calibration in _CALIBRATIONS.items()
    ]


def load_scorer(info: ModelInfo) -> LexicalScorer:
    return LexicalScorer(info)
