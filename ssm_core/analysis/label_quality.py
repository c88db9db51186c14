"""Likely label mistakes, ranked by out-of-fold predictions (confident learning, Northcutt 2021).

A logistic regression learns the data set's own notion of a match from the terms that a pair shares
or differs in, and from the scores of models. No pair is predicted by a model that saw its label.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from ssm_core.arrays import BoolArray, FloatArray, IntArray
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.scoring import DatasetPredictions
from ssm_core.locales.translator import Message
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.retrieval.tfidf import extract_unigrams_and_bigrams
from ssm_core.text.normalise import normalise_texts

FOLD_COUNT = 5
MIN_PAIRS_PER_LABEL = 10
_MAX_TRAINING_PAIRS = 40_000  # per fold, which bounds the time on a large data set
_DENSE_FEATURE_SCALE = 0.3  # near that of the TF-IDF features, so that the solver converges quickly


class LabelSuspects(NamedTuple):
    """Every labelled row, the least probable label first."""

    rows: IntArray  # indices in the data set
    label_probabilities: FloatArray  # the out-of-fold probability of each row's label
    mistake_count: int  # how many of the first `rows` are likely mistakes


def _index_sentences(pairs: pd.DataFrame) -> tuple[IntArray, pd.Index]:
    """Return the [2, pairs] indices of the distinct normalised sentences, and those sentences."""
    texts = normalise_texts([*pairs["sentence1"].tolist(), *pairs["sentence2"].tolist()])
    indices, sentences = pd.factorize(pd.Series(texts))
    return indices.reshape(2, -1), sentences


def _assign_folds(pairs: pd.DataFrame, labels: BoolArray) -> IntArray:
    """Assign stratified folds. Copies of a pair share a fold, so that none predicts another."""
    pair_ids = np.sort(_index_sentences(pairs)[0], axis=0)
    _, first_rows, groups = np.unique(pair_ids, axis=1, return_index=True, return_inverse=True)
    group_labels = labels[first_rows]
    if (count := min(group_labels.sum(), (~group_labels).sum())) < MIN_PAIRS_PER_LABEL:
        raise InputError(
            Message("analysis_errors.too_few_labels", minimum=MIN_PAIRS_PER_LABEL, count=count)
        )
    order = np.lexsort((np.random.default_rng(0).random(len(group_labels)), group_labels))
    return (np.argsort(order) % FOLD_COUNT)[groups]


def _compute_logit_feature(predictions: DatasetPredictions) -> FloatArray:
    """Return the logit of each score, or 0 for a pair that the model refused or has seen."""
    logits = special.logit(np.clip(predictions.scores, 1e-3, 1 - 1e-3))
    return np.where(predictions.is_seen | np.isnan(logits), 0, logits)


def build_pair_features(
    pairs: pd.DataFrame, predictions: Sequence[DatasetPredictions] = ()
) -> sparse.csr_array:
    """Return a row of TF-IDF and score features for each of `pairs`, without reading labels."""
    (first_ids, second_ids), sentences = _index_sentences(pairs)
    # The empty term keeps the vocabulary non-empty for text without words.
    vectoriser = TfidfVectorizer(analyzer=lambda text: ["", *extract_unigrams_and_bigrams(text)])
    vectors = sparse.csr_array(vectoriser.fit_transform(sentences))
    first, second = vectors[first_ids], vectors[second_ids]
    logits = map(_compute_logit_feature, predictions)
    cosines = np.ravel(first.multiply(second).sum(axis=1))
    dense = _DENSE_FEATURE_SCALE * scale(np.column_stack([cosines, np.sqrt(cosines), *logits]))
    return sparse.hstack([abs(first - second), first.minimum(second), dense], format="csr")


def _count_confident_disagreements(probabilities: FloatArray, labels: BoolArray) -> int:
    """Count the rows whose other label is more probable than it is on average for its own rows."""
    match_mean, non_match_mean = probabilities[labels].mean(), probabilities[~labels].mean()
    thresholds = np.maximum(np.where(labels, non_match_mean, match_mean), 0.5)
    return int((1 - probabilities > thresholds).sum())


def rank_label_suspects(
    pairs: pd.DataFrame,
    predictions: Sequence[DatasetPredictions] = (),
    progress: ProgressCallback = ignore_progress,
) -> LabelSuspects:
    """Rank the labelled rows of `pairs`. `predictions`, from `score_dataset`, are features."""
    labelled = select_labelled_rows(pairs.reset_index(drop=True))
    rows, labels = labelled.index.to_numpy(), labelled["label"].to_numpy(bool)
    folds = _assign_folds(labelled, labels)
    progress(0)
    features = build_pair_features(pairs, predictions)[rows]
    match_probabilities, random = np.zeros(len(rows)), np.random.default_rng(0)
    for fold in range(FOLD_COUNT):
        progress((fold + 1) / (FOLD_COUNT + 1))
        training_rows = random.permutation(np.flatnonzero(folds != fold))[:_MAX_TRAINING_PAIRS]
        classifier = LogisticRegression(solver="newton-cg")
        classifier.fit(features[training_rows], labels[training_rows])
        match_probabilities[folds == fold] = classifier.predict_proba(features[folds == fold])[:, 1]
    probabilities = np.where(labels, match_probabilities, 1 - match_probabilities)
    order = np.argsort(probabilities, kind="stable")
    count = _count_confident_disagreements(probabilities, labels)
    return LabelSuspects(rows[order], probabilities[order], count)
