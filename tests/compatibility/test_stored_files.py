"""Files written by 0.3.0 load with every stored field and give the same predictions."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from ssm_core import Matcher
from ssm_core.analysis.cases import load_cases
from ssm_core.analysis.filters import Filters, select
from ssm_core.analysis.review import export_table
from ssm_core.storage.config import read_config
from ssm_core.storage.datasets import list_datasets, load_dataset, save_dataset
from ssm_core.storage.finetuning import read_finetuning_result
from ssm_core.storage.history import History
from ssm_core.storage.notes import pinned_notes, read_notes
from ssm_core.storage.record import load_record
from ssm_core.storage.retrieval import read_retrieval_thresholds
from ssm_core.training.background import get_current_run

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures" / "0.3.0"
DATASET_NAMES = ["typed-columns", "客服-upload"]
MODEL_PATHS = [
    "checkpoints/tiny-dff-char",
    "home/models/helpdesk",
    "home/models/tiny-align-en",
    "home/models/tiny-align-zh",
    "home/models/tiny-dff-en",
    "home/models/tiny-mgfsn",
]
TRAINED_PATHS = [*MODEL_PATHS, "home/models/records/cbow-char"]
RECORD_PATHS = [*TRAINED_PATHS, "home/models/records/edit-distance"]


def read_json(path):
    return json.loads(path.read_bytes())


def assert_contains_fields(actual, expected, field_path="root"):
    """Compare JSON values recursively. `actual` may have fields that `expected` lacks."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{field_path}.{key} is stored but was not loaded"
            assert_contains_fields(actual[key], value, f"{field_path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), field_path
        for index, value in enumerate(expected):
            assert_contains_fields(actual[index], value, f"{field_path}[{index}]")
    else:
        assert actual == expected, field_path


def read_note_rows():
    """Read the fixture's notes with SQL alone, as dictionaries of the stored columns."""
    uri = (FIXTURE_DIRECTORY / "home" / "notes.sqlite").as_uri() + "?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        rows = connection.execute(
            "SELECT first, second, tags, text, label, pinned FROM notes ORDER BY rowid"
        ).fetchall()
    assert len(rows) == 9
    return [dict(row) | {"tags": json.loads(row["tags"])} for row in rows]


def export_dataset(name):
    """Export every labelled row of the data set `name` with its note, in data set order."""
    cases = load_cases(name, "helpdesk")
    return export_table(cases, select(cases, Filters("all")), read_notes()).sort_values("row")


def assert_has_note(exported_row, note_row):
    corrected_label = exported_row["corrected label"]
    assert (None if pd.isna(corrected_label) else corrected_label) == note_row["label"]
    assert exported_row["tags"] == "; ".join(note_row["tags"])
    assert exported_row["note"] == note_row["text"]
    assert exported_row["pinned"] == note_row["pinned"]


@pytest.mark.parametrize(
    ("directory", "file_name", "read_file"),
    [
        *((path, "config.json", read_config) for path in RECORD_PATHS),
        *((path, "history.json", History.read_from) for path in TRAINED_PATHS),
        ("home/models/helpdesk", "finetuning.json", read_finetuning_result),
        ("home/models/helpdesk", "retrieval.json", read_retrieval_thresholds),
        ("home/finetuning", "status.json", lambda directory: get_current_run()),
    ],
)
def test_json_file_loads_every_field(release_directory, directory, file_name, read_file):
    loaded = read_file(release_directory / directory)
    expected = read_json(FIXTURE_DIRECTORY / directory / file_name)
    assert_contains_fields(msgspec.to_builtins(loaded), expected)


@pytest.mark.parametrize("directory", RECORD_PATHS)
def test_evaluation_record_loads_every_array(release_directory, directory):
    record = load_record(release_directory / directory)
    expected = load_file(FIXTURE_DIRECTORY / directory / "evaluation.safetensors")
    assert set(record) == {"dev", "test", "challenge"}
    for split, outcomes in record.items():
        np.testing.assert_array_equal(outcomes.logits, expected[f"{split}.logits"])
        np.testing.assert_array_equal(outcomes.labels, expected[f"{split}.labels"])


