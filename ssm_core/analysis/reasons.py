"""The aligned phrases of a pair, and the difference that decided its score."""

from enum import StrEnum, auto
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.explanation import Explanation

_MAX_MEASURED_DIFFERENCES = 30  # the longest ones, which bounds the time
_MIN_EFFECT = 0.001  # scores are only reproducible to this precision


class ReasonKind(StrEnum):
    SAME_WORDS = auto()
    REORDERED = auto()  # the same words in another order
    DISJOINT = auto()  # no word in common
    ONLY_MATCH = auto()  # one difference, and a match
    ONLY_NO_MATCH = auto()
    DECISIVE = auto()  # no match, but a match without the main difference
    LARGEST = auto()  # no match, even without the main difference
    TOLERATED = auto()  # a match despite the main difference
    EQUIVALENT = auto()  # a match whose score no difference lowers; the longest is the main one
    DIFFUSE = auto()  # no match, and removing one difference never raises the score


class AlignedPhrase(NamedTuple):
    """The indices of corresponding words in each sentence. One side may be empty."""

    first: range
    second: range
    differs: bool


class Reason(NamedTuple):
    kind: ReasonKind
    phrases: list[AlignedPhrase]  # all words of both sentences, in order
    scores_without: dict[AlignedPhrase, float]  # the score with one difference removed
    main_difference: AlignedPhrase | None


def align_phrases(explanation: Explanation) -> list[AlignedPhrase]:
    """Align the longest common subsequence of words one by one, and each gap as one phrase."""
    first, second = ([word.normalised.strip() for word in side] for side in explanation.words)
    phrases = []
    for is_equal, run in groupby(Indel.opcodes(first, second), lambda code: code.tag == "equal"):
        codes = list(run)
        rows = range(codes[0].src_start, codes[-1].src_end)
        columns = range(codes[0].dest_start, codes[-1].dest_end)
        if is_equal:
            phrases += [
                AlignedPhrase(range(row, row + 1), range(column, column + 1), False)
                for row, column in zip(rows, columns, strict=True)
            ]
        else:  # the segmenter may split equal text in two ways
            texts = {
                explanation.token_separator.join(words[indices.start : indices.stop])
                for words, indices in ((first, rows), (second, columns))
            }
            phrases.append(AlignedPhrase(rows, columns, len(texts) > 1))
    return phrases


def _score_without_differences(
    explanation: Explanation, differences: list[AlignedPhrase]
) -> dict[AlignedPhrase, float]:
    """Copy each difference's words from either sentence to the other, and average the logits."""
    edits = []
    for phrase in differences:
        spans = phrase.first, phrase.second
        for side in 0, 1:
            own, other = explanation.words[side], explanation.words[1 - side]
            copied = [other[index] for index in spans[1 - side]]
            words = own[: spans[side].start] + copied + own[spans[side].stop :]
            edits.append((side, explanation.join_segments(words)))
    logits = explanation.compute_edited_logits(edits)[1:].reshape(-1, 2).mean(axis=1)
    scores = compute_probabilities(logits, explanation.info.calibration)
    return dict(zip(differences, scores.tolist(), strict=True))


def find_reason(explanation: Explanation) -> Reason:
    """Find the difference between the sentences whose removal raises the score the most."""
    phrases = align_phrases(explanation)
    differences = [phrase for phrase in phrases if phrase.differs]
    first, second = (sorted(word.normalised.strip() for word in side) for side in explanation.words)
    if not differences:
        return Reason(ReasonKind.SAME_WORDS, phrases, {}, None)
    if first == second:
        return Reason(ReasonKind.REORDERED, phrases, {}, None)
    if len(phrases) == 1 and len(first) + len(second) > 2:
        return Reason(ReasonKind.DISJOINT, phrases, {}, None)
    if len(differences) == 1:  # without it, the sentences are equal
        kind = ReasonKind.ONLY_MATCH if explanation.match else ReasonKind.ONLY_NO_MATCH
        return Reason(kind, phrases, {}, differences[0])
    differences.sort(key=lambda phrase: -len(phrase.first) - len(phrase.second))
    scores = _score_without_differences(explanation, differences[:_MAX_MEASURED_DIFFERENCES])
    main = max(scores, key=scores.__getitem__)
    if not explanation.match and scores[main] >= explanation.threshold:
        return Reason(ReasonKind.DECISIVE, phrases, scores, main)
    if scores[main] < explanation.score + _MIN_EFFECT:
        if explanation.match:
            return Reason(ReasonKind.EQUIVALENT, phrases, scores, differences[0])
        return Reason(ReasonKind.DIFFUSE, phrases, scores, None)
    kind = ReasonKind.TOLERATED if explanation.match else ReasonKind.LARGEST
    return Reason(kind, phrases, scores, main)
