"""Choosing which candidate pairs of long questions to score, by their TF-IDF cosine.

Cross-attention is quadratic in length: a pair of 1,000 tokens takes over 0.1 s on one core.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy  # its subpackages are slow to import, and load on first use
from numpy.typing import NDArray

from ssm_core.arrays import BoolArray, IntArray
from ssm_core.progress import ProgressCallback, scale_progress
from ssm_core.retrieval.tfidf import compute_pair_cosines, count_tokens

_MAX_SHORT_TOKENS = 100
_MIN_NEAR_COPY_COSINE = 0.5
# Budgets in attention cells, which are a pair's squared token count.
_BASE_BUDGET = 10 * 1_000**2
_BUDGET_PER_QUESTION = 8 * _MAX_SHORT_TOKENS**2


def flag_long_questions(texts: NDArray[np.object_]) -> BoolArray:
    limit = _MAX_SHORT_TOKENS
    return np.array([len(text) > limit and count_tokens(text) > limit for text in texts], bool)


def _find_hubs(edges: pd.DataFrame, count: int) -> IntArray:
    """Return for each of `count` nodes the node of highest weighted degree in its component."""
    entries = edges["cosine"], (edges["query"], edges["known"])
    graph = scipy.sparse.coo_array(entries, (count, count))
    _, components = scipy.sparse.csgraph.connected_components(graph, directed=False)
    degrees = pd.Series(graph.sum(0) + graph.sum(1))
    return degrees.groupby(components).idxmax().to_numpy()[components]


def score_long_candidates(
    candidates: pd.DataFrame,
    texts: NDArray[np.object_],
    score_pairs: Callable[[IntArray, IntArray, ProgressCallback], pd.DataFrame],
    progress: ProgressCallback,
) -> None:
    """Call `score_pairs` on the likeliest `candidates`, whose `query` and `known` index `texts`.

    Near copies are compared with their component's hub, so that n copies cost n - 1 pairs. Each of
    the others gets its closest near copy, and then the pairs of highest cosine that fit the budget.
    """
    indices, pairs = np.unique(candidates[["query", "known"]].to_numpy(), return_inverse=True)
    pairs, texts = np.unique(np.sort(pairs), axis=0), texts[indices]
    edges = pd.DataFrame(pairs, columns=["query", "known"])
    edges["cosine"] = compute_pair_cosines(texts.tolist(), pairs)
    edges = edges.sort_values("cosine", ascending=False, kind="stable")

    hubs = _find_hubs(edges[edges["cosine"] >= _MIN_NEAR_COPY_COSINE], len(texts))
    members = np.flatnonzero(hubs != np.arange(len(texts)))
    scored = score_pairs(indices[members], indices[hubs[members]], scale_progress(progress, 0, 0.5))
    members = members[scored["match"].to_numpy()]
    clusters = np.arange(len(texts))
    clusters[members] = hubs[members]

    edges = edges[clusters[edges["query"]] != clusters[edges["known"]]]
    pairs = edges[["query", "known"]].to_numpy()
    is_closest = np.zeros(len(pairs), bool)
    nodes, first_positions = np.unique(pairs, return_index=True)
    is_closest[first_positions[~np.isin(nodes, members)] // 2] = True
    costs = np.array([*map(count_tokens, texts)])[pairs].max(axis=1) ** 2
    is_in_budget = costs.cumsum() <= _BASE_BUDGET + _BUDGET_PER_QUESTION * len(texts)
    is_near_copy = edges["cosine"].to_numpy() >= _MIN_NEAR_COPY_COSINE
    first, second = indices[pairs[is_in_budget | (is_closest & is_near_copy)]].T
    score_pairs(first, second, scale_progress(progress, 0.5, 1))
