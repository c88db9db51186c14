"""TF-IDF cosines, and the baseline that they give for FAQ search."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import regex

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.data.faq import Faq
from ssm_core.retrieval.neighbours import MAX_BLOCK_SIZE
from ssm_core.text.normalise import normalise_texts

_TOKEN_PATTERN = regex.compile(r"\p{Han}|[\w--\p{Han}]+", regex.V1)
_PAIRS_PER_BLOCK = 2_000


def count_tokens(text: str) -> int:
    """Count the Chinese characters and other words in `text`."""
    return len(_TOKEN_PATTERN.findall(text))


def extract_unigrams_and_bigrams(text: str) -> list[str]:
    """Return the unigrams and bigrams of the Chinese characters and other words in `text`."""
    tokens = _TOKEN_PATTERN.findall(text)
    return tokens + [f"{first} {second}" for first, second in pairwise(tokens)]


def _compute_tfidf_matrix(texts: Sequence[str], terms: Callable[[str], list[str]]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    return TfidfVectorizer(analyzer=terms, dtype=np.float32).fit_transform(normalise_texts(texts))


def compute_pair_cosines(texts: Sequence[str], pairs: IntArray) -> FloatArray:
    """Return the TF-IDF cosine of each of `pairs`, which holds [n, 2] indices into `texts`."""
    vectors = _compute_tfidf_matrix(texts, extract_unigrams_and_bigrams)
    blocks = np.split(pairs, range(_PAIRS_PER_BLOCK, len(pairs), _PAIRS_PER_BLOCK))
    products = (vectors[block[:, 0]].multiply(vectors[block[:, 1]]) for block in blocks)
    return np.concatenate([np.ravel(product.sum(axis=1)) for product in products])


def rank_entries_by_tfidf(
    faq: Faq,
    queries: Sequence[str],
    top: int = 3,
    terms: Callable[[str], list[str]] = extract_unigrams_and_bigrams,
) -> pd.DataFrame:
    """Return `row`, `rank`, `entry` and `score` as `FaqIndex.rank_entries` does, by cosine.

    `runner_up` is the query's highest cosine with an entry whose answer is not the best entry's.
    """
    phrasings, answer_ids = faq.list_phrasings(), faq.compute_answer_ids()
    entry_offsets = np.searchsorted(phrasings["entry"], np.arange(len(faq.entries)))
    # Fitted on the queries too, so that a term which the FAQ lacks lowers the cosine.
    vectors = _compute_tfidf_matrix([*phrasings["phrasing"], *queries], terms)
    faq_matrix, query_vectors = vectors[: len(phrasings)].T.tocsr(), vectors[len(phrasings) :]
    blocks, step = [], max(MAX_BLOCK_SIZE // len(phrasings), 1)
    for start in range(0, len(queries), step):
        phrasing_cosines = (query_vectors[start : start + step] @ faq_matrix).toarray()
        cosines = np.maximum.reduceat(phrasing_cosines, entry_offsets, axis=1)
        rows = np.arange(len(cosines))
        runner_up = (cosines * (answer_ids != answer_ids[cosines.argmax(1), None])).max(1)
        for rank in range(1, min(top, len(faq.entries)) + 1):
            best = cosines.argmax(1)
            hits = {"row": start + rows, "rank": rank, "entry": best, "score": cosines[rows, best]}
            blocks.append(pd.DataFrame(hits | {"runner_up": runner_up}))
            cosines[rows, best] = 0
    return pd.concat(blocks).query("score > 0").sort_values(["row", "rank"], ignore_index=True)


def subtract_runner_up(ranked: pd.DataFrame) -> pd.DataFrame:
    """Subtract half of `runner_up` from each `score`, so that a close call is answered last."""
    return ranked.assign(score=ranked["score"] - ranked["runner_up"] / 2)
