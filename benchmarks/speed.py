"""Measure the pairs per second of every shipped model and three pretrained baselines.

It needs the three corpora, the `research` extra and an idle machine. Without options, it
rewrites `checkpoints/speed.json`, which the app reads.
"""

import argparse
import copy
import os
import platform
import statistics
import timeit
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.common import time_call
from benchmarks.pretrained import ROBERTA, ScoreFunction, load_cross_encoder, load_minilm
from benchmarks.targets import print_target
from ssm_core import Matcher
from ssm_core.arrays import FloatArray
from ssm_core.data.corpora import read_split
from ssm_core.evaluation.metrics import compute_metrics
from ssm_core.evaluation.thresholds import fit_calibration
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.registry import DEFAULT_BASELINE, DEFAULT_MODELS, PAPER_MODELS
from ssm_core.matcher.scorers.checkpoint import load_checkpoint_scorer
from ssm_core.models.torch_backend import ArrayBackend, load_network
from ssm_core.storage.benchmarks import (
    BenchmarkResults,
    PretrainedBenchmark,
    read_benchmark_results,
    write_benchmark_results,
)
from ssm_core.storage.catalogue import find_checkpoint, list_checkpoints
from ssm_core.storage.record import LabelledLogits
from ssm_core.training.baselines import BASELINES, make_baseline_similarity
from ssm_core.training.device import has_bfloat16
from ssm_core.training.preprocessing.pretrained_embeddings import BERT

MINILM = "Multilingual MiniLM"
_SAMPLE_SIZE = 512
_EXPLAINED_TOKEN_COUNT = 30  # of both sentences together


def time_scoring(score: ScoreFunction, pairs: pd.DataFrame) -> tuple[FloatArray, float]:
    """Return the scores of `pairs` and the pairs per second, after a warm-up on other text."""
    score(["先热身一下", "Warm up first"], ["预热", "Is it warm?"])
    first, second = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
    scores, seconds = time_call(score, first, second)
    return scores, len(pairs) / seconds


def measure_latency_ms(score: ScoreFunction, pairs: pd.DataFrame) -> float:
    rows = pairs[["sentence1", "sentence2"]].head(200).to_numpy()
    times = [time_call(score, [first], [second])[1] for first, second in rows]
    return 1000 * statistics.median(times)


def load_project_scorer(name: str) -> ScoreFunction:
    judge = Matcher.load(name).judge
    return lambda first, second: judge(first, second).scores


def load_fastest_minilm(sample: pd.DataFrame) -> ScoreFunction:
    """Load MiniLM in int8, or in bf16 if the CPU supports that and is faster on `sample`."""
    if not has_bfloat16(torch.device("cpu")):
        return load_minilm("int8")
    candidates = load_minilm("int8"), load_minilm("bf16")
    return max(candidates, key=lambda score: time_scoring(score, sample)[1])


def measure_peak_flops() -> float:
    """Return the fp32 FLOPS of the fastest of ten large matrix products."""
    square = torch.randn(2048, 2048)
    return 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=10))


def count_flops_per_pair(name: str, pairs: pd.DataFrame) -> float:
    """Return the mean FLOP count of the matrix products that model `name` computes for a pair."""
    scorer = copy.copy(load_checkpoint_scorer(find_checkpoint(name)))
    weights = scorer.checkpoint.quantised_tensors
    scorer.backend = ArrayBackend(load_network(scorer.network_config, weights))
    with FlopCounterMode(display=False) as counter:
        Matcher.from_scorer(scorer).judge(pairs["sentence1"], pairs["sentence2"])
    return counter.get_total_flops() / len(pairs)


def measure_explanation_ratio(pairs: pd.DataFrame) -> float:
    """Return the time of `explain` with attention and importance, over that of `score`."""
    matcher = Matcher.load("align-zh")

    def explain_pair(first: list[str], second: list[str]) -> FloatArray:
        explanation = matcher.explain(first[0], second[0])
        return np.concatenate([explanation.attention.ravel(), *explanation.importance])

    pairs = pairs[~np.isnan(matcher.judge(pairs["sentence1"], pairs["sentence2"]).scores)]
    lengths = pairs["sentence1"].str.len() + pairs["sentence2"].str.len()
    pairs = pairs[(lengths - _EXPLAINED_TOKEN_COUNT).abs().rank(method="first") <= 100]
    explain_ms, score_ms = (measure_latency_ms(f, pairs) for f in (explain_pair, matcher.score))
    print(f"align-zh, {_EXPLAINED_TOKEN_COUNT} tokens: explain {explain_ms:.2f} ms")
    print(f"align-zh, {_EXPLAINED_TOKEN_COUNT} tokens: score {score_ms:.2f} ms")
    return explain_ms / score_ms


