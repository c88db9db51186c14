"""The teacher: a pretrained encoder, fine-tuned as a cross-encoder on the labelled pairs."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from ssm_core.arrays import FloatArray, IntArray
from ssm_core.text.tokenise import tokenise_english
from ssm_core.training.device import get_distributed_state, has_bfloat16
from ssm_core.training.distillation.config import Source, TeacherConfig
from ssm_core.training.preprocessing.pretrained_embeddings import load_encoder

_EXTRA_PAIRS_PER_EPOCH = {
    Source.GENERATED: 110_000,
    Source.TRANSITIVE: 40_000,
    Source.SURFACE: 15_000,
}
_MAX_PAIR_TOKENS = 148
_WARMUP_FRACTION = 0.06
_BATCHES_PER_SORT = 16  # sorting within groups leaves little padding, and still mixes lengths


class Teacher:
    """Trains on and scores `pairs`, which has sentence1, sentence2, label and source."""

    def __init__(self, config: TeacherConfig, pairs: pd.DataFrame, language: str) -> None:
        self.config, self.device = config, get_distributed_state().device
        self.rng = np.random.default_rng(1)
        torch.manual_seed(1)
        self.tokenizer, self.model = load_encoder(config.model_name, classifier=True)
        self.model.to(self.device)
        texts = pairs[["sentence1", "sentence2"]]
        if language == "en":  # Quora's dev and test text is tokenised, and its train text is not
            texts = texts.map(lambda text: " " + " ".join(tokenise_english(text)))
        self.texts = texts.to_numpy(object)
        self.lengths = texts.map(len).sum(axis=1).to_numpy()
        self.labels = torch.tensor(pairs["label"].to_numpy(np.float32), device=self.device)
        self.rows_by_source = pairs.groupby("source").indices

    def train(self) -> None:
        """Fine-tune on the train split and on a new sample of the generated pairs each epoch."""
        batches = [batch for _ in range(self.config.epochs) for batch in self._sample_epoch()]
        parameters = list(self.model.parameters())
        groups = [
            {"params": [each for each in parameters if each.dim() > 1], "weight_decay": 0.01},
            {"params": [each for each in parameters if each.dim() == 1], "weight_decay": 0.0},
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        self.model.train()
        for step, rows in enumerate(batches):
            progress = (step + 0.5) / len(batches)
            scale = min(progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION))
            for group in optimiser.param_groups:
                group["lr"] = scale * self.config.learning_rate
            logits = self._run_model(self.rng.permuted(self.texts[rows], axis=1))
            functional.binary_cross_entropy_with_logits(logits, self.labels[rows]).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            optimiser.zero_grad()

    @torch.inference_mode()
    def compute_logits(self) -> FloatArray:
        """Return the logit of every pair."""
        self.model.eval()
        logits = np.empty(len(self.texts))
        for rows in self._split_batches(np.arange(len(self.texts))):
            logits[rows] = self._run_model(self.texts[rows]).cpu().numpy()
        return logits

    def _split_batches(self, rows: IntArray) -> list[IntArray]:
        ordered = rows[self.lengths[rows].argsort(kind="stable")]
        return np.split(ordered, range(self.config.batch_size, len(rows), self.config.batch_size))

    def _sample_epoch(self) -> list[IntArray]:
        extras = [
            self.rng.permutation(self.rows_by_source[source])[:count]
            for source, count in _EXTRA_PAIRS_PER_EPOCH.items()
            if source in self.rows_by_source
        ]
        rows = self.rng.permutation(np.concatenate([self.rows_by_source[Source.TRAIN], *extras]))
        group_size = _BATCHES_PER_SORT * self.config.batch_size
        groups = np.split(rows, range(group_size, len(rows), group_size))
        batches = [batch for group in groups for batch in self._split_batches(group)]
        return [batches[index] for index in self.rng.permutation(len(batches))]

    def _run_model(self, texts: np.ndarray) -> Tensor:
        inputs = self.tokenizer(
            *texts.T.tolist(),
            padding=True,
            truncation=True,
            max_length=_MAX_PAIR_TOKENS,
            return_tensors="pt",
        )
        with torch.autocast(self.device.type, torch.bfloat16, has_bfloat16(self.device)):
            return self.model(**inputs.to(self.device)).logits[:, 0].float()
