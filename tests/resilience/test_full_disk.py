import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from ssm_core.storage.catalogue import find_checkpoint

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]
MAIN = "from ssm_core.cli.main import main; main()"


@pytest.fixture(autouse=True)
def temporary_directory(tmp_path, monkeypatch):
    """Put temporary files under `tmp_path`, so that snapshots include them."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "temp"))
    monkeypatch.chdir(tmp_path)


def assert_write_error(result):
    status, _, message = result
    assert (status, message.count("\n")) == (2, 1)
    assert message.startswith("Cannot write")
    assert ".ssm-" not in message


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"score-file pairs.csv --out old.{suffix}"
            for suffix in ("csv", "xlsx", "jsonl", "parquet")
        ),
        "duplicates pairs.csv --question 1 --out old.csv",
        "report --sections method --out old.xlsx",
    ],
)
def test_an_older_output_survives(ssm, pairs, tmp_path, full_disk, snapshot_directory, command):
    Path(command.split()[-1]).write_text("older")
    before = snapshot_directory(tmp_path)
    with full_disk(500):
        result = ssm(*command.split())
    assert_write_error(result)
    assert snapshot_directory(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        "finetune pairs.csv --from align-zh --name ours --replace",
        "data add lcqmc .",
        "train edit-distance",
    ],
)
def test_stored_models_and_corpora_survive(
    ssm, pairs, home, full_disk, snapshot_directory, command
):
    shutil.copytree(find_checkpoint("dff-o-char"), home / "models" / "ours")
    (home / "models" / "records").mkdir()
    for split in "train", "dev", "test":
        shutil.copy(pairs, f"{split}.csv")
    assert ssm("data", "add", "lcqmc", ".")[0] == 0
    before = snapshot_directory(home)
    with full_disk(500):
        result = ssm(*command.split())
    assert_write_error(result)
    assert snapshot_directory(home) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_printing_to_a_full_disk_is_one_message(start_python, options):
    with Path("/dev/full").open("w") as full:
        process = start_python(MAIN, "models", *options, stdout=full, stderr=subprocess.PIPE)
    (message,) = process.stderr.readlines()
    assert process.wait() == 2
    assert "No space left" in message


def test_chinese_can_be_printed_in_a_western_code_page(start_python, home, monkeypatch):
    shutil.copytree(find_checkpoint("dff-o-char"), home / "models" / "客服")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    process = start_python(MAIN, "models", encoding="cp1252")
    assert r"\u5ba2\u670d" in process.stdout.read()
    assert process.wait() == 0


def test_scoring_and_evaluating_write_nothing(
    ssm, pairs, home, tmp_path, full_disk, snapshot_directory
):
    shutil.copytree(find_checkpoint("dff-o-char"), home / "models" / "ours")
    before = snapshot_directory(tmp_path)
    with full_disk(0):
        results = [
            ssm("score", "怎么改密码", "如何修改密码", "--model", "mgfsn"),
            ssm("evaluate", pairs, "--model", "ours"),
            ssm("search", pairs, "查1号订单", "--question", "1", "--answer", "none"),
            ssm("models"),
            ssm("data", "list"),
        ]
    assert [(status, errors) for status, _, errors in results] == [(0, "")] * len(results)
    assert snapshot_directory(tmp_path) == before


def test_word_segmenter_starts_without_writing_a_cache(start_python, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    code = "from ssm_core.text.tokenise import *; print(ascii(tokenise_chinese(sys.argv[1])))"
    process = start_python(f"import sys; {code}", "修改-密码")  # the hyphen selects jieba
    assert process.stdout.read().strip() == ascii(["修改", "-", "密码"])
    assert list((tmp_path / "temp").iterdir()) == []


def test_a_data_directory_that_cannot_be_made_stops_only_what_is_stored(ssm, pairs, monkeypatch):
    monkeypatch.setenv("SSM_HOME", str(pairs / "home"))
    assert_write_error(ssm("finetune", pairs, "--name", "ours"))
    assert_write_error(ssm("score-file", pairs, "--out", "out.csv", "--save", "ours"))
    assert len(Path("out.csv").read_bytes().splitlines()) == 121
