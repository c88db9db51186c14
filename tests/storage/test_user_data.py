"""Names that look like paths, and writes that the disk refuses."""

import errno
import os
import sqlite3

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.storage import datasets, notes
from ssm_core.training import background
from ssm_core.training.finetune import get_new_model_directory

PAIR = "怎么退货", "如何退货"
PAIRS = pd.DataFrame({"sentence1": [PAIR[0]], "sentence2": [PAIR[1]], "label": [1]})
BAD_NAMES = ["a/b", "/a", "a\\b", "..", "../a", "..\\a", "a..b", "../datasets/mine"]


def snapshot_directory(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.slow
@pytest.mark.parametrize("name", BAD_NAMES)
def test_a_name_like_a_path_is_rejected_by_the_library_and_the_commands(name, ssm, tmp_path):
    datasets.save_dataset("mine", PAIRS)
    PAIRS.to_csv(file := tmp_path / "pairs.csv", index=False)
    before = snapshot_directory(tmp_path)
    for action in (
        lambda: datasets.save_dataset(name, PAIRS, replace=True),
        lambda: datasets.add_pair(name, *PAIR, True),
        lambda: datasets.load_dataset(name),
        lambda: datasets.rename_dataset("mine", name),
        lambda: datasets.delete_dataset(name),
        lambda: get_new_model_directory(name, replace=True),
        lambda: background.start_run(PAIRS, "auto", name),
    ):
        with pytest.raises(InputError, match="cannot be a name: use up to 80"):
            action()
    with pytest.raises(InputError, match="There is no model"):
        Matcher.load(name)
    for message, *command in (
        ("cannot be a name", "score-file", file, "--out", tmp_path / "out.csv", "--save", name),
        ("cannot be a name", "finetune", file, "--name", name),
        ("There is no model", "score", *PAIR, "--model", name),
        ("There is no recipe", "train", name),
    ):
        status, _, errors = ssm(*command)
        assert status == 2
        assert message in errors
    assert snapshot_directory(tmp_path) == before


@pytest.mark.parametrize("name", ["~no-such-user/a", "a" * 5_000, "a\0b"], ids=["~", "long", "nul"])
def test_a_model_name_that_no_path_could_have_is_just_unknown(name):
    with pytest.raises(InputError, match="There is no model"):
        Matcher.load(name)


def test_a_data_set_that_exists_opens_whatever_its_name(home):
    datasets.save_dataset("mine", PAIRS)
    datasets.get_dataset_path("mine").rename(home / "datasets" / "a..b.parquet")
    assert len(datasets.load_dataset("a..b")) == 1
    datasets.rename_dataset("a..b", "mine")


@pytest.mark.parametrize("same_pair", [PAIR[::-1], ("如何退貨 ", "怎么退货")])
def test_saving_a_pair_in_either_order_updates_its_row(same_pair):
    datasets.save_dataset("mine", PAIRS.assign(source="chat"))
    datasets.add_pair("mine", PAIR[0], PAIR[0], True)
    datasets.add_pair("mine", *same_pair, False)
    rows = datasets.load_dataset("mine").to_numpy().tolist()
    assert rows == [[*PAIR, 0, "chat"], [PAIR[0], PAIR[0], 1, ""]]


@pytest.mark.parametrize(("call", "code"), [("fsync", errno.ENOSPC), ("replace", errno.EROFS)])
def test_a_data_set_survives_a_write_that_fails(call, code, home, monkeypatch):
    def raise_error(*_, **__):
        raise OSError(code, os.strerror(code))

    datasets.save_dataset("mine", PAIRS)
    before = snapshot_directory(home)
    monkeypatch.setattr(os, call, raise_error)
    for action in (
        lambda: datasets.add_pair("mine", "运费", "邮费", True),
        lambda: datasets.save_dataset("new", PAIRS),
    ):
        with pytest.raises(InputError, match=f"Cannot write .*{os.strerror(code)}"):
            action()
    assert snapshot_directory(home) == before


@pytest.mark.parametrize(
    ("limit", "cause"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "readonly")]
)
def test_notes_survive_a_write_that_fails(limit, cause, monkeypatch):
    def connect_with_limit(*arguments, connect=sqlite3.connect, **options):
        database = connect(*arguments, **options)
        database.execute(f"PRAGMA {limit}")
        return database

    notes.write_note(*PAIR, "original")
    monkeypatch.setattr(sqlite3, "connect", connect_with_limit)
    with pytest.raises(InputError, match=f"Cannot use the notes .*{cause}"):
        notes.write_note(*PAIR, "长" * notes.MAX_NOTE_LENGTH)
    assert list(notes.read_notes().values()) == [notes.Note(*PAIR, text="original")]


def test_a_data_directory_that_cannot_be_made_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SSM_HOME", str(tmp_path / "file" / "home"))
    for action in lambda: notes.set_pinned(*PAIR), lambda: datasets.save_dataset("mine", PAIRS):
        with pytest.raises(InputError, match=r"Cannot write .*SSM_HOME"):
            action()
