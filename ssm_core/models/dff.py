"""Deep Feature Fusion (Zhang, Lu et al. 2019, Figures 1 and 2)."""

from typing import Any

import torch
from torch import Tensor, nn

from ssm_core.models.config import NetworkConfig
from ssm_core.models.layers.common import sum_tokens
from ssm_core.models.layers.lstm import TokenLstm
from ssm_core.models.network import Network, Tensors


@torch.no_grad()
def _initialise_as_distance(layers: nn.Sequential, difference_size: int) -> None:
    """Initialise `layers` so that the output decreases with the first `difference_size` inputs.

    Those inputs are |a - b|. With random weights, learning this takes the whole first epoch.
    """
    first_weight, *weights = (layer.weight for layer in layers if isinstance(layer, nn.Linear))
    signs = torch.randn(len(first_weight), 1).sign()  # each unit's effect on the logit
    first_weight.abs_().mul_(-signs)[:, difference_size:] = 0
    for weight in weights:
        input_signs, signs = signs, torch.randn(len(weight), 1).sign()
        weight.abs_().mul_(input_signs.T * (signs if len(weight) > 1 else 1))


class Dff(Network):
    def __init__(self, config: NetworkConfig, tables: dict[str, Tensor]) -> None:
        super().__init__(config, tables)
        (self.unit,) = config.units
        input_size, width = tables[self.unit].shape[1], config.width
        lstms = [TokenLstm(input_size, width) for _ in range(2)]
        for lstm in lstms:  # Keras's defaults, which the authors used
            input_weight, hidden_weight, bias, _ = lstm.parameters()
            nn.init.xavier_uniform_(input_weight)
            nn.init.xavier_uniform_(hidden_weight)
            nn.init.ones_(bias[width : 2 * width])  # forget gate bias
        self.lstms = nn.ModuleList(lstms)
        self.lstm_dropout = nn.Dropout(0.1)
        self.denses = nn.ModuleList(nn.Linear(input_size, width) for _ in range(2))
        for weight, bias in (dense.parameters() for dense in self.denses):
            nn.init.orthogonal_(weight, gain=0.2)
            nn.init.zeros_(bias)
        self.head = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(6 * width, 2 * width),
            nn.BatchNorm1d(2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, 2 * width),
            nn.Dropout(config.dropout),
            nn.ReLU(),
            nn.Linear(2 * width, 1),
            nn.BatchNorm1d(1),
        )
        _initialise_as_distance(self.head, 2 * width)

    def embed_tokens(self, ids: Tensors) -> Tensors:
        vectors = self.embeddings[self.unit](ids[self.unit])
        first, second = (dense(vectors).relu() for dense in self.denses)
        tokens = {self.unit: vectors, "dense": first + second}
        for name, lstm in self._get_active_lstms().items():
            tokens[name] = lstm.project_inputs(self.lstm_dropout(vectors))
        return tokens

    def encode_sentences(self, tokens: Tensors, rows: Tensors, masks: Tensors) -> Tensors:
        """Return the LSTM and dense features (Eq. 1-7); only the latter if `skip_lstm`."""
        padded = rows[self.unit], masks[self.unit]
        dense = {"dense": sum_tokens(tokens["dense"], *padded)}
        if self.skip_lstm:
            return dense
        first, second = (
            lstm.compute_last_states(tokens[name], *padded)
            for name, lstm in self._get_active_lstms().items()
        )
        return {"lstm": first + second} | dense

    def compare_sentences(
        self, sentences: Tensors, tokens: Tensors, rows: Tensors, masks: Tensors
    ) -> Tensors:
        fused = torch.cat(list(sentences.values()), dim=2)
        a, b = fused.unbind()
        features = {"difference": (a - b).abs(), "product": a * b, "cosine": (a - b).cos()}
        predict = self._predict_from_dense_features if self.skip_lstm else self.head
        logits = predict(torch.cat(list(features.values()), dim=1))  # Eq. 8-10
        return {"fused": fused, **features, "logit": logits}

    def _get_active_lstms(self) -> dict[str, Any]:
        return {} if self.skip_lstm else {f"lstm{i}": lstm for i, lstm in enumerate(self.lstms)}

    def _predict_from_dense_features(self, matching: Tensor) -> Tensor:
        """Apply the head to `matching`, without the weight columns of the LSTM features."""
        dropout, (weight, bias) = self.head[0], self.head[1].parameters()
        # The columns are [3 matching functions, 2 branches (LSTM, dense), width].
        dense_weight = weight.unflatten(1, (3, 2, -1))[:, :, 1].flatten(1)
        return self.head[2:](nn.functional.linear(dropout(matching), dense_weight, bias))
