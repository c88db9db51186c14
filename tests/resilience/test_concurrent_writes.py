"""Several processes that write the same user data."""

import subprocess

import pytest

from ssm_core import InputError
from ssm_core.files import write_bytes, write_directory_atomically
from ssm_core.storage import datasets, notes

WRITE_USER_DATA = """
import sys
import pandas as pd
from ssm_core import InputError
from ssm_core.storage import datasets, notes
writer = sys.argv[1]
print(flush=True)
input()
for index in range(10):
    try:
        datasets.save_dataset(f"set-{index}", pd.DataFrame({"sentence1": [writer]}))
        print(f"set-{index}")
    except InputError:
        pass
    datasets.add_pair("shared", writer, f"question {index}", True)
    notes.update_tags("first", "second", add=[f"{writer}-{index}"])
"""


@pytest.mark.slow
def test_every_acknowledged_write_is_stored(start_python):
    writers = {name: start_python(WRITE_USER_DATA, name, stdin=subprocess.PIPE) for name in "ab"}
    for process in writers.values():
        process.stdout.readline()
    for process in writers.values():
        print(file=process.stdin, flush=True)
    saved = [
        (writer, name) for writer, each in writers.items() for name in each.stdout.read().split()
    ]
    assert [process.wait() for process in writers.values()] == [0, 0]
    assert len(saved) == 10
    for writer, name in saved:
        assert datasets.load_dataset(name)["sentence1"].tolist() == [writer]
    assert len(datasets.load_dataset("shared")) == 20
    assert [len(note.tags) for note in notes.read_notes().values()] == [20]


def test_a_directory_that_appears_during_a_write_is_kept(tmp_path):
    def write_model():
        with write_directory_atomically(tmp_path / "model", replace=False) as directory:
            write_bytes(directory / "config.json", b"second")
            write_bytes(tmp_path / "model" / "config.json", b"first")

    with pytest.raises(InputError, match="Cannot write"):
        write_model()
    assert (tmp_path / "model" / "config.json").read_bytes() == b"first"
