"""An output file that is open in Excel, which on Windows can be neither opened nor replaced."""

import errno
from pathlib import Path

import pandas as pd
import pytest

from ssm_core import Matcher, files
from ssm_core.analysis.scored_files import score_file
from ssm_core.storage import datasets

PAIRS = pd.DataFrame({"sentence1": ["怎么查余额"], "sentence2": ["如何查看余额"]})


@pytest.fixture
def locked_paths(monkeypatch):
    paths, open_file, replace_file = set(), Path.open, Path.replace

    def check_lock(path):
        if path in paths:
            raise PermissionError(errno.EACCES, "Permission denied")

    def open_unless_locked(path, mode="r", *args, **kwargs):
        if mode not in ("r", "rb"):
            check_lock(path)
        return open_file(path, mode, *args, **kwargs)

    def replace_unless_locked(path, target):
        check_lock(target)
        return replace_file(path, target)

    monkeypatch.setattr(Path, "open", open_unless_locked)
    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    monkeypatch.setattr(files, "_RETRY_DELAYS_SECONDS", ())
    return paths


@pytest.fixture
def source(tmp_path):
    PAIRS.to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "out.csv").write_text("older")
    return tmp_path / "in.csv"


@pytest.mark.parametrize("command", ["score-file", "duplicates", "judge-faq"])
def test_a_locked_output_is_rejected_before_scoring(
    ssm, fake_model, source, locked_paths, monkeypatch, command
):
    output_path = source.with_name("out.csv")
    locked_paths.add(output_path)
    monkeypatch.delattr(Matcher, "judge")
    status, _, stderr = ssm(command, source, "--out", output_path, "--model", fake_model)
    assert status == 2
    assert "close any program that has it open" in " ".join(stderr.split())


def test_the_result_is_saved_beside_an_output_that_is_locked_during_scoring(
    fake_model, source, locked_paths
):
    output_path = source.with_name("out.csv")
    source.with_name("out-2.csv").write_text("another")
    with pytest.raises(files.WriteDeniedError, match=r"saved as .*out-3\.csv"):
        score_file(
            source,
            output_path,
            Matcher.load(fake_model),
            progress=lambda _: locked_paths.add(output_path),
        )
    assert pd.read_csv(source.with_name("out-3.csv"))["score"].notna().tolist() == [True]
    assert output_path.read_text() == "older"
    assert source.with_name("out-2.csv").read_text() == "another"


def test_a_locked_data_set_is_not_saved_under_another_name(fake_model, locked_paths):
    datasets.save_dataset("mine", PAIRS)
    locked_paths.add(datasets.get_dataset_path("mine"))
    with pytest.raises(files.WriteDeniedError):
        datasets.save_dataset("mine", PAIRS, replace=True)
    assert datasets.list_datasets() == ["mine"]
