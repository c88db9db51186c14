"""Running a network's stages on sorted, padded batches, on any backend. It imports no torch."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ssm_core.arrays import BoolArray, IntArray
from ssm_core.models.config import ATTENTION_PREFIX, NetworkConfig

type Values = dict[str, Any]  # arrays or tensors, depending on the backend

_MIN_PADDED_LENGTH = 2
_MIN_DEDUPLICATED_TOKENS = 64  # for fewer tokens, finding the repeats costs more than it saves
_HASH_MULTIPLIERS = np.array([1, 0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F])  # one for each unit


class PackedIds:
    """The token ids of all sentences, concatenated, and each sentence's offset and length."""

    def __init__(self, ids: IntArray, lengths: IntArray) -> None:
        self.ids, self.lengths, self.starts = ids, lengths, lengths.cumsum() - lengths

    def select_sentences(self, indices: IntArray) -> PackedIds:
        lengths = self.lengths[indices]
        offsets = (self.starts[indices] - (lengths.cumsum() - lengths)).repeat(lengths)
        return PackedIds(self.ids[offsets + np.arange(len(offsets))], lengths)

    def pad_ids(self, indices: IntArray) -> tuple[IntArray, BoolArray]:
        """Return the [..., length] ids of the sentences at `indices`, and their mask."""
        lengths = self.lengths[indices]
        positions = np.arange(max(int(lengths.max()), _MIN_PADDED_LENGTH))
        ids = self.ids.take(self.starts[indices][..., None] + positions, mode="clip")
        return ids, positions < lengths[..., None]


class BatchLimits(NamedTuple):
    tokens: int  # of a batch, padding included
    padding: int  # the padding tokens that cost as much as a further batch
    pairs: int  # of a batch of a Siamese network's last stage


class Backend(Protocol):
    config: NetworkConfig

    @property
    def limits(self) -> BatchLimits: ...

    def run_stage(self, stage: str, **arguments: Values) -> Values:
        """Call the method `stage` of `Network`. Indices and masks are NumPy arrays."""

    def concatenate(self, parts: list[Any]) -> Any: ...


def split_batches(lengths: IntArray, max_tokens: int, max_padding: int) -> Iterator[slice]:
    """Yield consecutive slices of the descending `lengths`, each within both limits."""
    start = 0
    while start < len(lengths):
        candidates = lengths[start : start + max(max_tokens // max(lengths[start], 1), 1)]
        size = int((candidates[0] - candidates).cumsum().searchsorted(max_padding, "right"))
        yield slice(start, start + size)
        start += size


def _find_distinct_tokens(ids: list[IntArray]) -> tuple[list[IntArray], IntArray]:
    """Return the distinct combinations of the units' `ids`, and each token's row in them."""
    if len(ids[0]) < _MIN_DEDUPLICATED_TOKENS:
        return ids, np.arange(len(ids[0]))
    keys, rows = np.unique(_HASH_MULTIPLIERS[: len(ids)] @ ids, return_inverse=True)
    occurrences = np.empty(len(keys), np.int64)
    occurrences[rows] = np.arange(len(rows))
    return [unit_ids[occurrences] for unit_ids in ids], rows


class SentenceBatcher:
    """Runs a network on `encoded` sentences, computing each token and each sentence once."""

    def __init__(self, backend: Backend, encoded: Mapping[str, PackedIds]) -> None:
        self.backend = backend
        self.rows: dict[str, PackedIds] = {}  # by unit group, with rows of `tokens` as the ids
        ids: Values = {}
        for group in backend.config.unit_groups:
            distinct_ids, rows = _find_distinct_tokens([encoded[unit].ids for unit in group])
            ids.update(zip(group, distinct_ids, strict=True))
            self.rows[group[0]] = PackedIds(rows, encoded[group[0]].lengths)
        self.tokens = backend.run_stage("embed_tokens", ids=ids)

    def get_embeddings(self, unit: str, sentence_index: int) -> Any:
        """Return the embeddings of a sentence's tokens. The network must be Siamese."""
        return self.tokens[unit][self.rows[unit].select_sentences(np.array([sentence_index])).ids]

    @cached_property
    def sentences(self) -> Values:
        """The [sentences, width] encodings of each branch."""
        lengths = [packed.lengths for packed in self.rows.values()]
        if len(lengths[0]) <= 2:
            return self._encode_branches(np.arange(len(lengths[0])))
        batches = self._sort_into_batches(lengths, side_count=1)
        parts = [self._encode_branches(indices) for indices in batches]
        return {name: self._merge(batches, [part[name] for part in parts]) for name in parts[0]}

    def encode_sentences(self, indices: IntArray) -> Values:
        """Return every output for the sentences at `indices`, as one batch."""
        return self.backend.run_stage("encode_sentences", **self._pad_sentences(indices))

    def compare_sentences(self, pairs: IntArray) -> Values:
        """Return every output for `pairs`, which holds [n, 2] sentence indices, as one batch."""
        sides = pairs.T
        sentences = {name: values[sides] for name, values in self.sentences.items()}
        padded: dict[str, Values] = {"tokens": {}, "rows": {}, "masks": {}}
        if not self.backend.config.is_siamese:
            padded = self._pad_sentences(sides)
        return self.backend.run_stage("compare_sentences", sentences=sentences, **padded)

    def compute_logits(self, pairs: IntArray) -> Any:
        """Return the [n, heads] logits of `pairs`, which holds [n, 2] sentence indices."""
        if len(pairs) == 1:
            return self.compare_sentences(pairs)["logit"]
        if self.backend.config.is_siamese:
            size = self.backend.limits.pairs
            batches = np.split(np.arange(len(pairs)), range(size, len(pairs), size))
        else:
            lengths = [packed.lengths[pairs].max(1) for packed in self.rows.values()]
            batches = self._sort_into_batches(lengths, side_count=2)
        logits = [self.compare_sentences(pairs[indices])["logit"] for indices in batches]
        return self._merge(batches, logits)

    def _encode_branches(self, indices: IntArray) -> Values:
        outputs = self.encode_sentences(indices)
        return {name: outputs[name] for name in outputs if not name.startswith(ATTENTION_PREFIX)}

    def _pad_sentences(self, indices: IntArray) -> dict[str, Values]:
        """Return the `tokens`, `rows` and `masks` of the sentences at `indices`, of any shape."""
        rows, masks = {}, {}
        for unit, packed in self.rows.items():
            rows[unit], masks[unit] = packed.pad_ids(indices)
        return {"tokens": self.tokens, "rows": rows, "masks": masks}

    def _sort_into_batches(self, lengths: list[IntArray], side_count: int) -> list[IntArray]:
        """Return batches of indices into each unit group's `lengths`. A sole batch is in order."""
        max_tokens, max_padding, _ = self.backend.limits
        order = np.lexsort(lengths[::-1])[::-1]
        slices = [*split_batches(side_count * lengths[0][order], max_tokens, max_padding)]
        return [order[each] for each in slices] if len(slices) > 1 else [np.arange(len(order))]

    def _merge(self, batches: list[IntArray], parts: list[Any]) -> Any:
        """Concatenate the `parts` that `batches` gave, in the original order."""
        if len(parts) == 1:
            return parts[0]
        return self.backend.concatenate(parts)[np.concatenate(batches).argsort()]
