"""The behaviour of Windows and of machines with a GPU, through mocks."""

import errno
import os
import subprocess
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock

import pandas as pd
import pytest
import torch

from ssm_core import InputError, files
from ssm_core.storage import datasets
from ssm_core.storage.history import HISTORY_FILE, History
from ssm_core.training import background, device
from ssm_core.training.finetune import get_new_model_directory

PAIRS = pd.DataFrame({"sentence1": ["几点开门"], "sentence2": ["何时营业"], "label": [1]})


@pytest.fixture
def deny_access(monkeypatch):
    """Return a function that makes `owner.name` fail as on Windows if `is_denied(*arguments)`."""
    monkeypatch.setattr(files, "_RETRY_DELAYS_SECONDS", (0, 0, 0))

    def patch_function(owner, name, is_denied):
        function = getattr(owner, name)

        def call_or_raise(*arguments, **options):
            if is_denied(*arguments):
                raise PermissionError(errno.EACCES, "Access is denied")
            return function(*arguments, **options)

        monkeypatch.setattr(owner, name, call_or_raise)

    return patch_function


def test_file_operations_succeed_after_a_reader_closes_the_file(deny_access, tmp_path):
    denials = cycle([True, True, False])
    for name in "replace", "rename", "unlink", "read_bytes":
        deny_access(Path, name, lambda path, *_: path.suffix != ".lock" and next(denials))
    for epoch_count in 1, 2:
        with files.write_directory_atomically(tmp_path / "run") as directory:
            files.write_json(directory / HISTORY_FILE, {"planned_epochs": epoch_count})
    assert History.read_from(tmp_path / "run").planned_epochs == 2
    background.BackgroundRun("ours", "auto", False, None, "done").write_status()
    assert background.get_current_run().state == "done"
    datasets.save_dataset("old", PAIRS)
    datasets.rename_dataset("old", "new")
    datasets.delete_dataset("new")
    assert datasets.list_datasets() == []


def test_a_file_that_stays_open_is_kept_and_named_as_the_cause(deny_access, tmp_path):
    files.write_bytes(tmp_path / "status.json", b"old")
    deny_access(os, "replace", lambda *_: True)
    with pytest.raises(InputError, match=r"status\.json .*close any program") as error_info:
        files.write_bytes(tmp_path / "status.json", b"new")
    assert "space" not in str(error_info.value)
    assert (tmp_path / "status.json").read_bytes() == b"old"


@pytest.mark.slow
def test_fine_tuning_continues_while_its_progress_files_are_open(
    deny_access, pairs, home, monkeypatch
):
    monkeypatch.setattr(background, "_watch_for_cancel", lambda: None)
    run = background.BackgroundRun("ours", "dff-o-char", False, 1)
    files.write_bytes(home / "finetuning" / "pairs.parquet", pd.read_csv(pairs).to_parquet())
    is_progress_file = {"status.json", HISTORY_FILE}.__contains__
    deny_access(
        os,
        "replace",
        lambda _, path: is_progress_file(Path(path).name) and not run.history.finished,
    )
    background._finetune_model(run)
    assert History.read_from(home / "models" / "ours").finished


@pytest.mark.parametrize(("platform", "expected_flags"), [("win32", 0x0800_0200), ("darwin", 0)])
def test_the_worker_is_detached_from_the_console(monkeypatch, platform, expected_flags):
    monkeypatch.setattr(background, "sys", SimpleNamespace(platform=platform, executable="python"))
    monkeypatch.setattr(subprocess, "Popen", popen := MagicMock())
    background.start_run(PAIRS, "auto", "ours")
    assert popen.call_args.kwargs["creationflags"] == expected_flags
    assert popen.call_args.kwargs["start_new_session"]


@pytest.mark.parametrize("name", ["con", "NUL", "Aux.v2", "com1", "LPT9"])
def test_a_device_name_is_rejected(name):
    for action in lambda: datasets.save_dataset(name, PAIRS), lambda: get_new_model_directory(name):
        with pytest.raises(InputError, match="Windows reserves it"):
            action()
    datasets.save_dataset(datasets.suggest_dataset_name(f"{name}.csv"), PAIRS)
    datasets.save_dataset("console", PAIRS)
    assert len(datasets.list_datasets()) == 2


@pytest.mark.parametrize(("setting", "is_cpu"), [("1", True), ("true", True), ("0", False)])
def test_the_environment_selects_the_cpu_over_a_gpu(monkeypatch, setting, is_cpu):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(device, "PartialState", state := Mock())
    monkeypatch.setenv("ACCELERATE_USE_CPU", setting)
    device.get_distributed_state()
    state.assert_called_once_with(cpu=is_cpu)
