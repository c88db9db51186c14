"""The explanation of one pair's score. Each attribute is computed on first access."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ssm_core.arrays import FloatArray
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.protocol import (
    Heatmap,
    ModelInfo,
    PairScorer,
    SupportsAttention,
    SupportsVocabulary,
    Tokenisation,
)
from ssm_core.text.alignment import TokenGroup, group_tokens
from ssm_core.text.tokenise import TOKENISERS, split_chinese_words

MAX_OCCLUSION_SPANS = 60  # a longer sentence is occluded in spans of tokens, which bounds the time


class Segment(NamedTuple):
    """A token or a word. `token_separator` joins the `normalised` segments into a sentence."""

    text: str  # as typed
    normalised: str


class Occlusion(NamedTuple):
    """The effect of removing one token or word, or one span of them in a long sentence."""

    tokens: list[str]
    logit_delta: float  # the tokens' contribution to the log-odds of a match
    score: float


def _distribute_deltas(spans: list[Occlusion]) -> FloatArray:
    return np.array([span.logit_delta / len(span.tokens) for span in spans for _ in span.tokens])


def _list_spans(length: int) -> list[tuple[int, int]]:
    bounds = np.linspace(0, length, min(length, MAX_OCCLUSION_SPANS) + 1)
    return list(pairwise(bounds.round().astype(int).tolist()))


@dataclass(frozen=True)
class Explanation:
    scorer: PairScorer = field(repr=False)
    typed_sentences: tuple[str, str]
    sentences: tuple[str, str]  # normalised
    score: float
    language: str
    info: ModelInfo = field(repr=False)  # with the operating point, unlike `scorer.info`

    @property
    def model(self) -> str:
        return self.scorer.info.name

    @property
    def threshold(self) -> float:
        return self.info.threshold

    @property
    def match(self) -> bool:
        return self.score >= self.threshold

    @property
    def is_identical(self) -> bool:
        """Return whether the normalised sentences are equal, which scores 1 by rule."""
        return self.sentences[0] == self.sentences[1]

    @property
    def token_separator(self) -> str:
        """Return the string that joins tokens into a sentence."""
        return " " if self.language == "en" else ""

    @cached_property
    def tokens(self) -> tuple[list[str], list[str]]:
        """Return each sentence's tokens as typed. A grapheme cluster is never split."""
        first, second = ([token.text for token in side] for side in self._token_segments)
        return first, second

    @cached_property
    def words(self) -> tuple[list[Segment], list[Segment]]:
        """Return each sentence's words, whichever unit the model reads."""
        split = TOKENISERS["en"] if self.language == "en" else split_chinese_words
        return self._build_segments(split(self.sentences[0]), split(self.sentences[1]))

    @cached_property
    def _token_segments(self) -> tuple[list[Segment], list[Segment]]:
        return self._build_segments(*self._model_tokens)

    @cached_property
    def _model_tokens(self) -> tuple[list[str], list[str]]:
        """Return each sentence's tokens in the model's first unit, or else characters or words."""
        if self.tokenisations:
            first, second = next(iter(self.tokenisations.values()))
            return first.tokens, second.tokens
        tokenise = TOKENISERS["en" if self.language == "en" else "char"]
        return tokenise(self.sentences[0]), tokenise(self.sentences[1])

    @cached_property
    def tokenisations(self) -> dict[str, tuple[Tokenisation, Tokenisation]]:
        """Return both sentences' tokens by unit: empty for a model without a vocabulary."""
        if not isinstance(self.scorer, SupportsVocabulary):
            return {}
        first, second = map(self.scorer.tokenise_sentence, self.sentences)
        return {unit: (first[unit], second[unit]) for unit in first}

    @cached_property
    def heatmaps(self) -> list[Heatmap]:
        """Return the heatmaps: empty for a model without attention or token vectors."""
        if not isinstance(self.scorer, SupportsAttention):
            return []
        return [*map(self._group_heatmap, self.scorer.compute_heatmaps(*self.sentences))]

    @property
    def cross_sentence_heatmap(self) -> Heatmap | None:
        """Return cross-attention, or else token cosines, from the first sentence to the second."""
        return next((heatmap for heatmap in self.heatmaps if heatmap.sides == (0, 1)), None)

    @property
    def attention(self) -> FloatArray:
        """Return the weights of `cross_sentence_heatmap`: [first's tokens, second's tokens]."""
        if (heatmap := self.cross_sentence_heatmap) is None:
            raise InputError(Message("matcher_errors.no_attention", model=self.model))
        return heatmap.weights

    @cached_property
    def occlusions(self) -> tuple[list[Occlusion], list[Occlusion]]:
        """Return, for each sentence, the effect of removing each span of tokens."""
        return self._compute_occlusions(self._token_segments)

    @cached_property
    def word_occlusions(self) -> tuple[list[Occlusion], list[Occlusion]]:
        """Return, for each sentence, the effect of removing each span of words."""
        return self._compute_occlusions(self.words)

    @property
    def importance(self) -> tuple[FloatArray, FloatArray]:
        """Return the log-odds that each token adds, divided equally within a span."""
        first, second = map(_distribute_deltas, self.occlusions)
        return first, second

    @property
    def word_importance(self) -> tuple[FloatArray, FloatArray]:
        """Return the log-odds that each of `words` adds, divided equally within a span."""
        first, second = map(_distribute_deltas, self.word_occlusions)
        return first, second

    def join_segments(self, segments: Iterable[Segment]) -> str:
        """Join `segments` into a normalised sentence."""
        return self.token_separator.join(segment.normalised for segment in segments).strip()

    def compute_edited_logits(self, edits: Sequence[tuple[int, str]]) -> FloatArray:
        """Return the raw logit of the pair, then of the pair after each of `edits` alone.

        An edit is the index of a sentence, and the normalised text that replaces it.
        """
        kept = [self.sentences[0], *(self.sentences[1 - side] for side, _ in edits)]
        logits = self.scorer.compute_logits(kept, [self.sentences[1], *(text for _, text in edits)])
        return np.where(np.isnan(logits), logits[0], logits)  # edited past the token limit

    def _build_segments(self, *sides: list[str]) -> tuple[list[Segment], list[Segment]]:
        first, second = (
            [
                Segment(text, self.token_separator.join(tokens[start:stop]))
                for text, start, stop in self._group_tokens(side, tokens)
            ]
            for side, tokens in enumerate(sides)
        )
        return first, second

    def _group_tokens(self, side: int, tokens: list[str]) -> list[TokenGroup]:
        return group_tokens(self.typed_sentences[side], self.sentences[side], tokens)

    def _group_heatmap(self, heatmap: Heatmap) -> Heatmap:
        """Label `heatmap` with the tokens as typed, and merge the cells of each token group."""
        rows = self._group_tokens(heatmap.sides[0], heatmap.rows)
        columns = self._group_tokens(heatmap.sides[1], heatmap.columns)
        # Attention in a row still sums to 1, and equal tokens still have a cosine of 1.
        combine = np.maximum if heatmap.kind == "similarity" else np.add
        weights = combine.reduceat(heatmap.weights, [group.start for group in columns], axis=1)
        return replace(
            heatmap,
            rows=[group.text for group in rows],
            columns=[group.text for group in columns],
            weights=np.array([weights[group.start : group.stop].mean(axis=0) for group in rows]),
        )

    def _compute_occlusions(
        self, sides: tuple[list[Segment], list[Segment]]
    ) -> tuple[list[Occlusion], list[Occlusion]]:
        spans = [
            (side, start, stop)
            for side, segments in enumerate(sides)
            for start, stop in _list_spans(len(segments))
        ]
        # A sentence's only segment is not removed, because nothing would be left to score.
        edits = [
            (
                side,
                self.join_segments(sides[side][:start] + sides[side][stop:])
                or self.sentences[side],
            )
            for side, start, stop in spans
        ]
        logits, calibration = self.compute_edited_logits(edits), self.scorer.info.calibration
        deltas = calibration.slope * (logits[0] - logits[1:])
        scores = compute_probabilities(logits[1:], calibration)
        occlusions: tuple[list[Occlusion], list[Occlusion]] = [], []
        for (side, start, stop), delta, score in zip(spans, deltas, scores, strict=True):
            texts = [segment.text for segment in sides[side][start:stop]]
            occlusions[side].append(Occlusion(texts, float(delta), float(score)))
        return occlusions
