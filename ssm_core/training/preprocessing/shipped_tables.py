"""Embedding tables for training from scratch: the shipped vectors, adapted to the user's text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ssm_core.models.config import get_embedding_key
from ssm_core.models.quantisation import dequantise_tensors
from ssm_core.storage.catalogue import get_shipped_directory
from ssm_core.storage.checkpoint import load_checkpoint
from ssm_core.text.tokenise import TOKENISERS
from ssm_core.training.preprocessing.embeddings import (
    VECTOR_NORM,
    EmbeddingMatrix,
    EmbeddingTable,
    normalise_vectors,
)

_MIN_TOKEN_COUNT = 2  # a rarer token keeps the hashed vector of any unknown token
_PRIOR_COUNT = 1_000  # the pseudocount of the shipped token of rank 1; rank r gets 1/r of it


def load_shipped_table(unit: str) -> EmbeddingTable:
    """Return the table that DFF keeps frozen for `unit`, which no label has influenced."""
    checkpoint = load_checkpoint(get_shipped_directory() / f"dff-o-{unit}")
    vectors = dequantise_tensors(checkpoint.quantised_tensors)[get_embedding_key(unit)]
    return EmbeddingTable(checkpoint.vocabularies[unit], vectors)


def _induce_vectors(
    sentences: list[list[str]], entries: list[str], known_vectors: EmbeddingMatrix
) -> EmbeddingMatrix:
    """Return vectors for the `entries` past `known_vectors`, from their co-occurring tokens.

    A random component keeps tokens with the same contexts, such as two product names, distinct.
    """
    ids, known_count = {entry: index for index, entry in enumerate(entries)}, len(known_vectors)
    cells = [
        (row, ids[token])
        for row, tokens in enumerate(sentences)
        for token in tokens
        if token in ids
    ]
    occurrences = sparse.csc_array(
        (np.ones(len(cells), np.float32), np.array(cells, int).reshape(-1, 2).T),
        shape=(len(sentences), len(entries)),
    )
    contexts = normalise_vectors(occurrences[:, :known_count] @ known_vectors)
    induced = normalise_vectors(occurrences[:, known_count:].T @ (contexts - contexts.mean(0)))
    noise = normalise_vectors(np.random.default_rng(1).standard_normal(induced.shape, np.float32))
    return VECTOR_NORM * normalise_vectors(0.6 * induced + 0.8 * noise)


def adapt_table(table: EmbeddingTable, unit: str, sentences: Sequence[str]) -> EmbeddingTable:
    """Add the tokens of `sentences` that `table` lacks, and sort by frequency in `sentences`.

    DFF weights a token by its rank, so the order must reflect the user's domain.
    """
    assert table.vectors is not None
    tokenised = [*map(TOKENISERS[unit], sentences)]
    counts = Counter(token for tokens in tokenised for token in tokens)
    frequent = [token for token, count in counts.items() if count >= _MIN_TOKEN_COUNT]
    entries = list(dict.fromkeys(table.entries + frequent))
    vectors = np.concatenate([table.vectors, _induce_vectors(tokenised, entries, table.vectors)])
    priors = _PRIOR_COUNT / np.arange(1, len(entries) + 1)
    order = np.argsort(-(priors + [counts[entry] for entry in entries]), kind="stable")
    return EmbeddingTable([entries[index] for index in order], vectors[order])
