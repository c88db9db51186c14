"""A model's throughput and latency on given pairs, measured on this computer."""

from functools import lru_cache
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.registry import get_model_fingerprint

_MAX_BATCH_SIZE = 1_000
_MIN_BATCH_SIZE = 64
_CALL_COUNTS = range(5, 41)  # of single pairs
_TIME_BUDGET = 0.2  # seconds, for each of the two measurements


class Speed(NamedTuple):
    pairs_per_second: float  # in one batch, from raw text
    median_latency: float  # seconds, for a call with one pair
    p95_latency: float


@lru_cache(maxsize=32)
def _measure_sample(
    model: str, fingerprint: str, first: tuple[str, ...], second: tuple[str, ...]
) -> Speed:
    matcher = Matcher.load(model)

    def time_batch(start: int, size: int) -> float:
        start_time = perf_counter()
        matcher.judge(first[start : start + size], second[start : start + size])
        return perf_counter() - start_time

    time_batch(0, _MIN_BATCH_SIZE)  # loads the weights and dictionaries
    latencies: list[float] = []
    while len(latencies) < _CALL_COUNTS.start or (
        len(latencies) < _CALL_COUNTS[-1] and sum(latencies) < _TIME_BUDGET
    ):
        latencies.append(time_batch(len(latencies) % len(first), 1))
    size = int(_MIN_BATCH_SIZE * _TIME_BUDGET / time_batch(0, _MIN_BATCH_SIZE))
    size = min(max(size, _MIN_BATCH_SIZE), len(first))
    return Speed(size / time_batch(0, size), *np.percentile(latencies, [50, 95]).tolist())


def measure_speed(model: str, pairs: pd.DataFrame) -> Speed:
    """Time `model` on a sample of `pairs`. The result is cached until either changes."""
    sample = pairs.sample(min(len(pairs), _MAX_BATCH_SIZE), random_state=0)
    sentences = tuple(sample["sentence1"]), tuple(sample["sentence2"])
    return _measure_sample(model, get_model_fingerprint(model), *sentences)
