"""Layers that several architectures share. A mask is false on padding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

_MAX_ZIPF_RANK = 3_000  # tokens of a higher frequency rank get the same Zipf weight


def generate_hashed_signs(seeds: Tensor, width: int) -> Tensor:
    """Hash [n] `seeds` to [n, `width`] values of ±1, identically on every device."""
    state = seeds[:, None] * 40_503 + torch.arange(width, device=seeds.device) * 2_654_435_761
    for _ in range(3):
        state = state & 0xFFFFFFFF
        state = (state ^ (state >> 16)) * 0x45D9F3B
    return ((state >> 20) & 1) * 2.0 - 1.0


class Embedding(nn.Module):
    """An embedding matrix in which each out-of-vocabulary id gets a fixed hashed vector."""

    unknown_scale: Tensor

    def __init__(
        self, table: Tensor, frozen: bool = False, zipf: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.dropout_rate = dropout
        self.zipf = zipf
        self.weight = nn.Parameter(table, requires_grad=not frozen)
        self.register_buffer("unknown_scale", table[:1000].square().mean().sqrt())

    def forward(self, ids: Tensor) -> Tensor:
        vocabulary_size, width = self.weight.shape
        vectors = embedding(ids.clamp(max=vocabulary_size - 1), self.weight)
        unknown_rows = (ids >= vocabulary_size).nonzero()[:, 0]
        signs = generate_hashed_signs(ids.index_select(0, unknown_rows) - vocabulary_size, width)
        vectors[unknown_rows] = signs * self.unknown_scale
        if self.zipf:  # ids are frequency ranks, so log(id) approximates IDF
            vectors = vectors * (ids.clamp(max=_MAX_ZIPF_RANK) + 2.0).log()[:, None] / 4
        if self.training and self.dropout_rate:
            # One mask per distinct id, so that equal tokens of a pair keep equal vectors.
            distinct_ids, rows = ids.unique(return_inverse=True)
            ones = vectors.new_ones(len(distinct_ids), width)
            vectors = vectors * nn.functional.dropout(ones, self.dropout_rate)[rows]
        return vectors


class TokenLayout:
    """Indices between padded [..., length, width] values and [tokens, width] without the padding.

    Layers that treat each token alone use the latter, so that matrix products skip the padding.
    """

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask
        self.positions = mask.flatten().nonzero()[:, 0]  # of each token in the flattened mask
        counts = mask.flatten().long().cumsum(0).view_as(mask)
        self.indices = counts - 1  # of each position's token; padding repeats the last one
        numbers = pad(counts * mask, (1, 1))
        windows = torch.stack([numbers[..., :-2], counts, numbers[..., 2:]], dim=-1)
        self.windows = self.unpad_values(windows)  # 1-based, with 0 for a missing neighbour

    def pad_values(self, values: Tensor) -> Tensor:
        return embedding(self.indices, values)

    def unpad_values(self, values: Tensor) -> Tensor:
        return embedding(self.positions, values.reshape(-1, values.shape[-1]))


class Convolution(nn.Module):
    """A convolution of kernel size 3 over [tokens, input_size], each sentence zero-padded."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(3 * input_size, output_size)

    def forward(self, values: Tensor, layout: TokenLayout) -> Tensor:
        table = torch.cat([values.new_zeros(1, values.shape[1]), values])
        return self.linear(embedding(layout.windows, table).view(-1, self.linear.in_features))


def apply_masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Apply softmax over the keys of [..., queries, keys] `scores` where [..., keys] `mask`."""
    return (scores + torch.where(mask, 0.0, -1e9).unsqueeze(-2)).softmax(-1)


def sum_tokens(values: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
    """Sum the [sentences, length] `rows` of `values` to [sentences, width]."""
    return (mask.unsqueeze(1).to(values.dtype) @ embedding(rows, values)).squeeze(1)
