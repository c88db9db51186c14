"""Vocabularies and their starting vectors, made from the train split alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_core.data.corpora import find_vectors_file
from ssm_core.errors import InputError
from ssm_core.locales.translator import Message
from ssm_core.text.rules.emoji import list_emoji
from ssm_core.text.tokenise import TOKENISERS

EmbeddingMatrix = NDArray[np.float32]
VECTOR_NORM = 2.5  # of a word2vec vector; it sets how sharp MGFSN's unscaled attention starts


class EmbeddingTable(NamedTuple):
    entries: list[str]
    vectors: EmbeddingMatrix | None  # none for a unit that is only compared


def list_frequent_tokens(unit: str, sentences: Sequence[str], min_count: int) -> list[str]:
    """List the tokens that occur at least `min_count` times, most frequent first."""
    counts = Counter(token for sentence in sentences for token in TOKENISERS[unit](sentence))
    return [token for token, count in counts.most_common() if count >= min_count]


def normalise_vectors(vectors: EmbeddingMatrix) -> EmbeddingMatrix:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)


def whiten_vectors(vectors: EmbeddingMatrix, width: int, power: float = 1.0) -> EmbeddingMatrix:
    """Project onto `width` principal components, whiten to `power`, and scale to unit length.

    Raw vectors are anisotropic, which gives unrelated tokens a high cosine.
    """
    centred = normalise_vectors(vectors) - normalise_vectors(vectors).mean(0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    scales = np.maximum(variances[-width:], 1e-4 * variances[-1]) ** (power / 2)
    return normalise_vectors(centred @ (directions[:, -width:] / scales)).astype(np.float32)


def import_gensim() -> ModuleType:
    """Import the optional gensim package, or raise an `InputError` that says how to install it."""
    try:
        import gensim
    except ImportError as error:
        raise InputError(Message("training_errors.gensim_not_installed", error=error)) from error
    return gensim


def train_word2vec(unit: str, sentences: Sequence[str], width: int = 300) -> EmbeddingTable:
    """Train skip-gram with window 5, as both papers do. One worker makes it deterministic."""
    gensim = import_gensim()
    tokens = [TOKENISERS[unit](sentence) for sentence in sentences]
    model = gensim.models.Word2Vec(
        tokens, vector_size=width, sg=1, window=5, min_count=3, workers=1, seed=1
    )
    return EmbeddingTable(
        model.wv.index_to_key, VECTOR_NORM * whiten_vectors(model.wv.vectors, width)
    )


def read_vectors(path: Path, limit: int = 48_000) -> EmbeddingTable:
    """Read the first `limit` lower-case words of a GloVe text file, most frequent first."""
    import smart_open

    found: dict[str, EmbeddingMatrix] = {}
    try:
        with smart_open.open(path, encoding="utf-8-sig") as lines:
            for line in lines:
                word, *numbers = line.split() or [""]
                # Skips word2vec's "rows width" header, and GloVe's few tokens that hold spaces.
                if len(numbers) > 1 and TOKENISERS["en"](word) == [word] and _is_number(numbers[0]):
                    found.setdefault(word.casefold(), np.array(numbers, np.float32))
                if len(found) == limit:
                    break
        if not found:
            raise ValueError("it contains no vector")
        vectors = np.stack(list(found.values()))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            Message("training_errors.unreadable_vectors", path=path, error=error)
        ) from error
    return EmbeddingTable(
        list(found), VECTOR_NORM * whiten_vectors(vectors, vectors.shape[1], power=0.5)
    )


def _is_number(text: str) -> bool:
    return text[-1].isdigit()


def add_missing_tokens(
    table: EmbeddingTable, unit: str, sentences: Sequence[str]
) -> EmbeddingTable:
    """Prepend random vectors for the frequent tokens that `table` lacks, such as punctuation."""
    assert table.vectors is not None
    known = set(table.entries)
    missing = [token for token in list_frequent_tokens(unit, sentences, 30) if token not in known]
    shape = len(missing), table.vectors.shape[1]
    vectors = VECTOR_NORM * normalise_vectors(
        np.random.default_rng(1).standard_normal(shape, np.float32)
    )
    return EmbeddingTable(missing + table.entries, np.concatenate([vectors, table.vectors]))


def add_emoji(table: EmbeddingTable) -> EmbeddingTable:
    """Append the emoji that `table` lacks, with vectors that share one direction.

    The shared direction lets a network generalise from the emoji that it is trained on.
    """
    if table.vectors is None:
        return table
    known = set(table.entries)
    missing = [emoji for emoji in list_emoji() if emoji not in known]
    shape = len(missing) + 1, table.vectors.shape[1]
    directions = normalise_vectors(np.random.default_rng(2).standard_normal(shape, np.float32))
    vectors = VECTOR_NORM * normalise_vectors(0.8 * directions[0] + 0.6 * directions[1:])
    return EmbeddingTable(table.entries + missing, np.concatenate([table.vectors, vectors]))


def build_homophone_table() -> EmbeddingTable:
    """Group characters by pinyin, ignoring the tone, retroflex initials and -ng finals."""
    from pypinyin import lazy_pinyin

    groups: dict[str, str] = defaultdict(str)
    for character in map(chr, range(0x4E00, 0x9FA6)):
        groups[re.sub(r"(?<=[zcs])h|(?<=n)g", "", lazy_pinyin(character)[0])] += character
    return EmbeddingTable(list(groups.values()), None)


def make_embedding_table(
    source: str, unit: str, sentences: Sequence[str], corpus: str
) -> EmbeddingTable:
    """Make the table of `unit` from `source`: word2vec, file, pinyin or none."""
    match source:
        case "word2vec":
            return train_word2vec(unit, sentences)
        case "file":
            return add_missing_tokens(read_vectors(find_vectors_file(corpus)), unit, sentences)
        case "none":
            return EmbeddingTable([], None)
        case "pinyin":
            return build_homophone_table()
    raise ValueError(f"source must be word2vec, file, pinyin or none, got {source!r}")
