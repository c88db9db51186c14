"""Flip 5% of the labels of a BQ sample, and count the flips among the top suspects.

python -m benchmarks.label_mistakes [--rows N] [--split train|dev] [--model M]. It needs BQ.
"""

import argparse

import numpy as np

from benchmarks.common import time_call
from ssm_core.analysis.label_quality import rank_label_suspects
from ssm_core.data import corpora
from ssm_core.evaluation.scoring import score_dataset

FLIP_RATE = 0.05
SEEDS = 1, 2, 3
REQUIRED_LIFT = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--split", default="train", choices=["train", "dev"])
    parser.add_argument("--model", default="align-zh")
    options = parser.parse_args()
    corpus, lifts = corpora.read_split("bq", options.split), []
    for seed in SEEDS:
        pairs = corpus.sample(options.rows, random_state=seed).reset_index(drop=True)
        flip_count = round(FLIP_RATE * len(pairs))
        is_flipped = np.random.default_rng(seed).permutation(len(pairs)) < flip_count
        labels = pairs["label"].to_numpy(bool) ^ is_flipped
        pairs = pairs.assign(label=labels.astype("int8"))
        predictions = score_dataset(options.model, pairs)
        suspects, seconds = time_call(rank_label_suspects, pairs, [predictions])
        # The baseline ranks by how far the model's own score is from the label.
        baseline_rows = np.argsort(-np.abs(labels - predictions.scores))
        rates = [is_flipped[rows[:flip_count]].mean() for rows in (suspects.rows, baseline_rows)]
        lifts.append(np.array(rates) / is_flipped.mean())
        flagged = is_flipped[suspects.rows[: suspects.mistake_count]]
        print(
            f"Seed {seed}: flips are {rates[0]:.0%} of the top {flip_count:,} suspects "
            f"(score alone: {rates[1]:.0%}). The {len(flagged):,} likely mistakes hold "
            f"{flagged.sum()} of {flip_count} flips. Ranked in {seconds:.1f} s."
        )
    lift, baseline_lift = np.mean(lifts, axis=0)
    print(f"Flips against a random sample: {lift:.1f} times (score alone: {baseline_lift:.1f})")
    if lift < REQUIRED_LIFT:
        raise SystemExit(f"The lift must be at least {REQUIRED_LIFT}, got {lift:.1f}.")


if __name__ == "__main__":
    main()
