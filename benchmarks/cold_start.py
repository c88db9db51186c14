"""Time a cold `ssm score` and `ssm --help` against importing torch."""

import argparse
import statistics
import subprocess
import sys
import timeit
from functools import partial

from benchmarks.targets import print_target

_SSM = ["-m", "ssm_core.cli"]
_COMMANDS = {
    "import torch": ["-c", "import torch"],
    "ssm score, Chinese": [*_SSM, "score", "怎么改密码", "如何修改密码"],
    "ssm score, English": [*_SSM, "score", "How do I pay?", "How can I pay?"],
    "ssm --help": [*_SSM, "--help"],
}


def measure_median_seconds(arguments: list[str], run_count: int) -> float:
    run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return statistics.median(timeit.repeat(run, number=1, repeat=run_count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
    runs = parser.parse_args().runs
    times = {title: measure_median_seconds(command, runs) for title, command in _COMMANDS.items()}
    for title, seconds in times.items():
        print(f"{title}: {seconds:.2f} s")
        if title.startswith("ssm score"):
            ratio = seconds / times["import torch"]
            print_target(f"A cold {title}, against importing torch", ratio, at_most=0.6)


if __name__ == "__main__":
    main()
