"""Time each command on n rows and on ten times as many. Linear scaling gives a ratio of 10.

python -m benchmarks.scaling [COMMAND...] [--rows N]. It needs LCQMC.

Commands run in this process after a warm-up, because start-up would lower every ratio. No two
runs of a command share a row, and nothing is written to the data directory.
"""

import argparse
import io
import os
import shlex
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple

import pandas as pd

from ssm_core.cli.main import app
from ssm_core.data import corpora
from ssm_core.storage.datasets import save_dataset

_WARM_UP_ROWS = 150


def _build_question_list(train: pd.DataFrame) -> pd.DataFrame:
    return train["sentence1"].drop_duplicates().to_frame("question")


def _build_faq(train: pd.DataFrame) -> pd.DataFrame:
    entries = train[train["label"] == 1].drop_duplicates("sentence1")
    return entries[["sentence1", "sentence2"]].set_axis(["question", "alternatives"], axis=1)


class Case(NamedTuple):
    rows: int
    arguments: str
    build_table: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame


CASES = {
    "score-file": Case(5_000, "in.csv --out out.csv"),
    "evaluate": Case(5_000, "in.csv"),
    "duplicates": Case(2_000, "in.csv --out out.csv", _build_question_list),
    "search": Case(3_000, "in.csv 怎么修改密码", _build_faq),
    "judge-faq": Case(400, "in.csv", _build_faq),
    "finetune": Case(500, "in.csv --from align-zh --name scaled --replace"),
    "report": Case(2_000, "--data scaled --out out.html"),
}


def time_command(command: str, table: pd.DataFrame) -> float:
    if command == "report":
        save_dataset("scaled", table, replace=True)
    else:
        table.to_csv("in.csv", index=False)
    started = time.perf_counter()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        app([command, *shlex.split(CASES[command].arguments)], standalone_mode=False)
    return time.perf_counter() - started


def time_both_sizes(command: str, rows: int, train: pd.DataFrame) -> tuple[float, float]:
    table = CASES[command].build_table(train).sample(frac=1, random_state=0)
    if len(table) < 11 * rows + _WARM_UP_ROWS:
        raise SystemExit(f"--rows {rows} is too large for {command}: LCQMC gives {len(table)}.")
    time_command(command, table.tail(_WARM_UP_ROWS))
    small, large = table.iloc[:rows], table.iloc[rows : 11 * rows]
    return time_command(command, small), time_command(command, large)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help=", ".join(CASES))
    parser.add_argument("--rows", type=int, help="n, in place of each command's own")
    options = parser.parse_args()
    if unknown := set(options.commands) - CASES.keys():
        parser.error(f"cannot time {', '.join(unknown)}: choose from {', '.join(CASES)}")
    train = corpora.read_split("lcqmc", "train")
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        os.environ["SSM_HOME"] = directory
        for command in options.commands or CASES:
            rows = options.rows or CASES[command].rows
            small, large = time_both_sizes(command, rows, train)
            print(f"{command}, {rows:,} rows: {small:.2f} s")
            print(f"{command}, {10 * rows:,} rows: {large:.2f} s")
            print(f"{command}, ratio: {large / small:.1f}", flush=True)


if __name__ == "__main__":
    main()
