"""Measure the throughput and peak memory of `ssm score-file`, against `Matcher.score`.

python -m benchmarks.score_file [--rows N]. It needs LCQMC, and a system with `os.wait4`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import format_peak_memory, time_call
from ssm_core.data import corpora

_LIBRARY_ROWS = 250_000  # slightly more than one repetition of LCQMC train


def write_pairs(rows: int, path: Path) -> None:
    """Write `rows` pairs to `path` by repeating LCQMC train, with a suffix per repetition."""
    train = corpora.read_split("lcqmc", "train")
    repetitions, indices = np.divmod(np.arange(rows), len(train))
    pairs = train.iloc[indices].reset_index(drop=True)
    suffixes = pd.Series(repetitions).astype("str").where(repetitions > 0, "")
    pairs["sentence1"] += suffixes
    pairs["sentence2"] += suffixes
    pairs.to_csv(path, index_label="id")


def measure_library_rate(path: Path, model: str) -> float:
    """Return the pairs per second of `Matcher.judge`, which accepts rejected pairs, on `path`."""
    from ssm_core.matcher.matcher import Matcher

    pairs = pd.read_csv(path, dtype="str", na_filter=False, nrows=_LIBRARY_ROWS)
    matcher = Matcher.load(model)
    first, second = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
    matcher.judge(first[:100], second[:100])
    _, seconds = time_call(matcher.judge, first, second)
    return len(pairs) / seconds


def measure_command(path: Path, model: str) -> tuple[float, str]:
    """Run `ssm score-file` on `path`, and return its duration in seconds and its peak memory."""
    options = ["--out", str(path.with_name("out.csv")), "--model", model]
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "ssm_core.cli", "score-file", path, *options])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"score-file exited with status {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - started, format_peak_memory(usage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "pairs.csv")
        with ProcessPoolExecutor(1) as executor:  # a child inherits its parent's peak memory
            executor.submit(write_pairs, options.rows, path).result()
        seconds, peak = measure_command(path, options.model)
        library, command = measure_library_rate(path, options.model), options.rows / seconds
    print(f"Matcher.score: {library:,.0f} pairs/s")
    print(f"score-file, including start-up: {command:,.0f} pairs/s")
    print(f"score-file, relative to Matcher.score: {command / library:.0%}")
    print(f"score-file, peak memory: {peak}")


if __name__ == "__main__":
    main()
