"""Labelled pairs for fine-tuning, made from an FAQ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from ssm_core.analysis.search import FaqIndex
from ssm_core.arrays import IntArray
from ssm_core.data.faq import NO_ENTRY, Faq, FaqQuery
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import AUTO
from ssm_core.retrieval.retriever import EncodedQuestions

_CANDIDATE_COUNT = 8  # more than one entry can supply


def build_faq_pairs(
    faq: Faq, queries: Sequence[FaqQuery] | None = None, model: str | Path = AUTO
) -> pd.DataFrame:
    """Return `sentence1`, `sentence2` and `label`, with at most as many negatives as positives.

    A phrasing is a positive with its entry's question and with the next phrasing. Its hard
    negatives are the nearest phrasings of entries with another answer, by `model`.
    """
    entries = [replace(entry, alternatives=[*entry.alternatives]) for entry in faq.entries]
    unanswerable_queries = []
    for query in queries or ():
        if query.expected == NO_ENTRY:
            unanswerable_queries.append(query)
        else:
            entries[query.expected].alternatives.append(query.text)
    index = FaqIndex(Faq(entries), model)
    phrasings = index.faq.list_phrasings().itertuples(index=False)
    rows = pd.DataFrame(map(tuple, [*phrasings, *unanswerable_queries]), columns=["text", "entry"])
    encoded = index.retriever.encode_questions(rows["text"])
    rows = rows.assign(text_id=encoded.indices).query("text_id >= 0")
    entry_rows = rows[rows["entry"] != NO_ENTRY].drop_duplicates(["text_id", "entry"])

    positives = _filter_scorable_pairs(_build_positive_pairs(entry_rows), encoded)
    if positives.empty:
        raise InputError(Message("analysis_errors.no_pair_phrasings"))
    nearest = index.find_candidates(encoded, _CANDIDATE_COUNT)
    text_ids = dict(zip(rows["text"], rows["text_id"], strict=True))
    nearest_pairs = np.column_stack([nearest["query"], nearest["phrasing"].map(text_ids)])
    # In a large entry all neighbours are positives, so random pairs supply the other negatives.
    random_pairs = np.random.default_rng(0).choice(entry_rows["text_id"], (4 * len(positives), 2))
    answers: dict[int, set[int]] = {}
    for text_id, entry_index in zip(entry_rows["text_id"], entry_rows["entry"], strict=True):
        answers.setdefault(text_id, set()).add(index.answer_ids[entry_index])
    hard_negatives = _interleave_by_rank(_filter_negative_pairs(nearest_pairs, answers))
    candidates = np.concatenate([hard_negatives, _filter_negative_pairs(random_pairs, answers)])
    negatives = _filter_scorable_pairs(candidates, encoded).head(len(positives))
    if negatives.empty:
        raise InputError(Message("analysis_errors.one_answer"))

    pairs = pd.concat([positives.assign(label=1), negatives.assign(label=0)])
    sentences = {"sentence1": encoded.texts[pairs[0]], "sentence2": encoded.texts[pairs[1]]}
    return pd.DataFrame(sentences).assign(label=pairs["label"].astype("Int8").array)


def _build_positive_pairs(entry_rows: pd.DataFrame) -> IntArray:
    pairs = []
    for first, *others in entry_rows.groupby("entry")["text_id"].agg(list):
        pairs += [(first, other) for other in others] + list(pairwise(others))
    return np.array(pairs, np.int64).reshape(-1, 2)


def _filter_scorable_pairs(pairs: IntArray, questions: EncodedQuestions) -> pd.DataFrame:
    """Drop repeated `pairs` and those across two languages, which no model scores."""
    masks = [np.isin(pairs, indices).all(axis=1) for indices, _ in questions.vectors.values()]
    return pd.DataFrame(np.sort(pairs[np.any(masks, axis=0)])).drop_duplicates()


def _filter_negative_pairs(pairs: IntArray, answers: dict[int, set[int]]) -> IntArray:
    """Keep the `pairs` that share no answer id: the others may be paraphrases."""
    return pairs[[a != b and answers[b].isdisjoint(answers.get(a, ())) for a, b in pairs.tolist()]]


def _interleave_by_rank(pairs: IntArray) -> IntArray:
    """Order `pairs` by their rank among those of the same first text, shuffling within a rank."""
    ranks = pd.Series(pairs[:, 0]).groupby(pairs[:, 0]).cumcount().to_numpy()
    return pairs[np.argsort(ranks + np.random.default_rng(0).random(len(pairs)))]
