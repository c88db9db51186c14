"""Siamese network with multi-granularity fusion (Wen et al. 2021, Figures 3 to 5)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from ssm_core.models.config import ATTENTION_PREFIX, NetworkConfig
from ssm_core.models.layers.common import Convolution, TokenLayout, apply_masked_softmax
from ssm_core.models.network import Network, Tensors


class Encoder(nn.Module):
    """One granularity (Eq. 3-8)."""

    def __init__(self, input_size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.first = Convolution(input_size, width)
        self.second = Convolution(width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the [sentences, width] encoding of padded `vectors`, and their self-attention."""
        attention = apply_masked_softmax(vectors @ vectors.mT, mask)  # unscaled, no projection
        layout, pooled_layout = TokenLayout(mask), TokenLayout(mask[:, ::3])
        values = self.first(layout.unpad_values(attention @ vectors), layout).tanh()
        # MaxPool(3), with the last partial window: padding repeats a token, so no maximum changes.
        indices = torch.cat([layout.indices, layout.indices[:, -1:].expand(-1, 2)], dim=1)
        windows = torch.stack([indices[:, :-2:3], indices[:, 1:-1:3], indices[:, 2::3]], dim=2)
        values = embedding(pooled_layout.unpad_values(windows), values).amax(1)
        values = self.second(self.dropout(values), pooled_layout).tanh()
        # The second MaxPool(3) and the maximum over its windows reduce to one global maximum.
        return pooled_layout.pad_values(values).amax(1), attention


class Mgfsn(Network):
    def __init__(self, config: NetworkConfig, tables: dict[str, Tensor]) -> None:
        super().__init__(config, tables)
        width, fused_size = config.width, config.width * len(config.units)
        self.encoders = nn.ModuleDict(
            {unit: Encoder(tables[unit].shape[1], width, config.dropout) for unit in config.units}
        )
        self.interaction = nn.Sequential(
            nn.Linear(2 * fused_size, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 4 * width),
            nn.ReLU(),
        )
        self.own = nn.Sequential(nn.Linear(fused_size, 2 * width), nn.ReLU())
        self.output = nn.Linear(4 * width, 1)

    def encode_sentences(self, tokens: Tensors, rows: Tensors, masks: Tensors) -> Tensors:
        outputs = {}
        for unit, encoder in self.encoders.items():
            vectors = embedding(rows[unit], tokens[unit])
            outputs[unit], outputs[ATTENTION_PREFIX + unit] = encoder(vectors, masks[unit])
        return outputs

    def compare_sentences(
        self, sentences: Tensors, tokens: Tensors, rows: Tensors, masks: Tensors
    ) -> Tensors:
        fused = torch.cat(list(sentences.values()), dim=2)
        p, q = fused.unbind()
        features = {"difference": (p - q).abs(), "product": p * q}  # Eq. 9-11
        interaction = self.interaction(torch.cat(list(features.values()), dim=1))
        # The paper concatenates own(P) and own(Q). The output layer is linear, so the mean logit
        # of both orders is the logit of their mean.
        own = self.own(fused).mean(0).repeat(1, 2)
        outputs = {"interaction": interaction, "own": own, "logit": self.output(interaction + own)}
        return {"fused": fused} | features | outputs
