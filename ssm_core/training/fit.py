"""The training loop. It needs only torch, NumPy, Accelerate, safetensors and a prepared run:

python -m ssm_core.training.fit RUN_DIRECTORY...
"""

import json
import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ssm_core.files import WriteDeniedError, retry_file_operation, write_json
from ssm_core.models.batching import PackedIds, SentenceBatcher
from ssm_core.models.build import build_network
from ssm_core.models.config import LossConfig
from ssm_core.models.losses import compute_loss
from ssm_core.models.torch_backend import TorchBackend
from ssm_core.storage.history import HISTORY_FILE, EpochResult, History, LossPoint
from ssm_core.storage.runs import ARRAYS_FILE, FITTED_FILE, STATE_FILE, TrainingJob
from ssm_core.storage.tensors import load_tensors, quantise_tensors, save_tensors
from ssm_core.training.device import (
    all_reduce_tensors,
    describe_device,
    get_distributed_state,
    has_bfloat16,
)
from ssm_core.training.optimisers import make_optimisers

_LOGS_PER_EPOCH = 10
_DEV_CHUNK_PAIRS = 4_000
_SAVE_INTERVAL_SECONDS = 60
_WARMUP_FRACTION = 0.04
_LATE_DECAY_FRACTION = 0.8  # with `light_epochs`, decay starts here so that the LSTM can learn


def compute_best_accuracy(logits: Tensor, labels: Tensor) -> float:
    """Return the accuracy of `logits` at the best threshold."""
    gains = (2 * labels[logits.argsort(descending=True)] - 1).cumsum(0)
    return float((gains.max().clamp(min=0) + (1 - labels).sum()) / len(labels))


