"""Killed training is in tests/training/test_train.py."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ssm_core import InputError
from ssm_core.data import corpora
from ssm_core.files import remove_stale_temporary_files, write_bytes, write_directory_atomically
from ssm_core.storage import datasets
from ssm_core.storage.catalogue import find_checkpoint, list_checkpoints, list_recorded_checkpoints
from ssm_core.training.finetune import get_new_model_directory

pytestmark = pytest.mark.slow

PRELUDE = """
import sys, time
from pathlib import Path
from ssm_core.files import write_directory_atomically, write_file_atomically
path = Path(sys.argv[1])
def pause(*_):
    print("paused", file=sys.__stdout__, flush=True)
    time.sleep(600)
"""
WRITE_FILE = """
with write_file_atomically(path) as file:
    file.write(b"half" * 10_000)
    pause()
"""
# Pauses at a moment of the replacement, given by which version is at `path`: old, none or new.
REPLACE_DIRECTORY = """
def pause_at_state(event, _):
    if event in ("os.rename", "shutil.rmtree"):
        is_new = any(file.read_bytes() == b"new" for file in path.glob("config.json"))
        state = "none" if not path.exists() else "new" if is_new else "old"
        if state == sys.argv[2]:
            pause()
with write_directory_atomically(path) as staging:
    (staging / "config.json").write_text("new")
    sys.addaudithook(pause_at_state)
"""
FINETUNE = """
from ssm_core import read_pairs
from ssm_core.training.finetune import finetune
from ssm_core.training.lesson import plan_lesson
finetune(plan_lesson(read_pairs(path), "align-zh"), "ours", replace=True, on_log=pause)
"""
FETCH = """
from ssm_core.data.download import download_corpus
download_corpus("lcqmc", {}, pause)
"""


@pytest.fixture
def start_until_paused(start_python):
    def start_process(code, *arguments):
        process = start_python(PRELUDE + code, *arguments)
        assert process.stdout.readline() == "paused\n"
        return process

    return start_process


def kill_process(process):
    process.kill()
    process.wait()


def test_killed_writes_keep_the_old_file_and_do_not_accumulate(
    start_until_paused, snapshot_directory
):
    path = datasets.get_dataset_path("first")
    write_bytes(path, b"old")
    for name in "first", "second", "third":
        kill_process(start_until_paused(WRITE_FILE, datasets.get_dataset_path(name)))
        assert datasets.list_datasets() == ["first"]
        assert len(list(path.parent.iterdir())) == 3  # with one temporary directory and its lock
    write_bytes(datasets.get_dataset_path("next"), b"next")
    assert snapshot_directory(path.parent) == {"first.parquet": b"old", "next.parquet": b"next"}


def test_a_write_in_progress_is_not_removed_as_stale(
    start_until_paused, tmp_path, snapshot_directory
):
    start_until_paused(WRITE_FILE, tmp_path / "theirs")
    with write_directory_atomically(tmp_path / "ours") as staging:
        (staging / "file").write_text("ours")
        before = snapshot_directory(tmp_path)
        remove_stale_temporary_files(tmp_path)
        assert snapshot_directory(tmp_path) == before


@pytest.mark.parametrize(
    ("state", "expected"), [("old", b"old"), ("none", b"old"), ("new", b"new")]
)
def test_a_kill_while_a_model_is_replaced_leaves_one_of_the_two(
    start_until_paused, home, snapshot_directory, state, expected
):
    write_bytes(home / "models" / "ours" / "config.json", b"old")
    kill_process(start_until_paused(REPLACE_DIRECTORY, home / "models" / "ours", state))
    with pytest.raises(InputError, match="already have a model"):
        get_new_model_directory("ours")
    assert snapshot_directory(home / "models") == {"ours": False, "ours/config.json": expected}


def test_a_kill_while_a_corpus_is_replaced_keeps_it(start_until_paused, pairs):
    corpora.install_corpus_files("lcqmc", {"dev.csv": pairs.read_bytes()})
    kill_process(
        start_until_paused(REPLACE_DIRECTORY, corpora.get_corpus_directory("lcqmc"), "none")
    )
    assert len(corpora.read_split("lcqmc", "dev")) == 120


def test_killed_fine_tuning_keeps_the_older_model(
    start_until_paused, pairs, home, snapshot_directory
):
    shutil.copytree(find_checkpoint("dff-o-char"), home / "models" / "ours")
    before = snapshot_directory(home)
    kill_process(start_until_paused(FINETUNE, pairs))
    assert snapshot_directory(home).items() > before.items()
    for entries, errors in list_checkpoints(), list_recorded_checkpoints():
        assert [entry.name for entry in entries if not entry.is_shipped] == ["ours"]
        assert errors == []
    get_new_model_directory("ours", replace=True)  # as the next run begins
    assert snapshot_directory(home) == before


class LargeFileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", 100_000)
        self.end_headers()
        self.wfile.write(bytes(100_000))

    def log_message(self, *_):
        pass


def test_a_download_that_is_killed_or_fills_the_disk_changes_nothing(
    start_until_paused, pairs, home, snapshot_directory, monkeypatch, full_disk, ssm
):
    corpora.install_corpus_files("lcqmc", {"dev.csv": pairs.read_bytes()})
    before = snapshot_directory(home)
    with ThreadingHTTPServer(("127.0.0.1", 0), LargeFileHandler) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            kill_process(start_until_paused(FETCH, home))
            assert snapshot_directory(home).items() > before.items()
            with full_disk(1_000):
                status, _, message = ssm("data", "fetch", "lcqmc")
        finally:
            server.shutdown()
    assert status == 2
    assert "free some space" in message
    assert snapshot_directory(home) == before
