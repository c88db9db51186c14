"""Align: stacked cross-attention after RE2 (Yang et al. 2019), and a sentence vector head."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, normalize, pad

from ssm_core.models.config import ATTENTION_PREFIX, NetworkConfig
from ssm_core.models.layers.common import (
    Convolution,
    TokenLayout,
    apply_masked_softmax,
    sum_tokens,
)
from ssm_core.models.layers.overlap import compute_match_matrices, count_match_matrices
from ssm_core.models.network import Network, Tensors

_BLOCKS = 2
_MAX_CORRECTED_TOKENS = 10_000  # the most frequent pretrained embeddings get a learned offset
_COSINE_HEAD_WEIGHT = 0.25  # in the final logit


class AlignmentBlock(nn.Module):
    """One RE2 block: encode each token's context, align it with the other sentence, and fuse."""

    def __init__(self, width: int, matrix_count: int) -> None:
        super().__init__()
        self.context = Convolution(width, width)
        self.norm = nn.LayerNorm(width)
        self.metric = nn.Parameter(torch.full((width,), 0.5 * width**-0.5))
        self.bias = nn.Parameter(torch.ones(matrix_count))
        self.compare = nn.Linear(3 * width, width)
        self.order = nn.Linear(2, width, bias=False)

    def forward(
        self, tokens: Tensor, layout: TokenLayout, matches: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Update [tokens, width] `tokens`. Also return the [2, pairs, length, length] attention."""
        tokens = self.norm(tokens + self.context(tokens, layout).relu())
        first, second = (embedding(side, tokens) for side in layout.indices.unbind())
        match_bias = (self.bias @ matches.flatten(1)).view(matches.shape[1:])
        scores = (first * self.metric) @ second.mT + match_bias
        attention = apply_masked_softmax(torch.stack([scores, scores.mT]), layout.mask.flip(0))
        aligned = layout.unpad_values(attention @ embedding(layout.indices.flip(0), tokens))
        order = layout.unpad_values(_compute_order_features(attention))
        features = torch.cat([tokens, tokens - aligned, tokens * aligned, order], dim=1)
        weight = torch.cat([self.compare.weight, self.order.weight], dim=1)
        return tokens + linear(features, weight, self.compare.bias).relu(), attention


def _compute_order_features(attention: Tensor) -> Tensor:
    """Return each token's offset to its aligned position, and its change from the previous one."""
    positions = torch.arange(attention.shape[-1], dtype=torch.float32, device=attention.device)
    offsets = ((attention * positions).sum(-1) - positions) / 3
    return torch.stack([offsets, offsets - pad(offsets[..., :-1], (1, 0))], dim=-1).tanh()


class Align(Network):
    def __init__(self, config: NetworkConfig, tables: dict[str, Tensor]) -> None:
        super().__init__(config, tables)
        self.unit, (self.pretrained,) = config.units[0], config.frozen
        width, matrix_count = config.width, count_match_matrices(len(config.units))
        input_size = sum(table.shape[1] for table in tables.values())
        corrected_count = min(_MAX_CORRECTED_TOKENS, len(tables[self.pretrained]))
        self.correction = nn.Embedding(corrected_count + 1, width, padding_idx=corrected_count)
        nn.init.zeros_(self.correction.weight)
        self.dropout = nn.Dropout(config.dropout)
        self.project = nn.Linear(input_size, width)
        self.features = nn.Linear(matrix_count + 1, width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.blocks = nn.ModuleList(AlignmentBlock(width, matrix_count) for _ in range(_BLOCKS))
        self.summary = Convolution(width, width)
        self.head = nn.Sequential(
            self.dropout, nn.Linear(6 * width, width), nn.ReLU(), nn.Linear(width, 1)
        )
        self.salience = nn.Linear(width, 1)
        self.vector = nn.Linear(input_size + width, 2 * width, bias=False)
        nn.init.orthogonal_(self.vector.weight)
        self.cosine = nn.Parameter(torch.tensor([1.0, 0.8]))  # slope / 10, centre

    def embed_tokens(self, ids: Tensors) -> Tensors:
        embedded = super().embed_tokens(ids)
        inputs = torch.cat(list(embedded.values()), dim=1)
        zero_row = self.correction.weight.shape[0] - 1
        correction = self.correction(ids[self.pretrained].clamp(max=zero_row))
        tokens = self.project(inputs) + correction
        return {
            "ids": torch.stack(list(ids.values()), dim=1),
            "projected": self.norm(tokens),
            "pretrained": normalize(embedded[self.pretrained]),
            "weighted": torch.cat([inputs, correction], dim=1) * self.salience(tokens).sigmoid(),
        }

    def encode_sentences(self, tokens: Tensors, rows: Tensors, masks: Tensors) -> Tensors:
        summed = sum_tokens(tokens["weighted"], rows[self.unit], masks[self.unit])
        return {"vector": normalize(self.vector(summed))}

    def compare_sentences(
        self, sentences: Tensors, tokens: Tensors, rows: Tensors, masks: Tensors
    ) -> Tensors:
        """Return the attention, and the logit: in training, one for each of the two heads."""
        token_rows, layout = rows[self.unit], TokenLayout(masks[self.unit])
        matches, features = compute_match_matrices(
            tokens["ids"], tokens["pretrained"], token_rows, layout.mask
        )
        projected = embedding(
            token_rows.flatten().index_select(0, layout.positions), tokens["projected"]
        )
        states = self.dropout(projected) + self.features(layout.unpad_values(features))
        for block in self.blocks:
            states, attention = block(states, layout, matches)
        states = layout.pad_values(self.summary(states, layout).relu())
        weights = layout.mask.float().unsqueeze(2)
        means = (weights / weights.sum(3, keepdim=True) @ states).squeeze(2)
        a, b = torch.cat([states.amax(2), means], dim=2).unbind()
        logits = self.head(torch.cat([a.maximum(b), a.minimum(b), a * b], dim=1))
        slope, centre = self.cosine.unbind()
        cosines = torch.mul(*sentences["vector"].unbind()).sum(1, keepdim=True)
        cosine_logits = 10 * slope * (cosines - centre)
        if self.training:
            logits = torch.cat([logits, cosine_logits], dim=1)
        else:
            logits = (1 - _COSINE_HEAD_WEIGHT) * logits + _COSINE_HEAD_WEIGHT * cosine_logits
        return {ATTENTION_PREFIX + self.unit: attention, "logit": logits}
