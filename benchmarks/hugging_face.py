"""Hugging Face models: their rate against sentence-transformers' own, and the ensemble's AUC.

python -m benchmarks.hugging_face [--only rate|ensemble] [--rows N]. It needs BQ, Quora and the
`hub` extra, and downloads two models.
"""

import argparse
import os
import tempfile
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sklearn.metrics import roc_auc_score

from benchmarks.common import time_call
from ssm_core import Matcher
from ssm_core.arrays import FloatArray
from ssm_core.data import corpora
from ssm_core.evaluation.added_models import add_model, add_ready_made_ensemble
from ssm_core.evaluation.scoring import evaluate_model
from ssm_core.matcher.suggestions import MULTILINGUAL_MINILM, SUGGESTED_MODELS

_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_REPEAT_COUNT = 3

type ScoreFunction = Callable[[list[str], list[str]], FloatArray]


def load_reference(source: str) -> ScoreFunction:
    """Do the same work with the library's defaults: distinct sentences, or both orders."""
    if source == _CROSS_ENCODER:
        cross_encoder = CrossEncoder(source)

        def predict_logits(first: list[str], second: list[str]) -> FloatArray:
            pairs = [*zip(first + second, second + first, strict=True)]
            return cross_encoder.predict(pairs).reshape(2, -1).mean(0)

        return predict_logits
    encoder = SentenceTransformer(source)

    def compute_cosines(first: list[str], second: list[str]) -> FloatArray:
        texts, indices = np.unique(first + second, return_inverse=True)
        vectors = encoder.encode(texts.tolist(), normalize_embeddings=True)
        return np.vecdot(*np.split(vectors[indices], 2))

    return compute_cosines


def measure_rate(source: str, corpus: str, pairs: pd.DataFrame) -> None:
    """Print the best of alternating runs, and each side's AUC: only `Matcher` normalises text."""
    add_model(source, "measured", replace=True)
    matcher, sides = Matcher.load("measured"), (list(pairs.sentence1), list(pairs.sentence2))
    functions: dict[str, ScoreFunction] = {
        "Matcher": lambda first, second: matcher.judge(first, second).scores,
        "sentence-transformers": load_reference(source),
    }
    rates, scores = dict.fromkeys(functions, 0.0), {}
    for _ in range(_REPEAT_COUNT):
        for name, function in functions.items():
            scores[name], seconds = time_call(function, *sides)
            rates[name] = max(rates[name], len(pairs) / seconds)
    is_scored = ~np.isnan(scores["Matcher"])
    print(f"{source} on {len(pairs):,} pairs of {corpus} dev, {(~is_scored).sum()} refused")
    for name, rate in rates.items():
        auc = roc_auc_score(pairs.label[is_scored].astype(bool), scores[name][is_scored])
        print(f"  {name}: {rate:.0f} pairs/s, AUC {auc:.2%}")
    print(f"  Ratio: {rates['Matcher'] / rates['sentence-transformers']:.0%}", flush=True)


def measure_ensemble(train: pd.DataFrame, dev: pd.DataFrame) -> None:
    add_ready_made_ensemble("preset-weights")
    add_ready_made_ensemble("stacked-on-train", train, dataset="bq:train")
    minilm = SUGGESTED_MODELS[MULTILINGUAL_MINILM].name
    for name in "align-zh", minilm, "preset-weights", "stacked-on-train":
        metrics = evaluate_model(name, dev).metrics
        low, high = metrics.intervals["auc"]
        print(
            f"{name} on {metrics.n:,} pairs of BQ dev: AUC {metrics.auc:.2%} ({low:.2%} to "
            f"{high:.2%}), accuracy {metrics.accuracy:.2%}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["rate", "ensemble"])
    parser.add_argument("--rows", type=int, default=1_000, help="the pairs that are timed")
    options = parser.parse_args()
    dev = {corpus: corpora.read_split(corpus, "dev") for corpus in ("bq", "quora")}
    train = corpora.read_split("bq", "train")
    cases = (MULTILINGUAL_MINILM, "bq"), (MULTILINGUAL_MINILM, "quora"), (_CROSS_ENCODER, "quora")
    print(f"Threads: {torch.get_num_threads()}")
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SSM_HOME"] = directory
        if options.only != "rate":
            measure_ensemble(train, dev["bq"])
        if options.only != "ensemble":
            for source, corpus in cases:
                measure_rate(source, corpus, dev[corpus][: options.rows])


if __name__ == "__main__":
    main()
