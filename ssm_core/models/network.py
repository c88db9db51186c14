"""The base class of every architecture."""

import torch
from torch import Tensor, nn

from ssm_core.models.config import ATTENTION_PREFIX, NetworkConfig
from ssm_core.models.layers.common import Embedding

type Tensors = dict[str, Tensor]


class Network(nn.Module):
    """A network in three stages, so that each distinct token and sentence is computed once.

    `rows` and `masks` are keyed by unit group. They hold padded sentences: each token's row in
    `tokens`, and false on padding. The padded length is at least 2.
    """

    skip_lstm = False  # if true, DFF omits its LSTMs, which speeds up the early epochs

    def __init__(self, config: NetworkConfig, tables: Tensors) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.ModuleDict(
            {
                unit: Embedding(table, unit in config.frozen, config.zipf, config.embedding_dropout)
                for unit, table in tables.items()
            }
        )

    def unfreeze_embeddings(self, dropout_rate: float) -> None:
        for embedding in self.embeddings.values():
            assert isinstance(embedding, Embedding)
            embedding.requires_grad_().dropout_rate = dropout_rate

    def embed_tokens(self, ids: Tensors) -> Tensors:
        """Map each unit's [tokens] `ids` to [tokens, ...] features that need no context."""
        return {unit: embedding(ids[unit]) for unit, embedding in self.embeddings.items()}

    def encode_sentences(self, tokens: Tensors, rows: Tensors, masks: Tensors) -> Tensors:
        """Map [sentences, length] `rows` to [sentences, width] for each branch, and attention."""
        raise NotImplementedError

    def compare_sentences(
        self, sentences: Tensors, tokens: Tensors, rows: Tensors, masks: Tensors
    ) -> Tensors:
        """Map [2, pairs, width] `sentences` to intermediate values and the [pairs, heads] `logit`.

        The logit is the same for (A, B) and (B, A). A Siamese network reads only `sentences`, and
        any other also receives [2, pairs, length] `rows` and `masks`.
        """
        raise NotImplementedError

    def forward(self, ids: Tensors) -> Tensor:
        """Return [pairs, heads] logits for each unit's [2, pairs, length] `ids`, padded with -1."""
        ids = {unit: nn.functional.pad(ids[unit], (0, 1), value=-1) for unit in self.config.units}
        tokens = self.embed_tokens({unit: ids[unit].clamp(min=0).flatten() for unit in ids})
        masks = {unit: ids[unit] >= 0 for unit, *_ in self.config.unit_groups}
        rows = {
            unit: torch.arange(mask.numel(), device=mask.device).view_as(mask)
            for unit, mask in masks.items()
        }
        flat = ({unit: each[unit].flatten(0, 1) for unit in masks} for each in (rows, masks))
        sentences = {
            name: values.unflatten(0, (2, -1))
            for name, values in self.encode_sentences(tokens, *flat).items()
            if not name.startswith(ATTENTION_PREFIX)
        }
        return self.compare_sentences(sentences, tokens, rows, masks)["logit"]
