"""Nearest neighbours of unit vectors: exact, or from an inverted file (Sivic, Zisserman 2003)."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_core.arrays import IntArray

MAX_BLOCK_SIZE = 4_000_000  # cosines in memory at once
_PROBE_COUNT = 12  # cells searched for each query
_KMEANS_ITERATIONS = 4
_SAMPLES_PER_CELL = 64

type Matrix = NDArray[np.float32]


class GroupLimit(NamedTuple):
    groups: IntArray  # a non-negative id for each row of the corpus
    max_count: int  # of one query's neighbours in one group


def normalise_rows(vectors: Matrix) -> Matrix:
    """Scale each row of `vectors` to unit length. A zero row stays zero."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _split_rows[T: np.generic](array: NDArray[T], size: int) -> list[NDArray[T]]:
    return np.split(array, range(size, len(array), size))


def _find_top_columns(values: Matrix, count: int) -> IntArray:
    """Return the columns of the `count` highest `values` in each row, highest first."""
    columns = values.argpartition(-count, axis=1)[:, -count:]
    order = np.lexsort((columns, -np.take_along_axis(values, columns, 1)))
    return np.take_along_axis(columns, order, 1)


def _find_nearest_centroids(vectors: Matrix, centroids: Matrix, count: int) -> IntArray:
    blocks = _split_rows(vectors, MAX_BLOCK_SIZE // len(centroids))
    return np.concatenate([_find_top_columns(block @ centroids.T, count) for block in blocks])


def _fit_centroids(vectors: Matrix) -> Matrix:
    """Run spherical k-means with √n cells on a sample of `vectors`."""
    count = math.isqrt(len(vectors))
    order = np.random.default_rng(0).permutation(len(vectors))
    sample = vectors[order[: count * _SAMPLES_PER_CELL]]
    centroids = sample[:count].copy()
    for _ in range(_KMEANS_ITERATIONS):
        np.add.at(centroids, _find_nearest_centroids(sample, centroids, 1)[:, 0], sample)
        centroids = normalise_rows(centroids)
    return centroids


def _group_rows_by_cell(vectors: Matrix, centroids: Matrix, probe_count: int) -> list[IntArray]:
    """Return, for each centroid, the rows that have it among their `probe_count` nearest."""
    cells = _find_nearest_centroids(vectors, centroids, probe_count).ravel()
    rows = cells.argsort(stable=True) // probe_count
    return np.split(rows, np.bincount(cells, minlength=len(centroids)).cumsum()[:-1])


def _select_top(
    cosines: Matrix, corpus_rows: IntArray, count: int, limit: GroupLimit | None
) -> tuple[Matrix, IntArray]:
    """Return each query's `count` highest `cosines` within `limit`, and their `corpus_rows`.

    `cosines` is overwritten.
    """
    columns = _find_top_columns(cosines, min(count, cosines.shape[1]))
    pending = np.arange(len(cosines))  # the queries that may exceed `limit`
    while limit and len(pending):
        groups = np.broadcast_to(limit.groups[corpus_rows], cosines.shape)
        top = pending[:, None], columns[pending]
        values, top_groups = cosines[top], groups[top]
        occurrences = np.tril(top_groups[:, :, None] == top_groups[:, None]).sum(2)
        is_excess = (occurrences > limit.max_count) & np.isfinite(values)
        # Mask one full group for each query, and restore the rows that it may keep.
        full_groups = np.where(is_excess, top_groups, -1).max(1)
        pending, full_groups = pending[full_groups >= 0], full_groups[full_groups >= 0, None]
        cosines[pending] = np.where(groups[pending] == full_groups, -np.inf, cosines[pending])
        cosines[top] = np.where(is_excess, -np.inf, values)
        columns[pending] = _find_top_columns(cosines[pending], columns.shape[1])
    rows = np.take_along_axis(np.broadcast_to(corpus_rows, cosines.shape), columns, 1)
    return np.take_along_axis(cosines, columns, 1), rows


def find_nearest_neighbours(
    queries: Matrix,
    corpus: Matrix,
    count: int,
    limit: GroupLimit | None = None,
    max_exact_comparisons: int = 20_000**2,
) -> IntArray:
    """Return [queries, count] rows of `corpus`, nearest first and padded with -1."""
    cells: Iterable[tuple[IntArray, IntArray]]
    if len(queries) * len(corpus) <= max_exact_comparisons:
        cells = [(np.arange(len(queries)), np.arange(len(corpus)))]
    else:
        centroids = _fit_centroids(corpus)
        probes = _group_rows_by_cell(queries, centroids, min(_PROBE_COUNT, len(centroids)))
        cells = zip(probes, _group_rows_by_cell(corpus, centroids, 1), strict=True)
    cosines = np.full((len(queries), count), -np.inf, np.float32)
    neighbours = np.full((len(queries), count), -1)
    for query_rows, corpus_rows in cells:
        if not len(corpus_rows):
            continue
        vectors = corpus if len(corpus_rows) == len(corpus) else corpus[corpus_rows]
        for rows in _split_rows(query_rows, max(MAX_BLOCK_SIZE // max(len(vectors), count**2), 1)):
            values, nearest = _select_top(queries[rows] @ vectors.T, corpus_rows, count, limit)
            merged = np.hstack([cosines[rows], values]), np.hstack([neighbours[rows], nearest])
            cosines[rows], neighbours[rows] = _select_top(*merged, count, limit)
    return np.where(np.isinf(cosines), -1, neighbours)
