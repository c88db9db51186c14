"""The vectors that candidates are retrieved by: a model's sentence vector, and hashed features.

A pooled sentence vector ignores token order, so 3724 and 2437 would tie, and in a long list such
ties displace the right candidate. The features only order candidates; no score depends on them.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
import regex

from ssm_core.matcher.protocol import SupportsEmbedding
from ssm_core.retrieval.neighbours import Matrix, normalise_rows

# Three or more digits, with any letters and separators between them: 3724, 10.0.3, 7f3a9.
_IDENTIFIER = regex.compile(r"\d(?:[a-z_.,:/-]*\d){2,}|[〇零一二三四五六七八九]{3,}")
_SEPARATOR = regex.compile(r"[\W_]")
_IDENTIFIER_SIZE, _TEXT_SIZE = 32, 8  # dimensions
# Added to the cosine of two questions with the same identifiers, and with the same text.
_IDENTIFIER_WEIGHT, _TEXT_WEIGHT = 0.05, 0.001


def _hash_texts(texts: Sequence[str], size: int) -> Matrix:
    """Return a pseudorandom vector of `size` dimensions for each of `texts`."""
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=size).digest() for text in texts)
    return np.frombuffer(digests, np.uint8).reshape(-1, size).astype(np.float32) - 127.5


def compute_candidate_vectors(embedder: SupportsEmbedding, sentences: Sequence[str]) -> Matrix:
    """Embed the normalised `sentences` with their identifiers masked, and append the features."""
    rows, identifiers = [], []
    for row, sentence in enumerate(sentences):
        for identifier in _IDENTIFIER.findall(sentence):
            rows.append(row)
            identifiers.append(_SEPARATOR.sub("", identifier))
    identifier_vectors = np.zeros((len(sentences), _IDENTIFIER_SIZE), np.float32)
    np.add.at(identifier_vectors, np.array(rows, int), _hash_texts(identifiers, _IDENTIFIER_SIZE))
    masked = [_IDENTIFIER.sub("0", sentence) for sentence in sentences]
    parts = [
        embedder.embed_sentences(masked),
        _IDENTIFIER_WEIGHT**0.5 * normalise_rows(identifier_vectors),
        _TEXT_WEIGHT**0.5 * normalise_rows(_hash_texts(sentences, _TEXT_SIZE)),
    ]
    return np.hstack(parts)
