"""Time a DFF training epoch with LSTMs against the same network in fp32 padded to 30 tokens.

    python -m benchmarks.dff_epoch [--steps N]

It needs LCQMC and an idle machine. Both train on the same batches, in the same loop.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import torch
from torch.nn.functional import pad

from benchmarks.targets import print_target
from ssm_core.models.dff import Dff
from ssm_core.models.network import Network, Tensors
from ssm_core.training import fit
from ssm_core.training.preprocessing.prepare import prepare_run
from ssm_core.training.recipes import find_recipe

_PADDED_LENGTH = 30
_MIN_SPEED_UP = 3.45  # an epoch a third slower than at the reference speed-up of 4.6


def encode_padded(network: Dff, tokens: Tensors, rows: Tensors, masks: Tensors) -> Tensors:
    """Compute `Dff.encode_sentences` conventionally, with `nn.LSTM` over padded sentences."""
    vectors = tokens[network.unit][rows[network.unit]] * masks[network.unit][..., None]
    vectors = pad(vectors, (0, 0, 0, _PADDED_LENGTH - vectors.shape[1])).transpose(0, 1)
    recurrent = [lstm(network.lstm_dropout(vectors))[0][-1] for lstm in network.lstms]
    summed = [dense(vectors).relu().sum(0) for dense in network.denses]
    return {"lstm": torch.add(*recurrent), "dense": torch.add(*summed)}


def measure_epoch_seconds(trainer: fit.Trainer, steps: int) -> float:
    """Extrapolate the duration of an epoch from `steps` batches, after one warm-up batch."""
    batches = trainer.make_batches(0)
    trainer.train_step(0, 0, batches)
    started = time.perf_counter()
    for step in range(1, steps + 1):
        trainer.train_step(0, step, batches)
    return (time.perf_counter() - started) * len(batches) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10)
    steps, recipe = parser.parse_args().steps, find_recipe("dff-o-char")
    schedule = replace(recipe.schedule, whole_epochs=None)
    trainer = fit.Trainer(prepare_run(replace(recipe, name="dff-timing", schedule=schedule)))
    network = trainer.network
    assert isinstance(network, Dff)
    seconds = measure_epoch_seconds(trainer, steps)
    with (
        patch.object(Dff, "embed_tokens", Network.embed_tokens),
        patch.object(network, "encode_sentences", partial(encode_padded, network)),
        patch.object(fit, "has_bfloat16", return_value=False),
    ):
        padded_seconds = measure_epoch_seconds(trainer, steps)
    print(f"Epoch: {seconds:.0f} s")
    print(f"Epoch, padded fp32: {padded_seconds:.0f} s")
    speed_up = padded_seconds / seconds
    print_target("A DFF epoch, against a padded one", speed_up, at_least=_MIN_SPEED_UP)


if __name__ == "__main__":
    main()