def measure_length_ratio(score: ScoreFunction, pairs: pd.DataFrame) -> float:
    """Return the time to score one text cut into 1,000 characters, over that for 20 characters."""
    texts = {column: "".join(pairs[column])[:40_000] for column in ("sentence1", "sentence2")}
    seconds = {}
    for length in 1_000, 20:
        starts = range(0, min(map(len, texts.values())) // 1_000 * 1_000, length)
        cut = {column: [text[i : i + length] for i in starts] for column, text in texts.items()}
        rate = time_scoring(score, pd.DataFrame(cut))[1]
        seconds[length] = 1 / (2 * length * rate)
        print(f"align-zh, {length:,} characters: {seconds[length] * 1e6:.1f} µs a character")
    return seconds[1_000] / seconds[20]


def measure_project_rates(read_pairs: Callable[[str, str], pd.DataFrame]) -> dict[str, float]:
    """Return each model's pairs per second on the test split that `read_pairs` gives."""
    rates: dict[str, float] = {}
    for name, _, config in (entry for entry in list_checkpoints()[0] if entry.is_shipped):
        score = load_project_scorer(name)
        time_scoring(score, read_pairs(config.corpus, "dev").head(50))
        rates[name] = round(time_scoring(score, read_pairs(config.corpus, "test"))[1])
    test = read_pairs("lcqmc", "test")
    for name in BASELINES:
        pairs = sample_pairs(test) if name.startswith("wmd") else test
        rates[name] = round(time_scoring(make_baseline_similarity(name), pairs)[1])
    return rates


def sample_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.sample(min(_SAMPLE_SIZE, len(pairs)), random_state=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, help="use only the first pairs of each split")
    parser.add_argument("--targets", action="store_true", help="measure only what has a target")
    options = parser.parse_args()

    def read_pairs(corpus: str, split: str) -> pd.DataFrame:
        return read_split(corpus, split)[: options.pairs]

    dev, test = read_pairs("lcqmc", "dev"), read_pairs("lcqmc", "test")
    quora = read_pairs("quora", "test")
    align, minilm = load_project_scorer("align-zh"), load_fastest_minilm(dev.head(_SAMPLE_SIZE))
    cosines, minilm_rate = time_scoring(minilm, test)
    align_en = load_project_scorer("align-en")
    # The language detector loads its dictionaries at the first sentence that needs them.
    time_scoring(align, dev)
    time_scoring(align_en, read_pairs("quora", "dev"))
    align_rates = {
        "align-zh": time_scoring(align, test)[1],
        "align-en": time_scoring(align_en, quora)[1],
    }
    _, bert_rate = time_scoring(load_cross_encoder(BERT), sample_pairs(test))
    _, roberta_rate = time_scoring(load_cross_encoder(ROBERTA), sample_pairs(quora))
    for name, title, rate, target in (
        ("align-zh", "BERT-base", bert_rate, 300),
        ("align-zh", MINILM, minilm_rate, 40),
        ("align-en", "RoBERTa-base", roberta_rate, 200),
    ):
        print(f"{name}: {align_rates[name]:,.0f} pairs/s; {title}: {rate:,.1f} pairs/s")
        print_target(f"{name} in bulk, against {title}", align_rates[name] / rate, at_least=target)
    align_ms, minilm_ms = (measure_latency_ms(score, test) for score in (align, minilm))
    print(f"One pair: align-zh {align_ms:.2f} ms; {MINILM} {minilm_ms:.2f} ms")
    print_target(f"One pair, against {MINILM}", minilm_ms / align_ms, at_least=8)
    print_target("explain, against scoring its pair", measure_explanation_ratio(test), at_most=15)
    ratio = measure_length_ratio(align, test)
    print_target("Time a character at 1,000 characters, against 20", ratio, at_most=5)
    if options.targets:
        return

    rates = measure_project_rates(read_pairs) | {k: round(v) for k, v in align_rates.items()}
    for name, rate in rates.items():
        print(f"{name}: {rate:,} pairs/s", flush=True)
    dev_cosines, _ = time_scoring(minilm, dev)
    calibration = fit_calibration(LabelledLogits(dev_cosines, dev["label"].to_numpy(bool)))
    scores, labels = compute_probabilities(cosines, calibration), test["label"].to_numpy(bool)
    accuracy = compute_metrics(scores, labels, calibration.threshold).accuracy
    print(f"{MINILM}, LCQMC test accuracy: {accuracy:.1%}")

    flop_count, peak_flops = count_flops_per_pair("align-zh", test), measure_peak_flops()
    print(f"align-zh, MFLOP per pair: {flop_count / 1e6:.1f}")
    print(f"Peak GFLOPS: {peak_flops / 1e9:.0f}")
    print(f"align-zh, share of peak: {flop_count * rates['align-zh'] / peak_flops:.0%}")

    names = *DEFAULT_MODELS["zh"], *PAPER_MODELS["zh"], DEFAULT_BASELINE
    scorers = {name: load_project_scorer(name) for name in names}
    aucs, bq = {}, read_pairs("bq", "dev")
    for name, score in (scorers | {MINILM: load_minilm("fp32")}).items():
        scores, _ = time_scoring(score, bq)
        aucs[name] = round(compute_metrics(scores, bq["label"].to_numpy(bool), 0.5).auc, 4)
        print(f"{name}, BQ dev AUC: {aucs[name]}")
    if options.pairs is None:
        peers = [
            PretrainedBenchmark("BERT-base", round(bert_rate, 1)),
            PretrainedBenchmark(MINILM, round(minilm_rate), accuracy),
        ]
        machine = f"{os.cpu_count()} {platform.machine()} cores, {torch.get_num_threads()} threads"
        finetuning = read_benchmark_results().fine_tuning
        write_benchmark_results(BenchmarkResults(machine, rates, peers, aucs, finetuning))


if __name__ == "__main__":
    main()
