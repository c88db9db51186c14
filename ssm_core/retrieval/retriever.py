"""Retrieve and re-rank: candidates come from sentence vectors and are then scored as pairs."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Literal, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message, TranslatedText, Translator, compose_text
from ssm_core.matcher.matcher import Matcher, make_token_limit_rejection
from ssm_core.matcher.notes import list_prefixed_notes
from ssm_core.matcher.protocol import ModelInfo, SupportsEmbedding
from ssm_core.matcher.registry import AUTO, resolve_model, resolve_model_name
from ssm_core.matcher.validation import format_notes, validate_sentences
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.retrieval.candidate_vectors import compute_candidate_vectors
from ssm_core.retrieval.neighbours import GroupLimit, Matrix, find_nearest_neighbours
from ssm_core.storage.retrieval import (
    RetrievalThresholds,
    get_default_thresholds,
    read_retrieval_thresholds,
)
from ssm_core.text.language import LANGUAGE_BITS, detect_language

MAX_QUESTIONS = 500_000


class ThresholdSource(StrEnum):
    USER = auto()
    TUNED = auto()
    DEFAULT = auto()


@dataclass(frozen=True)
class EncodedQuestions:
    """A list of questions, deduplicated after normalising, with their candidate vectors."""

    indices: IntArray  # by row: the index into `texts`, or -1 if rejected
    rejections: NDArray[np.object_]  # by row: a `Rejection`, or None
    texts: NDArray[np.object_]  # the first raw form of each distinct question
    vectors: dict[str, tuple[IntArray, Matrix]]  # by language: indices into `texts`, and vectors

    @property
    def notes(self) -> NDArray[np.object_]:
        return format_notes(self.rejections)


def validate_questions(questions: Iterable[str]) -> list[str]:
    """Return `questions` as a list of strings, with an empty string for each missing value."""
    is_wrong_container = isinstance(questions, str | bytes | Mapping | Set | pd.DataFrame)
    if is_wrong_container or not isinstance(questions, Iterable):
        raise InputError(
            Message("retrieval_errors.questions_not_list", type=type(questions).__name__)
        )
    texts = pd.Series(list(questions), dtype=object).fillna("").tolist()
    if len(texts) > MAX_QUESTIONS:
        raise InputError(
            Message("retrieval_errors.too_many_questions", count=len(texts), limit=MAX_QUESTIONS)
        )
    for row_number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(
                Message("retrieval_errors.question_not_string", row_number=row_number, text=text)
            )
    return texts


def get_retrieval_thresholds(info: ModelInfo) -> RetrievalThresholds:
    if info.checkpoint:
        return read_retrieval_thresholds(info.checkpoint.directory)
    return get_default_thresholds(info.calibration.threshold)


def find_candidates(
    queries: EncodedQuestions, known: EncodedQuestions, count: int, limit: GroupLimit | None = None
) -> pd.DataFrame:
    """Return each `query` index's `count` nearest `known` indices per language, `rank` from 0.

    The groups of `limit` are by `known` index.
    """
    blocks = [np.empty((0, 3), np.int64)]
    languages = sorted(queries.vectors.keys() & known.vectors.keys())
    for language in languages:
        query_indices, query_vectors = queries.vectors[language]
        indices, vectors = known.vectors[language]
        language_limit = limit and GroupLimit(limit.groups[indices], limit.max_count)
        nearest = find_nearest_neighbours(query_vectors, vectors, count, language_limit)
        rows, ranks = np.nonzero(nearest >= 0)
        blocks.append(np.column_stack([query_indices[rows], indices[nearest[rows, ranks]], ranks]))
    candidates = pd.DataFrame(np.concatenate(blocks), columns=["query", "known", "rank"])
    # Text such as `iPhone15` is in both languages.
    return candidates.drop_duplicates(["query", "known"]) if len(languages) > 1 else candidates


class Retriever:
    """A matcher with its threshold for `task` in each language. `threshold` overrides them all.

    `candidates` names the model whose sentence vectors retrieve the candidates.
    """

    def __init__(
        self,
        model: str | Path,
        task: Literal["search", "duplicates"],
        threshold: float | None = None,
        candidates: str | Path | None = None,
    ) -> None:
        if threshold is not None and not 0 < threshold <= 1:
            raise InputError(Message("input_errors.threshold_range", threshold=threshold))
        self._models, self._task = resolve_model(model), task
        self.matcher = Matcher(resolve_model_name(model), self._models)
        self._embedding_matcher = None if candidates is None else Matcher.load(candidates)
        self._limiting_name = self.matcher.name  # of the model that lacks a refused language
        if embedding := self._embedding_matcher:
            if self._models.keys() - embedding.infos.keys():
                self._limiting_name = embedding.name
            self._models = {k: info for k, info in self._models.items() if k in embedding.infos}
            if not self._models:
                raise InputError(
                    Message(
                        "retrieval_errors.no_common_language", model=model, candidates=candidates
                    )
                )
        self.thresholds: dict[str, float] = {}
        self.threshold_sources: dict[str, ThresholdSource] = {}
        for language, info in self._models.items():
            stored = get_retrieval_thresholds(info)
            source = ThresholdSource.TUNED if stored.questions else ThresholdSource.DEFAULT
            self.thresholds[language] = threshold or getattr(stored, task)
            self.threshold_sources[language] = ThresholdSource.USER if threshold else source

    def describe_thresholds(self, questions: EncodedQuestions) -> TranslatedText:
        """Describe the thresholds that apply to `questions`, and their sources."""
        return compose_text(lambda translate: self._format_thresholds(questions, translate))

    def _format_thresholds(self, questions: EncodedQuestions, translate: Translator) -> str:
        task, items = translate(f"retrieval_tasks.{self._task}"), []
        for language in questions.vectors or self._models:
            source = translate(f"retrieval_sources.{self.threshold_sources[language]}", task=task)
            name, value = translate(f"languages.{language}"), self.thresholds[language]
            items.append(translate("retrieval.threshold", value=value, name=name, source=source))
        summary = translate("retrieval.thresholds", items=translate("retrieval.and").join(items))
        infos = [replace(info, operating_point=None) for info in self._models.values()]
        return translate.join_sentences([summary, *list_prefixed_notes(infos, translate)])

    def encode_questions(self, questions: Iterable[str]) -> EncodedQuestions:
        """Validate, deduplicate and embed `questions`."""
        texts = validate_questions(questions)
        validated = validate_sentences(texts, self._limiting_name, self._models)
        is_valid, rejections = validated.languages != "", validated.rejections
        for row in np.flatnonzero(~is_valid):
            rejections[row] = replace(rejections[row], subject="question")
        sentence_indices, first_rows, inverse = np.unique(
            validated.pairs[is_valid, 0], return_index=True, return_inverse=True
        )
        indices = np.full(len(texts), -1)
        indices[is_valid] = inverse
        normalised = np.array(validated.sentences, object)[sentence_indices]
        language_masks = np.fromiter(map(detect_language, normalised), np.int64)
        vectors = {}
        for language in self._models:
            if len(members := np.flatnonzero(language_masks & LANGUAGE_BITS[language])):
                embedder, sentences = self._get_embedder(language), normalised[members].tolist()
                vectors[language] = members, compute_candidate_vectors(embedder, sentences)
        distinct_texts = np.array(texts, object)[is_valid][first_rows]
        encoded = EncodedQuestions(indices, rejections, distinct_texts, vectors)
        for language in vectors:
            encoded = self._reject_unembedded_questions(encoded, language)
        return encoded

    def _reject_unembedded_questions(
        self, encoded: EncodedQuestions, language: str
    ) -> EncodedQuestions:
        """Reject the questions past the embedder's token limit, whose vectors are NaN."""
        if language not in encoded.vectors:
            return encoded
        members, vectors = encoded.vectors[language]
        is_kept = np.ones(len(encoded.texts), bool)
        is_kept[members] = ~np.isnan(vectors[:, 0])
        if is_kept.all():
            return encoded
        new_indices = np.append(np.where(is_kept, is_kept.cumsum() - 1, -1), -1)  # -1 maps to -1
        indices, rejections = new_indices[encoded.indices], encoded.rejections.copy()
        info = (self._embedding_matcher or self.matcher).infos[language]
        rejection = make_token_limit_rejection(info, "question")
        rejections[(indices < 0) & (encoded.indices >= 0)] = rejection
        kept_vectors = {
            code: (new_indices[rows[is_kept[rows]]], values[is_kept[rows]])
            for code, (rows, values) in encoded.vectors.items()
            if is_kept[rows].any()
        }
        return EncodedQuestions(indices, rejections, encoded.texts[is_kept], kept_vectors)

    def _get_embedder(self, language: str) -> SupportsEmbedding:
        """Return the `candidates` model, or else the model itself, or else the `auto` model."""
        matcher = self._embedding_matcher or self.matcher
        if isinstance(scorer := matcher.get_scorer(language), SupportsEmbedding):
            return scorer
        if self._embedding_matcher:
            raise InputError(
                Message("retrieval_errors.candidates_without_vectors", name=matcher.name)
            )
        return cast(SupportsEmbedding, Matcher.load(AUTO).get_scorer(language))

    def score_pairs(
        self,
        first: NDArray[np.object_],
        second: NDArray[np.object_],
        progress: ProgressCallback = ignore_progress,
    ) -> tuple[FloatArray, FloatArray]:
        """Return each pair's score and threshold, both NaN for a pair across two languages."""
        predictions = self.matcher.judge(first, second, progress=progress)
        thresholds = [self.thresholds.get(language, np.nan) for language in predictions.languages]
        return predictions.scores, np.array(thresholds, float)