class Trainer:
    """Trains one run. Data order and dropout depend on the seed and step, so resuming is exact.

    A micro-batch has about `max_attention_cells` at most: by default, four pairs of 1,000 tokens.
    """

    def __init__(self, run_directory: Path, max_attention_cells: int = 4_000_000) -> None:
        self.run_directory, self.max_attention_cells = run_directory, max_attention_cells
        self.job, self.distributed = TrainingJob.read_from(run_directory), get_distributed_state()
        self.schedule, self.device = self.job.schedule, self.distributed.device
        self.arrays_path = self.job.get_prepared_directory(run_directory) / ARRAYS_FILE
        arrays = load_tensors(self.arrays_path)
        torch.manual_seed(self.schedule.seed)
        self.network = build_network(self.job.network, arrays).to(self.device)
        self.network.load_state_dict(arrays, strict=False)  # fine-tuning prepares every weight
        self.backend = TorchBackend(self.network)
        self.arrays = {
            name: array if array.is_floating_point() else array.long()
            for name, array in arrays.items()
        }
        self.sentences = {
            unit: PackedIds(*(self.arrays[f"{unit}.{part}"].numpy() for part in ("ids", "lengths")))
            for unit in self.job.network.units
        }
        self.optimisers = make_optimisers(self.network, self.schedule)
        self.history = History(self.schedule.epochs, light_epochs=int(self.schedule.light_epochs))
        self.step, self.seconds = 0, 0.0
        if (run_directory / STATE_FILE).exists():
            self._load_state()
        if (device := describe_device(self.device)) not in self.history.devices:
            self.history.devices.append(device)

    def train(self, on_log: Callable[[History], None]) -> None:
        """Train to the end, and call `on_log` at each point of the loss curve."""
        last_save_time = time.monotonic()
        while not self.history.finished:
            self._train_until_next_log()
            if not self.distributed.is_main_process:
                continue
            if self.step == 0 or time.monotonic() - last_save_time > _SAVE_INTERVAL_SECONDS:
                self._save_state()
                last_save_time = time.monotonic()
            with suppress(WriteDeniedError):  # the next write supersedes this one
                write_json(self.run_directory / HISTORY_FILE, asdict(self.history))
            on_log(self.history)
        if self.distributed.is_main_process:
            write_json(self.run_directory / HISTORY_FILE, asdict(self.history))
            retry_file_operation((self.run_directory / STATE_FILE).unlink)

    def _train_until_next_log(self) -> None:
        wall_start, cpu_start = time.monotonic(), time.process_time()
        epoch = len(self.history.epochs)
        batches = self.make_batches(epoch)
        stop = min(self.step + math.ceil(len(batches) / _LOGS_PER_EPOCH), len(batches))
        losses = [self.train_step(epoch, step, batches) for step in range(self.step, stop)]
        mean_loss = round(float(torch.stack(losses).mean()), 5)
        elapsed = time.monotonic() - wall_start
        if self.device.type == "cpu":  # excludes time when the process is suspended or preempted
            elapsed = min(elapsed, time.process_time() - cpu_start)
        self.step, self.seconds = stop, self.seconds + elapsed
        epochs_done = round(epoch + stop / len(batches), 3)
        self.history.losses.append(LossPoint(epochs_done, round(self.seconds, 1), mean_loss))
        if stop == len(batches):
            self._end_epoch()

    def make_batches(self, epoch: int) -> tuple[Tensor, ...]:
        """Shuffle rows into batches. Length predicts the label, so bucketing biases batch norm."""
        rounds = self.arrays["train.rounds"]  # 0 is in every epoch; generated pairs rotate
        current_round = 1 + epoch % max(int(rounds.max()), 1)
        rows = ((rounds == 0) | (rounds == current_round)).nonzero()[:, 0]
        generator = torch.Generator().manual_seed(self.schedule.seed * 1_000 + epoch)
        shuffled = rows[torch.randperm(len(rows), generator=generator)]
        return shuffled.tensor_split(math.ceil(len(rows) / self.schedule.batch_size))

    def _compute_learning_rate(self, epochs_done: float) -> float:
        """Apply linear warm-up and decay if `anneal`, and otherwise reduce on plateau."""
        rate = self.schedule.learning_rate
        if self.schedule.anneal:
            start, end = 0, self.schedule.frozen_epochs
            if (stage := self.schedule.embedding_stage) and epochs_done >= end:
                start, end, rate = end, self.schedule.epochs, rate * stage.rate_scale
            progress = (epochs_done - start) / (end - start)
            decay_start = _LATE_DECAY_FRACTION if self.schedule.light_epochs else _WARMUP_FRACTION
            return rate * min(progress / _WARMUP_FRACTION, 1, (1 - progress) / (1 - decay_start))
        best_accuracy, epochs_since_best = 0.0, 0
        for result in self.history.epochs:
            epochs_since_best = 0 if result.dev_accuracy > best_accuracy else epochs_since_best + 1
            best_accuracy = max(best_accuracy, result.dev_accuracy)
            if epochs_since_best == math.ceil(self.schedule.patience / 2):
                rate /= 10
        return rate

    def train_step(self, epoch: int, step: int, batches: tuple[Tensor, ...]) -> Tensor:
        """Update the weights on `batches[step]`, sharded over processes, and return the loss."""
        batch, rank = batches[step], self.distributed.process_index
        torch.manual_seed(hash((self.schedule.seed, epoch, step)) ^ rank)
        epochs_done = epoch + (step + 0.5) / len(batches)
        self.network.skip_lstm = epochs_done < self.schedule.light_epochs
        if (stage := self.schedule.embedding_stage) and epoch >= self.schedule.frozen_epochs:
            self.network.unfreeze_embeddings(stage.embedding_dropout)
        shard = batch.tensor_split(self.distributed.num_processes)[rank]
        self.network.train().zero_grad()
        micro_batches = self._split_micro_batches(shard)
        losses = [self._accumulate_gradients(rows, len(batch)) for rows in micro_batches]
        loss = torch.stack(losses).sum()
        gradients = [weight.grad for weight in self.network.parameters() if weight.grad is not None]
        all_reduce_tensors([loss, *gradients], "sum")
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["scale"] * self._compute_learning_rate(epochs_done)
            optimiser.step()
        return loss

    def _split_micro_batches(self, rows: Tensor) -> list[Tensor]:
        """Split `rows` if its sentences are very long, to bound memory."""
        sentence_lengths = torch.from_numpy(self.sentences[self.job.network.units[0]].lengths)
        lengths = sentence_lengths[self.arrays["train.pairs"][rows]].amax(1)
        count = math.ceil(int(lengths.sum() * lengths.max()) / self.max_attention_cells)
        if (count := min(count, len(rows) // 2)) < 2:  # batch norm needs two rows
            return [rows]
        sorted_rows = rows[lengths.argsort(stable=True)]
        return [sorted_rows[start::count] for start in range(count)]

    def compute_logits(self, pairs: Tensor) -> Tensor:
        """Return the [heads, n] logits of `pairs`, which holds [n, 2] sentence indices."""
        indices, batch_pairs = np.unique(pairs.numpy(), return_inverse=True)
        encoded = {unit: ids.select_sentences(indices) for unit, ids in self.sentences.items()}
        return SentenceBatcher(self.backend, encoded).compute_logits(batch_pairs).T.float()

    def _accumulate_gradients(self, rows: Tensor, batch_size: int) -> Tensor:
        """Backpropagate and return the loss of `rows`, scaled by their fraction of `batch_size`."""
        with torch.autocast(self.device.type, torch.bfloat16, has_bfloat16(self.device)):
            logits = self.compute_logits(self.arrays["train.pairs"][rows])
        labels = self.arrays["train.labels"][rows].to(self.device).expand_as(logits)
        loss = compute_loss(self.job.loss, logits, labels) * (len(rows) / batch_size)
        loss.backward()
        return loss.detach()

    def _end_epoch(self) -> None:
        """Evaluate on dev, save the weights if they are the best, and apply early stopping."""
        norm_statistics = [each for each in self.network.buffers() if each.is_floating_point()]
        all_reduce_tensors(norm_statistics, "mean")
        labels, chunks = self.arrays["dev.labels"], self.arrays["dev.pairs"].split(_DEV_CHUNK_PAIRS)
        self.network.eval()
        with torch.no_grad():
            logits = torch.cat([self.compute_logits(pairs)[0] for pairs in chunks]).cpu()
        epoch = len(self.history.epochs) + 1
        result = EpochResult(
            epoch=epoch,
            seconds=round(self.seconds, 1),
            dev_loss=round(float(compute_loss(self.job.loss, logits, labels)), 5),
            dev_log_loss=round(float(compute_loss(LossConfig("c"), logits, labels)), 5),
            dev_accuracy=round(compute_best_accuracy(logits, labels), 5),
        )
        self.history.epochs.append(result)
        epochs_since_best = epoch - self.history.best_epoch.epoch
        if epochs_since_best == 0 and self.distributed.is_main_process:
            self._save_fitted_weights()
        self.step = 0
        should_stop_early = epochs_since_best >= self.schedule.patience
        self.history.finished = epoch >= self.schedule.epochs or should_stop_early

    def _save_fitted_weights(self) -> None:
        """Save the weights, interpolated with the initial ones as in Wortsman et al. 2022."""
        weights = self.network.state_dict()
        if fraction := self.schedule.base_fraction:
            initial = load_tensors(self.arrays_path)  # training updates the loaded tables in place
            for name, tensor in weights.items():
                if tensor.is_floating_point():
                    weights[name] = tensor.cpu().lerp(initial[name], fraction)
        save_tensors(self.run_directory / FITTED_FILE, quantise_tensors(weights))

    def _save_state(self) -> None:
        state = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, optimiser in enumerate(self.optimisers):
            for parameter_id, moments in optimiser.state_dict()["state"].items():
                state |= {f"{index}.{parameter_id}/{name}": moments[name] for name in moments}
        progress = json.dumps([self.step, self.seconds, asdict(self.history)]).encode()
        state["progress/json"] = torch.frombuffer(bytearray(progress), dtype=torch.uint8)
        save_tensors(self.run_directory / STATE_FILE, state)

    def _load_state(self) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_tensors(self.run_directory / STATE_FILE).items():
            prefix, name = key.split("/")
            groups.setdefault(prefix, {})[name] = tensor
        self.step, self.seconds, history = json.loads(bytes(groups["progress"]["json"].numpy()))
        self.history = History.from_dict(history)
        self.network.load_state_dict(groups["network"])
        for index, optimiser in enumerate(self.optimisers):
            prefixes = [prefix for prefix in groups if prefix.startswith(f"{index}.")]
            moments = {int(prefix.split(".")[1]): groups[prefix] for prefix in prefixes}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})


def fit_run(run: Path, on_log: Callable[[History], None]) -> None:
    """Train the prepared directory `run` to its end, resuming from any saved state."""
    if (run / HISTORY_FILE).exists() and History.read_from(run).finished:
        return
    torch.set_flush_denormal(True)  # Adam's moments for rare tokens decay into slow denormals
    try:
        Trainer(run).train(on_log)
    finally:
        torch.set_flush_denormal(False)


def format_status(history: History) -> str:
    point = history.losses[-1]
    dev = f", dev accuracy {history.epochs[-1].dev_accuracy:.2%}" if history.epochs else ""
    return f"epoch {point.epoch:.1f}, {point.seconds:.0f} s, loss {point.loss:.4f}{dev}"


if __name__ == "__main__":
    for directory in sys.argv[1:]:
        print(directory)
        fit_run(Path(directory), lambda history: print(format_status(history), flush=True))
