"""Pretrained baselines for the speed benchmark, each from raw text to scores."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import torch

from ssm_core.arrays import FloatArray
from ssm_core.models.onnx_backend import onnxruntime  # with its telemetry disabled
from ssm_core.training.preprocessing.embeddings import normalise_vectors
from ssm_core.training.preprocessing.pretrained_embeddings import (
    MINILM,
    compute_mean_pooled_vectors,
    load_encoder,
)

ScoreFunction = Callable[[list[str], list[str]], FloatArray]
ROBERTA = "FacebookAI/roberta-base"


def load_cross_encoder(name: str) -> ScoreFunction:
    """Load the model `name` in fp32. It is not fine-tuned, so only its speed is meaningful."""
    tokenizer, encoder = load_encoder(name)

    @torch.inference_mode()
    def score_pairs(first: list[str], second: list[str]) -> FloatArray:
        order = np.argsort([len(a) + len(b) for a, b in zip(first, second, strict=True)])
        scores = np.empty(len(first))
        for rows in np.array_split(order, len(order) // 32 + 1):
            texts = ([side[row] for row in rows] for side in (first, second))
            inputs = tokenizer(*texts, padding=True, return_tensors="pt")
            scores[rows] = encoder(**inputs).pooler_output[:, 0]
        return scores

    return score_pairs


class _HiddenStateEncoder(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


class _OnnxInt8:
    """An encoder on ONNX Runtime with 8-bit matrix products, with the original's interface."""

    def __init__(self, tokenizer: Any, encoder: Any) -> None:
        from onnxruntime.quantization import quantize_dynamic

        self.config, names = encoder.config, ["input_ids", "attention_mask"]
        sample = tokenizer(["一个较长的例子", "短"], padding=True, return_tensors="pt")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        with tempfile.TemporaryDirectory() as directory:
            fp32_path, int8_path = Path(directory, "fp32.onnx"), Path(directory, "int8.onnx")
            torch.onnx.export(
                _HiddenStateEncoder(encoder).eval(),
                tuple(sample[name] for name in names),
                fp32_path,
                input_names=names,
                dynamic_axes={name: {0: "rows", 1: "tokens"} for name in names},
                dynamo=False,
            )
            quantize_dynamic(fp32_path, int8_path, op_types_to_quantize=["MatMul"])
            self.session = onnxruntime.InferenceSession(int8_path, options)

    def __call__(self, **inputs: torch.Tensor) -> SimpleNamespace:
        feed = {each.name: inputs[each.name].numpy() for each in self.session.get_inputs()}
        return SimpleNamespace(last_hidden_state=torch.from_numpy(self.session.run(None, feed)[0]))


def load_minilm(precision: Literal["fp32", "bf16", "int8"]) -> ScoreFunction:
    """Load MiniLM in `precision`. It scores by the cosine of mean-pooled vectors."""
    tokenizer, encoder = load_encoder(MINILM)
    encoder = _OnnxInt8(tokenizer, encoder) if precision == "int8" else encoder

    def score_pairs(first: list[str], second: list[str]) -> FloatArray:
        texts, indices = np.unique(first + second, return_inverse=True)
        with torch.autocast("cpu", torch.bfloat16, precision == "bf16"):
            vectors = compute_mean_pooled_vectors(tokenizer, encoder, texts.tolist())
        a, b = np.split(normalise_vectors(vectors)[indices], 2)
        return (a * b).sum(1).astype(float)

    return score_pairs
