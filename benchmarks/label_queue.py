"""Compare 1,000 labels from the Label page's queue with 1,000 and 2,000 random ones, on BQ.

BQ train is saved without its labels, which then answer for the labeller. Each labelled set
fine-tunes `align-zh` with the default settings, and BQ dev is the fixed test set.
"""

import argparse
import os
import tempfile
from functools import cache, partial

import pandas as pd

from ssm_core.data import corpora
from ssm_core.labelling.pool import load_pool
from ssm_core.labelling.queue import (
    PREFETCH_COUNT,
    LabelQueue,
    create_active_queue,
    create_random_queue,
)
from ssm_core.labelling.selection import compute_pair_features
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.labels import get_decisions_path
from ssm_core.training.finetune import finetune
from ssm_core.training.lesson import plan_lesson

_DATASET = "bq"
_RUNS = ["active:1000", "random:1000", "random:2000"]


def collect_labels(queue: LabelQueue, oracle: pd.Series, count: int) -> pd.DataFrame:
    """Give the first `count` pairs of `queue` their label in `oracle`, by pool index."""
    for start in range(0, count, PREFETCH_COUNT):
        for pair in queue.get_next_pairs(PREFETCH_COUNT)[: count - start]:
            queue.record_decision(pair.key, bool(oracle[pair.pool_index]))
    rows = [(each.pair.first, each.pair.second, each.label) for each in queue.history]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]).astype({"label": "Int8"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--runs", nargs="+", choices=_RUNS, default=_RUNS, help="order:labels")
    options = parser.parse_args()
    train, dev = (corpora.read_split("bq", split) for split in ("train", "dev"))
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SSM_HOME"] = directory
        save_dataset(_DATASET, train[["sentence1", "sentence2"]])
        pool = load_pool(_DATASET)
        oracle = train["label"].groupby(pool.row_indices).first()
        get_features = cache(partial(compute_pair_features, pool))
        for run in options.runs:
            order, _, count = run.partition(":")
            results = []
            for seed in options.seeds:
                get_decisions_path(_DATASET).unlink(missing_ok=True)
                if order == "active":
                    queue = create_active_queue(pool, get_features(), seed)
                else:
                    queue = create_random_queue(pool, seed)
                dataset = plan_lesson(collect_labels(queue, oracle, int(count)), test=dev)
                metrics = finetune(dataset, "bq", replace=True, seed=seed).after
                accuracy, auc = metrics["accuracy"][0], metrics["auc"][0]
                results.append((accuracy, auc))
                print(f"{run}, seed {seed}: accuracy {accuracy:.2%}, AUC {auc:.2%}", flush=True)
            accuracy, auc = pd.DataFrame(results).mean()
            print(f"{run}, mean: accuracy {accuracy:.2%}, AUC {auc:.2%}")


if __name__ == "__main__":
    main()
