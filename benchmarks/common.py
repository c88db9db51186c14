"""Timing, peak memory and options that several benchmarks share."""

import argparse
import resource
import sys
import time
from collections.abc import Callable

from ssm_core.data.corpora import CORPORA
from ssm_core.matcher.registry import AUTO_MODELS


def time_call[T](function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """Return the result of `function(*arguments)` and its duration in seconds."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def get_peak_gigabytes(usage: resource.struct_rusage) -> float:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * bytes_per_unit / 1e9


def format_peak_memory(usage: resource.struct_rusage) -> str:
    return f"{get_peak_gigabytes(usage):.2f} GB"


def parse_corpus_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Add `--corpus` and `--model` to `parser`, and parse the command line."""
    parser.add_argument("--corpus", default="lcqmc", choices=CORPORA)
    parser.add_argument("--model", help="by default, Align for the corpus's language")
    options = parser.parse_args()
    options.model = options.model or AUTO_MODELS[CORPORA[options.corpus].language]
    return options
