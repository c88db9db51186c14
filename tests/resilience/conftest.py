import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

import ssm_core


@pytest.fixture
def start_python():
    """Return a function that runs Python code in a subprocess, which is killed at teardown."""
    processes = []

    def start_process(code, *arguments, **options):
        processes.append(
            subprocess.Popen(
                [sys.executable, "-B", "-c", code, *map(str, arguments)],
                cwd=Path(ssm_core.__file__).parents[1],
                **{"stdout": subprocess.PIPE, "encoding": "utf-8"} | options,
            )
        )
        return processes[-1]

    yield start_process
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def full_disk(monkeypatch):
    """Return a context manager that limits file sizes to `max_bytes`, even for root."""
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python would keep a truncated .pyc

    @contextmanager
    def limit_file_size(max_bytes):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limit_file_size


@pytest.fixture
def snapshot_directory():
    """Return a function that maps every path under `directory` to its contents."""
    return lambda directory: {
        os.path.relpath(path, directory): path.is_file() and path.read_bytes()
        for path in directory.rglob("*")
    }


@pytest.fixture
def pairs(tmp_path):
    rows = [
        (f"查{n}号订单", f"{n}号订单查一下", 1) if n % 2 else (f"退{n}元", f"猫{n}只", 0)
        for n in range(120)
    ]
    path = tmp_path / "pairs.csv"
    pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]).to_csv(path, index=False)
    return path
