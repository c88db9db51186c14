"""The scorer for checkpoints: a network with its vocabularies."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.matcher.chunking import split_for_threads
from ssm_core.matcher.protocol import Heatmap, HeatmapKind, Tokenisation, describe_checkpoint
from ssm_core.models.batching import Backend, PackedIds, SentenceBatcher
from ssm_core.models.config import ATTENTION_PREFIX, NetworkConfig, get_embedding_key
from ssm_core.models.onnx_backend import OnnxBackend, get_graph_directory
from ssm_core.models.quantisation import Weights
from ssm_core.models.threads import count_threads, map_in_threads, register_fork_handler
from ssm_core.storage.catalogue import get_checkpoint_name
from ssm_core.storage.checkpoint import Checkpoint, load_checkpoint
from ssm_core.storage.config import translate_checkpoint_errors
from ssm_core.text.vocabulary import encode_units, make_vocabulary

_LOAD_LOCK = threading.Lock()
_SHARED_TABLES = WeakValueDictionary[str, NDArray[np.generic]]()  # frozen embeddings by checksum
_SURFACE_UNITS = {"char", "word", "en"}  # the other units are derived from these
_CHUNK_CHARACTERS = 200_000  # bounds the memory of a thread
_MAX_THREADS = 16  # more would only contend for the GIL
# Attention memory is quadratic, so fewer threads run text of more than this many characters.
_LONG_TEXT_LENGTH, _MAX_LONG_TEXT_THREADS = 400, 4


def _load_backend(config: NetworkConfig, weights: Weights) -> Backend:
    if (directory := get_graph_directory(config, weights)).exists():
        return OnnxBackend(config, weights, directory)
    from ssm_core.models.torch_backend import ArrayBackend, load_network  # imports torch

    return ArrayBackend(load_network(config, weights))


class CheckpointScorer:
    def __init__(self, name: str, checkpoint: Checkpoint) -> None:
        self.name, self.config, self.checkpoint = name, checkpoint.config, checkpoint
        self.info = describe_checkpoint(name, self.config)
        if self.config.network is None:
            raise ValueError(f"{name} has no network")
        self.network_config, weights = self.config.network, checkpoint.quantised_tensors
        for unit in self.config.shared_tables:
            key = get_embedding_key(unit)
            weights[key] = _SHARED_TABLES.setdefault(self.config.checksums[unit], weights[key])
        register_fork_handler()
        self.backend = _load_backend(self.network_config, weights)
        self.vocabularies = {
            unit: make_vocabulary(unit, checkpoint.vocabularies[unit])
            for unit in self.network_config.units
        }

    def __reduce__(self) -> tuple[Callable[..., CheckpointScorer], tuple[object, ...]]:
        """Pickle the quantised weights, so that unpickling needs no checkpoint directory."""
        return _make_scorer, (self.name, self.checkpoint)

    def make_batcher(self, sentences: Sequence[str]) -> SentenceBatcher:
        encoded = encode_units(self.vocabularies, sentences)
        return SentenceBatcher(self.backend, {unit: PackedIds(*encoded[unit]) for unit in encoded})

    def compute_logits(self, first: Sequence[str], second: Sequence[str]) -> FloatArray:
        def compute_chunk_logits(rows: list[int]) -> FloatArray:
            indices: dict[str, int] = {}  # each distinct sentence is encoded once
            texts = [side[row] for side in (first, second) for row in rows]
            sides = np.array([indices.setdefault(text, len(indices)) for text in texts])
            return self.make_batcher([*indices]).compute_logits(sides.reshape(2, -1).T)[:, 0]

        lengths = [2 * max(len(a), len(b)) for a, b in zip(first, second, strict=True)]
        return self._map_chunks(compute_chunk_logits, lengths).astype(float)

    def compute_heatmaps(self, first: str, second: str) -> list[Heatmap]:
        batcher, sides = self.make_batcher([first, second]), np.arange(2)

        def make_heatmap(kind: HeatmapKind, unit: str, a: int, b: int, weights: Any) -> Heatmap:
            rows, columns = (
                self.vocabularies[unit].tokenise_text((first, second)[i]) for i in (a, b)
            )
            weights = weights[: len(rows), : len(columns)].astype(float)
            return Heatmap(kind, unit, (a, b), rows, columns, weights)

        if not self.network_config.is_siamese:
            (unit,) = batcher.rows
            attention = batcher.compare_sentences(sides[None])[ATTENTION_PREFIX + unit][:, 0]
            return [make_heatmap("cross-attention", unit, i, 1 - i, attention[i]) for i in (0, 1)]
        outputs = batcher.encode_sentences(sides)
        heatmaps = [
            make_heatmap("self-attention", unit, side, side, weights)
            for unit in batcher.rows
            for side, weights in enumerate(outputs.get(ATTENTION_PREFIX + unit, ()))
        ]
        for unit in batcher.rows:
            a, b = (_normalise_rows(batcher.get_embeddings(unit, side)) for side in (0, 1))
            heatmaps.append(make_heatmap("similarity", unit, 0, 1, a @ b.T))
        return heatmaps

    def tokenise_sentence(self, sentence: str) -> dict[str, Tokenisation]:
        """Omit units without an embedding table: they are only compared, so none is unknown."""
        return {
            unit: Tokenisation(
                vocabulary.tokenise_text(sentence),
                (vocabulary.encode_texts([sentence]).ids >= len(vocabulary)).tolist(),
            )
            for unit, vocabulary in self.vocabularies.items()
            if get_embedding_key(unit) in self.checkpoint.quantised_tensors
        }

    def count_unknown_tokens(self, sentences: Sequence[str]) -> IntArray:
        """Return the maximum count over the surface units."""
        counts = np.zeros(len(sentences), np.int64)
        for unit in self.vocabularies.keys() & _SURFACE_UNITS:
            ids, lengths = self.vocabularies[unit].encode_texts(sentences)
            rows = np.arange(len(counts)).repeat(lengths)[ids >= len(self.vocabularies[unit])]
            counts = np.maximum(counts, np.bincount(rows, minlength=len(counts)))
        return counts

    def _map_chunks(self, function: Callable[[list[int]], Any], lengths: list[int]) -> Any:
        """Apply `function` in parallel to chunks of the indices of `lengths`, and concatenate."""
        if len(lengths) == 1:
            return function([0])
        # torch runs each operation in parallel instead.
        available = count_threads() if isinstance(self.backend, OnnxBackend) else 1
        is_long, order, parts = np.greater(lengths, _LONG_TEXT_LENGTH), [], []
        for mask, max_threads in (~is_long, _MAX_THREADS), (is_long, _MAX_LONG_TEXT_THREADS):
            rows, thread_count = np.flatnonzero(mask).tolist(), min(available, max_threads)
            slices = split_for_threads([lengths[i] for i in rows], _CHUNK_CHARACTERS, thread_count)
            parts += map_in_threads(function, [rows[each] for each in slices], thread_count)
            order += rows
        return np.concatenate(parts)[np.argsort(order)]


class EmbeddingCheckpointScorer(CheckpointScorer):
    """A checkpoint of Align, whose sentence encoding is a unit vector."""

    def embed_sentences(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        return self._map_chunks(
            lambda rows: self.make_batcher([sentences[row] for row in rows]).sentences["vector"],
            [*map(len, sentences)],
        )


def _normalise_rows(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def _make_scorer(name: str, checkpoint: Checkpoint) -> CheckpointScorer:
    network = checkpoint.config.network
    if network and network.architecture == "align":
        return EmbeddingCheckpointScorer(name, checkpoint)
    return CheckpointScorer(name, checkpoint)


@lru_cache(maxsize=32)
def _load_cached(directory: Path, version: str) -> CheckpointScorer:
    checkpoint = load_checkpoint(directory)
    with translate_checkpoint_errors(directory):
        return _make_scorer(get_checkpoint_name(directory), checkpoint)


def load_checkpoint_scorer(directory: Path) -> CheckpointScorer:
    """Load `directory` once for all threads, and again whenever its files change."""
    with _LOAD_LOCK, translate_checkpoint_errors(directory):
        modification_times = [
            (path.name, path.stat().st_mtime_ns) for path in sorted(directory.iterdir())
        ]
        return _load_cached(directory.resolve(), repr(modification_times))