@pytest.mark.parametrize("directory", MODEL_PATHS)
def test_model_gives_the_stored_predictions(release_directory, directory):
    expected = pd.DataFrame(read_json(FIXTURE_DIRECTORY / "predictions.json")[directory])
    config = read_json(FIXTURE_DIRECTORY / directory / "config.json")
    matcher = Matcher.load(release_directory / directory)
    actual = matcher.judge(expected["first"], expected["second"])
    np.testing.assert_allclose(actual.logits, expected["logit"], atol=1e-4)
    np.testing.assert_allclose(actual.scores, expected["score"], atol=1e-3)
    assert actual.matches.tolist() == expected["match"].tolist()
    assert matcher.threshold == config["calibration"]["threshold"]


def test_user_models_are_listed_with_their_accuracy(release_directory, ssm):
    exit_status, output, error_output = ssm("models", "--json")
    assert (exit_status, error_output) == (0, "")
    accuracies = {model["name"]: model["test_accuracy"] for model in json.loads(output)}
    for path in (FIXTURE_DIRECTORY / "home" / "models").glob("*/config.json"):
        assert accuracies[path.parent.name] == read_json(path)["accuracy"]["test"]


def test_loading_a_model_preserves_its_files(release_directory):
    Matcher.load("helpdesk").score(["怎么查看订单"], ["如何查询订单"])
    for path in (FIXTURE_DIRECTORY / "home" / "models" / "helpdesk").iterdir():
        copy = release_directory / path.relative_to(FIXTURE_DIRECTORY)
        assert copy.read_bytes() == path.read_bytes(), path.name


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_dataset_loads_every_cell_with_its_type(release_directory, name):
    expected = pq.read_table(FIXTURE_DIRECTORY / "home" / "datasets" / f"{name}.parquet")
    assert expected.shape == (12, 9)
    assert list_datasets() == DATASET_NAMES
    pd.testing.assert_frame_equal(load_dataset(name), expected.to_pandas())


def test_notes_load_every_field(release_directory):
    expected = read_note_rows()
    assert_contains_fields(msgspec.to_builtins(list(read_notes().values())), expected)
    expected_pinned = [row for row in expected if row["pinned"]]
    assert_contains_fields(msgspec.to_builtins(pinned_notes()), expected_pinned)


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_notes_stay_attached_to_their_pairs(release_directory, name):
    """A note's key is a hash of normalised text, so changing normalisation needs a migration."""
    exported = export_dataset(name).set_index(["sentence1", "sentence2"])
    for note_row in read_note_rows():
        assert_has_note(exported.loc[note_row["first"], note_row["second"]], note_row)


def test_notes_apply_to_equivalent_spellings_in_either_order(release_directory):
    equivalent_pairs = {
        "怎麼修改密碼": ("在哪里更改密码", "怎么修改密码"),
        "ＶＩＰ会员１２个月多少钱？": ("vip年费是多少", "VIP会员12个月多少钱?"),
        " 怎么\u200b导出 发票 ": ("如何下载我的发票", "怎么导出发票"),
        "How do I Reset my PASSWORD?": (
            "where's the password reset page?",
            "how do i reset my password?",
        ),
    }
    pairs = pd.DataFrame(equivalent_pairs.values(), columns=["sentence1", "sentence2"])
    save_dataset("equivalent", pairs.assign(label=1))
    note_rows = {row["first"]: row for row in read_note_rows()}
    exported_rows = export_dataset("equivalent").to_dict("records")
    for stored_sentence, exported_row in zip(equivalent_pairs, exported_rows, strict=True):
        assert_has_note(exported_row, note_rows[stored_sentence])
