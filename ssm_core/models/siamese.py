"""The Siamese baselines of the LCQMC paper (Liu et al. 2018): an encoder, then a small head."""

import torch
from torch import Tensor, nn

from ssm_core.models.config import NetworkConfig
from ssm_core.models.layers.common import Convolution, TokenLayout
from ssm_core.models.layers.lstm import run_fused_lstm
from ssm_core.models.network import Network, Tensors


class Siamese(Network):
    def __init__(self, config: NetworkConfig, tables: dict[str, Tensor]) -> None:
        super().__init__(config, tables)
        (self.unit,) = config.units
        encoder_size = self.add_encoder(tables[self.unit].shape[1], config.width)
        self.head = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(2 * encoder_size, config.width),
            nn.ReLU(),
            nn.Linear(config.width, 1),
        )

    def add_encoder(self, input_size: int, width: int) -> int:
        """Create the encoder's layers for `input_size` and `width`, and return its output size."""
        raise NotImplementedError

    def encode_vectors(self, vectors: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError

    def encode_sentences(self, tokens: Tensors, rows: Tensors, masks: Tensors) -> Tensors:
        vectors = nn.functional.embedding(rows[self.unit], tokens[self.unit])
        return {self.unit: self.encode_vectors(vectors, masks[self.unit])}

    def compare_sentences(
        self, sentences: Tensors, tokens: Tensors, rows: Tensors, masks: Tensors
    ) -> Tensors:
        first, second = sentences[self.unit].unbind()
        return {"logit": self.head(torch.cat([(first - second).abs(), first * second], dim=1))}


class Cbow(Siamese):
    def add_encoder(self, input_size: int, width: int) -> int:
        return input_size

    def encode_vectors(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return (vectors * mask[..., None]).sum(1)


class Cnn(Siamese):
    def add_encoder(self, input_size: int, width: int) -> int:
        self.convolution = Convolution(input_size, width)
        return width

    def encode_vectors(self, vectors: Tensor, mask: Tensor) -> Tensor:
        layout = TokenLayout(mask)
        values = self.convolution(layout.unpad_values(vectors), layout)
        return layout.pad_values(values).amax(1).relu()


class Bilstm(Siamese):
    def add_encoder(self, input_size: int, width: int) -> int:
        self.lstm = nn.LSTM(input_size, width // 2, bidirectional=True)
        return width

    def encode_vectors(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return run_fused_lstm(self.lstm, vectors, mask)
