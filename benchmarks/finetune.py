"""Fine-tune on BQ train, and measure the gain on BQ dev, which the run never sees.

python -m benchmarks.finetune [--rows N] [--epochs N] [--model M]. It needs BQ. With no
options it records the result in `checkpoints/speed.json`, which the app reads.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace

import torch

from ssm_core.data import corpora
from ssm_core.evaluation.scoring import evaluate_model
from ssm_core.storage.benchmarks import (
    FinetuningBenchmark,
    read_benchmark_results,
    write_benchmark_results,
)
from ssm_core.storage.catalogue import find_checkpoint
from ssm_core.storage.history import History
from ssm_core.training.finetune import finetune
from ssm_core.training.fit import format_status
from ssm_core.training.lesson import plan_lesson


def print_epoch(history: History) -> None:
    if history.losses[-1].epoch == len(history.epochs):
        print(format_status(history), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="use only the first rows of train and of dev")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--model", default="align-zh")
    options = parser.parse_args()
    train, dev = (corpora.read_split("bq", split)[: options.rows] for split in ("train", "dev"))
    base = find_checkpoint(options.model)
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SSM_HOME"] = directory
        started = time.perf_counter()
        result = finetune(plan_lesson(train, base), "bq", epochs=options.epochs, on_log=print_epoch)
        seconds = time.perf_counter() - started
        before, after = (evaluate_model(str(model), dev).metrics.accuracy for model in (base, "bq"))
    print(*result.parts.format_summary(), result.verdict(), result.format_forgetting(), sep="\n")
    print(f"BQ dev accuracy, before: {before:.2%}")
    print(f"BQ dev accuracy, after: {after:.2%}")
    print(f"Time on {torch.get_num_threads()} threads: {seconds:.0f} s")
    if options == parser.parse_args([]):
        measured = FinetuningBenchmark(options.model, len(train), before, after, round(seconds))
        write_benchmark_results(replace(read_benchmark_results(), fine_tuning=measured))


if __name__ == "__main__":
    main()
