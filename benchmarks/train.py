"""Time `ssm train --data` on the first 10,000 pairs of BQ train, and evaluate on BQ dev.

python -m benchmarks.train [--recipe R] [--rows N]. It needs BQ. The limit for the defaults is
five minutes on two cores, from the start of the process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ssm_core.data import corpora
from ssm_core.evaluation.scoring import evaluate_model
from ssm_core.matcher.registry import AUTO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="dff-o-char")
    parser.add_argument("--rows", type=int, default=10_000)
    options = parser.parse_args()
    train, dev = (corpora.read_split("bq", split) for split in ("train", "dev"))
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SSM_HOME"] = directory
        train.head(options.rows).to_csv(path := Path(directory) / "bq.csv", index=False)
        arguments = ["train", options.recipe, "--data", str(path), "--name", "bq"]
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "ssm_core.cli", *arguments], check=True)
        seconds, usage = time.perf_counter() - started, os.times()
        for model in options.recipe, AUTO, "bq":
            print(f"BQ dev accuracy of {model}: {evaluate_model(model, dev).metrics.accuracy:.2%}")
    print(f"Time: {seconds:.0f} s; CPU: {usage.children_user + usage.children_system:.0f} s")


if __name__ == "__main__":
    main()
