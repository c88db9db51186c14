"""Unlabelled pairs of similar sentences, as search and de-duplication meet them."""

from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from ssm_core.arrays import IntArray
from ssm_core.text.vocabulary import Vocabulary
from ssm_core.training.device import get_distributed_state

PAIRS_PER_SENTENCE = 5
_QUERY_BATCH_SIZE = 1024
_MAX_IDF_RANK = 3_000  # tokens past this frequency rank get the same weight


def find_nearest_rows(vectors: Tensor, count: int) -> IntArray:
    """Return, for each row of `vectors`, the indices of the `count` nearest others by cosine."""
    vectors = functional.normalize(vectors, dim=1).to(get_distributed_state().device)
    count = min(count + 1, len(vectors))
    batches = vectors.split(_QUERY_BATCH_SIZE)
    indices = [(batch @ vectors.T).topk(count).indices[:, 1:] for batch in batches]
    return torch.cat(indices).cpu().numpy()


def mine_pairs(
    sentences: list[str], vocabulary: Vocabulary, word_vectors: Tensor
) -> list[tuple[str, str]]:
    """Pair each sentence with three of its 8 nearest neighbours and two of the next 16.

    A sentence's vector is the sum of its rows of `word_vectors`, weighted by log frequency rank.
    """
    ids, lengths = map(torch.from_numpy, vocabulary.encode_texts(sentences))
    weights = (ids.clamp(max=_MAX_IDF_RANK) + 2.0).log() * (ids < len(word_vectors))
    vectors = functional.embedding_bag(
        ids.clamp(max=len(word_vectors) - 1),
        word_vectors,
        lengths.cumsum(0) - lengths,
        mode="sum",
        per_sample_weights=weights,
    )
    rng = Random(1)
    return [
        (sentence, sentences[index])
        for sentence, nearest in zip(
            sentences, find_nearest_rows(vectors, 24).tolist(), strict=True
        )
        for index in rng.sample(nearest[:8], 3) + rng.sample(nearest[8:], PAIRS_PER_SENTENCE - 3)
    ]
