"""Scoring raw text: validation, routing by language, calibration and thresholds."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ssm_core.arrays import BoolArray, FloatArray, IntArray
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.chunking import iter_chunk_slices
from ssm_core.matcher.explanation import Explanation
from ssm_core.matcher.protocol import ModelInfo, PairScorer, SupportsEmbedding
from ssm_core.matcher.registry import AUTO, load_scorer, resolve_model
from ssm_core.matcher.validation import (
    Rejection,
    RejectionReason,
    ValidatedPairs,
    describe_rejection,
    format_notes,
    restore_note,
    validate_pairs,
    validate_sentence_lists,
)
from ssm_core.progress import ProgressCallback
from ssm_core.storage.operating_points import OperatingPoint

_CHUNK_CHARACTERS = 2_000_000  # bounds the memory
_PROGRESS_CHUNK_CHARACTERS = 250_000  # between two progress reports
_TRANSFORMER_PROGRESS_CHUNK_CHARACTERS = 30_000


@dataclass(frozen=True)
class PairPredictions:
    """Arrays with one entry for each pair. A rejected pair has NaN and empty strings."""

    logits: FloatArray
    scores: FloatArray
    thresholds: FloatArray
    models: NDArray[np.object_]
    languages: NDArray[np.object_]
    rejections: NDArray[np.object_]  # a `Rejection`, or None for a scored pair
    needs_review: BoolArray | None = None  # None if the model has no review band

    @property
    def matches(self) -> BoolArray:
        return self.scores >= self.thresholds

    @cached_property
    def notes(self) -> NDArray[np.object_]:
        """The English message for each rejected pair, and an empty string for the others."""
        return format_notes(self.rejections)

    def raise_for_rejected_pairs(self) -> PairPredictions:
        """Raise an `InputError` for the first rejected pair, or else return `self`."""
        if len(rows := np.flatnonzero(np.isnan(self.scores))):
            note = restore_note(self.notes[rows[0]])
            if len(self.scores) > 1:
                note = Message("matcher_errors.rejected_pair", number=rows[0] + 1, note=note)
            raise InputError(note)
        return self

    def raise_if_all_rejected(self, rows: IntArray | slice = slice(None)) -> PairPredictions:
        """Raise an `InputError` if none of `rows` has a score, or else return `self`."""
        if np.isnan(self.scores[rows]).all():
            raise InputError(
                Message("matcher_errors.no_pair_scored", note=restore_note(self.notes[rows][0]))
            )
        return self


def mark_review_pairs(
    predictions: PairPredictions, infos: Mapping[str, ModelInfo]
) -> PairPredictions:
    """Set `needs_review` from the review bands of `infos`, the models by language."""
    masks = [
        (predictions.languages == language) & point.is_in_review_band(predictions.scores)
        for language, info in infos.items()
        if (point := info.operating_point) and point.review_band
    ]
    return replace(predictions, needs_review=np.any(masks, axis=0)) if masks else predictions


def make_token_limit_rejection(info: ModelInfo, subject: str = "pair") -> Rejection:
    max_tokens = min((model.max_tokens for model in info.pretrained_models), default=0)
    return Rejection(RejectionReason.TOO_MANY_TOKENS, subject, info.name, max_tokens=max_tokens)


def _raise_first_rejection(rejections: NDArray[np.object_]) -> None:
    if len(rows := np.flatnonzero(rejections.astype(bool))):
        rejection = replace(rejections[rows[0]], subject="question")
        raise InputError(
            Message(
                "matcher_errors.rejected_sentence",
                number=rows[0] + 1,
                note=describe_rejection(rejection),
            )
        )


def _unpickle_auto_matcher(points: dict[str, OperatingPoint | None]) -> Matcher:
    infos = resolve_model(AUTO).items()
    return Matcher(
        AUTO, {code: replace(info, operating_point=points[code]) for code, info in infos}
    )


class Matcher:
    """Scores pairs of sentences. One matcher may be shared between threads."""

    def __init__(
        self,
        name: str,
        infos: Mapping[str, ModelInfo],
        scorers: Mapping[str, PairScorer] | None = None,
    ) -> None:
        """`infos` and `scorers` are keyed by language. A missing scorer is loaded on first use."""
        self.name, self.infos, self._scorers = name, dict(infos), dict(scorers or {})

    def __repr__(self) -> str:
        return f"Matcher({self.name!r})"

    def __reduce__(self) -> tuple[Callable[..., Matcher], tuple[object, ...]]:
        """Pickle the scorers, except for `auto`, which a worker loads from its own installation."""
        if self.name == AUTO:
            points = {code: info.operating_point for code, info in self.infos.items()}
            return _unpickle_auto_matcher, (points,)
        scorers = {code: self.get_scorer(code) for code in self.infos}
        return Matcher, (self.name, self.infos, scorers)

    @classmethod
    def load(cls, model: str | Path = AUTO, threshold: float | None = None) -> Matcher:
        """Load a name from `ssm models`, a checkpoint directory, or `auto` (best by language).

        `threshold` replaces the saved operating point, or else the model's own threshold.
        """
        infos = resolve_model(model)
        if threshold is not None:
            point = OperatingPoint(threshold)
            infos = {code: replace(info, operating_point=point) for code, info in infos.items()}
        if model == AUTO:
            return cls(AUTO, infos)
        scorers = {language: load_scorer(info) for language, info in infos.items()}
        return cls(next(iter(infos.values())).name, infos, scorers)

    @classmethod
    def from_scorer(cls, scorer: PairScorer, info: ModelInfo | None = None) -> Matcher:
        """Wrap `scorer`. Its own threshold applies, unless `info` has an operating point."""
        info = info or scorer.info
        return cls(
            info.name, dict.fromkeys(info.languages, info), dict.fromkeys(info.languages, scorer)
        )

    @property
    def threshold(self) -> float:
        """The lowest score that counts as a match."""
        infos = self.infos.values()
        if self.name != AUTO or all(info.operating_point for info in infos):
            thresholds = {info.threshold for info in infos}
            if len(thresholds) == 1:
                return thresholds.pop()
        raise InputError(Message("matcher_errors.threshold_by_language", name=self.name))

    def get_scorer(self, language: str) -> PairScorer:
        if language not in self._scorers:
            self._scorers[language] = load_scorer(self.infos[language])
        return self._scorers[language]

    def judge(
        self,
        first: Iterable[str],
        second: Iterable[str],
        *,
        progress: ProgressCallback | None = None,
    ) -> PairPredictions:
        """Like `score`, but record a rejected pair in `notes` instead of raising an error.

        `progress` receives the completed fraction: 0 at the start, and 1 at the end.
        """
        firsts, seconds = validate_sentence_lists(first, second)
        logits, scores, thresholds = np.full((3, len(firsts)), np.nan)
        models, languages = np.full((2, len(firsts)), "", object)
        rejections = np.full(len(firsts), None)
        lengths = (len(a) + len(b) for a, b in zip(firsts, seconds, strict=True))
        chunk_characters = _PROGRESS_CHUNK_CHARACTERS if progress else _CHUNK_CHARACTERS
        if progress and any(info.pretrained_models for info in self.infos.values()):
            chunk_characters = _TRANSFORMER_PROGRESS_CHUNK_CHARACTERS
        for chunk in iter_chunk_slices(lengths, chunk_characters):
            if progress:
                progress(chunk.start / len(firsts))
            validated = validate_pairs(firsts[chunk], seconds[chunk], self.name, self.infos)
            rejections[chunk] = validated.rejections
            sentences = np.array(validated.sentences, object)
            for language in set(validated.languages.tolist()) - {""}:
                info, mask = self.infos[language], validated.languages == language
                rows, pairs = chunk.start + np.flatnonzero(mask), validated.pairs[mask]
                raw_logits = self.get_scorer(language).compute_logits(*sentences[pairs.T].tolist())
                if info.pretrained_models and (is_rejected := np.isnan(raw_logits)).any():
                    rejections[rows[is_rejected]] = make_token_limit_rejection(info)
                    rows, pairs, raw_logits = (x[~is_rejected] for x in (rows, pairs, raw_logits))
                logits[rows] = np.where(pairs[:, 0] == pairs[:, 1], np.inf, raw_logits)
                scores[rows] = compute_probabilities(logits[rows], info.calibration)
                thresholds[rows], models[rows] = info.threshold, info.name
                languages[rows] = language
        if progress:
            progress(1.0)
        predictions = PairPredictions(logits, scores, thresholds, models, languages, rejections)
        return mark_review_pairs(predictions, self.infos)

    def score(self, first: Iterable[str], second: Iterable[str]) -> FloatArray:
        """Return each pair's match probability, calibrated for a 50% match rate."""
        return self.judge(first, second).raise_for_rejected_pairs().scores

    def predict(self, first: Iterable[str], second: Iterable[str]) -> BoolArray:
        """Return whether each score reaches the model's threshold."""
        return self.judge(first, second).raise_for_rejected_pairs().matches

    def embed(self, sentences: Iterable[str]) -> NDArray[np.float32]:
        """Return a unit-length vector for each sentence. All must come from the same model."""
        if isinstance(sentences, str | bytes | Mapping | Set) or not hasattr(sentences, "__iter__"):
            raise InputError(
                Message("matcher_errors.sentences_not_list", type=type(sentences).__name__)
            )
        texts = list(sentences)
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(
                    Message("matcher_errors.sentence_not_string", number=number, text=text)
                )
        validated = validate_pairs(texts, texts, self.name, self.infos)
        language = self._select_embedding_language(texts, validated)
        if not isinstance(scorer := self.get_scorer(language), SupportsEmbedding):
            raise InputError(Message("matcher_errors.no_vectors", name=self.name))
        if not texts:
            return scorer.embed_sentences(["1"])[:0]
        vectors = scorer.embed_sentences(validated.sentences)[validated.pairs[:, 0]]
        rejections = np.full(len(texts), None)
        rejections[np.isnan(vectors[:, 0])] = make_token_limit_rejection(self.infos[language])
        _raise_first_rejection(rejections)
        return vectors

    def _select_embedding_language(self, texts: list[str], validated: ValidatedPairs) -> str:
        """Return a language whose model accepts all of `texts`, as two models' vectors differ."""
        _raise_first_rejection(validated.rejections)
        languages = sorted(set(validated.languages.tolist())) or [next(iter(self.infos))]
        if len({self.infos[code].name for code in languages}) == 1:
            return languages[0]
        for code in languages:  # text such as `iPhone15` is in both
            if all(validate_pairs(texts, texts, self.name, [code]).languages):
                return code
        raise InputError(Message("matcher_errors.separate_vector_spaces", name=self.name))

    def explain(self, first: str, second: str) -> Explanation:
        """Return one pair's tokens, attention and token importance."""
        score = float(self.score([first], [second])[0])
        sentences, pairs, languages, _ = validate_pairs([first], [second], self.name, self.infos)
        pair, language = (sentences[pairs[0, 0]], sentences[pairs[0, 1]]), str(languages[0])
        scorer, info = self.get_scorer(language), self.infos[language]
        return Explanation(scorer, (first, second), pair, score, language, info)
