"""Batch active learning: select uncertain, disputed and mutually dissimilar pairs.

The uncertainty comes from a logistic regression that is refitted to the labels for each batch, so
it follows the labeller's notion of a match without fine-tuning a model.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize, scale

from ssm_core.analysis.label_quality import build_pair_features
from ssm_core.arrays import FloatArray, IntArray
from ssm_core.evaluation.scoring import score_dataset
from ssm_core.labelling.pool import PairPool
from ssm_core.matcher.registry import AUTO, PAPER_MODELS
from ssm_core.matcher.validation import detect_main_language
from ssm_core.progress import ProgressCallback, ignore_progress, scale_progress
from ssm_core.retrieval.retriever import Retriever

MAX_RANKED_PAIRS = 20_000  # unlabelled pairs that get features; bounds the time on a large log
_MAX_LABELLED_PAIRS = 5_000  # labelled in the file, and used to fit the regression
_MIN_PAIRS_PER_LABEL = 10  # with fewer, the uncertainty is that of the model
_SAMPLE_SIZE = 4_000  # candidates for one batch
_MAX_REFERENCE_PAIRS = 2_000  # labelled pairs that novelty is measured against
_DISAGREEMENT_WEIGHT = 0.2


class PairFeatures(NamedTuple):
    """One row for each of the pool's `indices`. Pairs that the model refuses are omitted."""

    indices: IntArray
    matrix: sparse.csr_array  # the input of the regression
    scores: FloatArray  # of the model
    disagreements: FloatArray  # the standard deviation of the models' percentile ranks
    vectors: NDArray[np.float32]  # unit length: the mean of the two sentence vectors


def _sample_rows(rows: IntArray, count: int, rng: np.random.Generator) -> IntArray:
    return rng.permutation(rows)[:count]


def _embed_pairs(pairs: pd.DataFrame, model: str) -> NDArray[np.float32]:
    """Return [2, pairs, dimensions] centred unit vectors. Each language has its own dimensions."""
    sentences = [*pairs["sentence1"], *pairs["sentence2"]]
    encoded = Retriever(model, "duplicates").encode_questions(sentences)
    blocks = []
    for members, vectors in encoded.vectors.values():
        # The extra row stays zero, for the index -1 of a sentence that has no vector.
        blocks.append(np.zeros((len(encoded.texts) + 1, vectors.shape[1]), np.float32))
        blocks[-1][members] = vectors - vectors.mean(0)
    return normalize(np.hstack(blocks))[encoded.indices.reshape(2, -1)]


def compute_pair_features(
    pool: PairPool, model: str = AUTO, progress: ProgressCallback = ignore_progress
) -> PairFeatures:
    """Score `pool` with `model` and with a paper's model, and embed it. No decision is read."""
    rng, is_labelled = np.random.default_rng(0), pool.pairs["label"].notna()
    indices = np.union1d(
        _sample_rows(np.flatnonzero(~is_labelled), MAX_RANKED_PAIRS, rng),
        _sample_rows(np.flatnonzero(is_labelled), _MAX_LABELLED_PAIRS, rng),
    )
    pairs = pool.pairs.iloc[indices][["sentence1", "sentence2"]]
    second_model = PAPER_MODELS[detect_main_language(pairs["sentence1"].tolist())][-1]
    predictions = [
        score_dataset(name, pairs, scale_progress(progress, start, start + 0.4))
        for name, start in ((model, 0), (second_model, 0.4))
    ]
    predictions[0].raise_if_all_rejected()
    first, second = _embed_pairs(pairs, model)
    cosines = (first * second).sum(1).astype(float)
    matrix = sparse.hstack(
        [build_pair_features(pairs, predictions), scale(cosines)[:, None]], format="csr"
    )
    opinions = pd.DataFrame(np.column_stack([cosines, *(each.scores for each in predictions)]))
    disagreements = opinions.rank(pct=True).std(axis="columns").to_numpy()
    # The logit of identical sentences is infinite, and their label teaches nothing.
    rows = np.flatnonzero(np.isfinite(predictions[0].logits))
    scores, vectors = predictions[0].scores[rows], normalize(first + second)[rows]
    return PairFeatures(indices[rows], matrix[rows], scores, disagreements[rows], vectors)


def _predict_probabilities(features: PairFeatures, labels: FloatArray) -> FloatArray:
    """Return the match probability of each row of `features`, given `labels` with NaN for none."""
    rows = np.flatnonzero(~np.isnan(labels))
    if min((labels == 0).sum(), (labels == 1).sum()) < _MIN_PAIRS_PER_LABEL:
        return features.scores
    # Terms that no labelled pair has would get a weight of 0, and only slow the solver.
    matrix = features.matrix[:, np.unique(features.matrix[rows].indices)]
    classifier = LogisticRegression(solver="newton-cg").fit(matrix[rows], labels[rows])
    return classifier.predict_proba(matrix)[:, 1]


def select_batch(
    features: PairFeatures,
    labels: FloatArray,
    queued: IntArray,
    candidates: IntArray,
    count: int,
    rng: np.random.Generator,
) -> IntArray:
    """Greedily select up to `count` of `candidates` by uncertainty × disagreement × novelty.

    `labels` has an entry for each pair of the pool, which `queued` and `candidates` index. Novelty
    is the cosine distance to the nearest labelled, queued or selected pair.
    """
    rows = _sample_rows(np.flatnonzero(np.isin(features.indices, candidates)), _SAMPLE_SIZE, rng)
    if not len(rows):
        return candidates[:count]
    labels = labels[features.indices]
    probabilities = _predict_probabilities(features, labels)[rows]
    disagreement_ranks = stats.rankdata(features.disagreements[rows]) / len(rows)
    weights = probabilities * (1 - probabilities) * (1 + _DISAGREEMENT_WEIGHT * disagreement_ranks)
    reference_rows = np.append(
        _sample_rows(np.flatnonzero(~np.isnan(labels)), _MAX_REFERENCE_PAIRS, rng),
        np.flatnonzero(np.isin(features.indices, queued)),
    )
    vectors = features.vectors[rows]
    similarities = (vectors @ features.vectors[reference_rows].T).max(1, initial=0)
    selected: list[int] = []
    for _ in range(min(count, len(rows))):
        utilities = weights * (1 - similarities)
        utilities[selected] = -np.inf
        selected.append(int(utilities.argmax()))
        similarities = np.maximum(similarities, vectors @ vectors[selected[-1]])
    return features.indices[rows[selected]]
