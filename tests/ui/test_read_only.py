"""A read-only app on a data directory that contains private data."""

import os
import shutil
from dataclasses import asdict

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from ssm_core import InputError, Matcher
from ssm_core.access import is_read_only
from ssm_core.analysis.cases import load_cases
from ssm_core.data import corpora
from ssm_core.evaluation.datasets import list_available_datasets, load_dataset_pairs
from ssm_core.files import write_json
from ssm_core.paths import get_resource_path
from ssm_core.storage import catalogue, datasets, notes
from ssm_core.storage.history import History, LossPoint
from ssm_core.training import background
from ssm_core.training.finetune import get_new_model_directory

PAIR = "怎么退货", "如何退货"


def get_modification_times(home):
    return {path: path.stat().st_mtime_ns for path in home.rglob("*")}


@pytest.fixture
def private_data(home, monkeypatch):
    """Fill `home` with private data, and assert at teardown that no file has changed."""
    monkeypatch.setenv("SSM_READ_ONLY", "")
    corpora.install_corpus_files(
        "lcqmc", {"dev.csv": "sentence1,sentence2,label\n怎么退货,如何退货,0".encode()}
    )
    datasets.add_pair("secret-set", *PAIR, True)
    notes.write_note(*PAIR, "secret note")
    notes.update_tags(*PAIR, ["secret tag"])
    notes.set_pinned("secret pin", "another secret pin")
    shutil.copytree(catalogue.find_checkpoint("align-zh"), home / "models" / "secret-model")
    history = History(4, losses=[LossPoint(0.1, 3, 0.7)])
    write_json(home / "runs" / "secret-run" / "history.json", asdict(history))
    background.BackgroundRun(
        "secret-tuning", "auto", False, None, "failed", "secret problem"
    ).write_status()
    before = get_modification_times(home)
    yield
    assert get_modification_times(home) == before


def serialise_elements(app):
    """Serialise every element that `app` sends to the browser."""
    return "".join(str(getattr(node, "proto", "")) for node in app.main)


def test_the_storage_layer_hides_everything_and_stores_nothing(private_data, home, monkeypatch):
    pairs = datasets.load_dataset("secret-set")
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    assert not list_available_datasets()[2:]
    assert all(
        entry.is_shipped
        for entry in catalogue.list_checkpoints()[0] + catalogue.list_recorded_checkpoints()[0]
    )
    assert notes.read_notes() == catalogue.list_unfinished_runs() == {}
    assert background.get_current_run() is None
    for model in "secret-model", home / "models" / "secret-model":
        with pytest.raises(InputError, match=r"There is no model .*: run"):
            Matcher.load(model)
    for action in (
        lambda: load_dataset_pairs("secret-set"),
        lambda: load_dataset_pairs("lcqmc:dev"),
        lambda: datasets.save_dataset("new", pairs),
        lambda: datasets.add_pair("secret-set", *PAIR, False),
        lambda: datasets.rename_dataset("secret-set", "new"),
        lambda: datasets.delete_dataset("secret-set"),
        lambda: notes.set_pinned(*PAIR),
        lambda: get_new_model_directory("new"),
        lambda: background.start_run(pairs, "auto", "new"),
        background.cancel_run,
        background.dismiss_run,
        catalogue.get_runs_directory,
    ):
        with pytest.raises(InputError, match="read-only mode"):
            action()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("score", {}),
        ("errors", {"data": "lcqmc:dev", "model": "mgfsn", "show": "all", "row": "1"}),
        ("results", {"data": "secret-set"}),
        ("training", {}),
        ("label", {}),
        ("your_data", {"task": "Fine-tune"}),
        ("your_data", {"task": "Data sets"}),
        ("report", {"data": "secret-set"}),
    ],
)
def test_read_only_page_hides_private_data(private_data, open_page, monkeypatch, page, query):
    assert "secret" in serialise_elements(
        open_page(page, **query)
    )  # which also fills the shared caches
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    monkeypatch.setenv("SSM_SHOW_CORPORA", "1")
    # A page repeats a name that its URL gives: the test of hidden and unknown names covers that.
    app = open_page(page, **{name: value for name, value in query.items() if "secret" not in value})
    assert "secret" not in serialise_elements(app)
    assert "Read-only" in serialise_elements(app)
    assert not app.warning
    assert not [button for button in app.button if "Download" in button.label]


@pytest.mark.slow
@pytest.mark.parametrize("page", ["errors", "report"])
def test_corpus_rows_are_hidden_unless_enabled(open_page, monkeypatch, page):
    content = "sentence1,sentence2,label\n鼹鼠吃什么,鼹鼠吃什么,0".encode()
    corpora.install_corpus_files("lcqmc", {"test.csv": content})
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    for setting in "1", "":  # the first fills the shared caches
        monkeypatch.setenv("SSM_SHOW_CORPORA", setting)
        app = open_page(page, data="lcqmc:test")
        content = b"".join(
            node.proto.SerializeToString() for node in app.main if getattr(node, "proto", None)
        )
        assert any(text in content for text in ("鼹".encode(), b"u9f39")) == bool(setting)


@pytest.mark.slow
def test_train_rows_are_shown_nowhere(open_page, ssm, tmp_path):
    content = "sentence1,sentence2,label\n鼹鼠吃什么,鼹鼠吃什么,0".encode()
    corpora.install_corpus_files("bq", {"train.csv": content})
    app = open_page("errors", data="bq:train")
    assert "never shown" in app.warning[0].value
    assert "BQ train" not in app.selectbox("errors_data").options
    status, _, error = ssm("report", "--data", "BQ:train", "--out", tmp_path / "report.xlsx")
    assert (status, "never shown" in error) == (2, True)
    with pytest.raises(InputError, match="never shown"):
        load_cases("bq:train", "edit-distance")


@pytest.mark.slow
def test_read_only_errors_page_has_no_notes_filter(private_data, open_page, monkeypatch):
    assert "Pairs I have marked" in serialise_elements(open_page("errors"))
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    assert "Pairs I have marked" not in serialise_elements(open_page("errors"))


@pytest.mark.slow
def test_hidden_and_unknown_names_give_the_same_warning(private_data, open_page, monkeypatch):
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    hidden = open_page("errors", data="secret-set", model="secret-model")
    unknown = open_page("errors", data="absent-set", model="absent-model")
    assert [each.value.replace("secret", "absent") for each in hidden.warning] == [
        each.value for each in unknown.warning
    ]
    assert len(hidden.warning) == 2
    for page in "results", "report":
        hidden, unknown = (open_page(page, data=name) for name in ("secret-set", "absent-set"))
        assert serialise_elements(hidden).replace("secret", "absent") == serialise_elements(unknown)


@pytest.mark.slow
def test_an_upload_is_private_to_its_session(home, open_page, paste_cells, monkeypatch):
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    app = paste_cells("Score a file", "sentence1\tsentence2\tlabel\n怎么退货\t如何退货\t1")
    assert "of 1 pairs match" in serialise_elements(app)
    assert not app.warning
    assert "Save data set" not in serialise_elements(app)
    assert not open_page("your_data").dataframe
    assert not home.exists()


@pytest.mark.parametrize(
    ("options", "headers", "setting", "expected"),
    [
        ({}, {"Host": "[::1]:8501", "Origin": "http://localhost:8501"}, "", False),
        ({"server.address": "0.0.0.0"}, {}, "", True),
        ({"server.address": None}, {}, "", True),
        ({"server.address": "0.0.0.0"}, {}, "0", False),
        ({"server.baseUrlPath": "ssm"}, {}, "", True),
        ({}, {"Host": "demo.example.com"}, "", True),
        ({}, {"Host": "127.0.0.1:8501", "Origin": "https://demo.example.com"}, "", True),
        ({}, {"Host": "localhost:8501", "X-Forwarded-For": "192.0.2.7"}, "", True),
        ({}, {"Origin": "http://["}, "", True),
        ({}, {"Host": "demo.example.com"}, "0", False),
    ],
)
def test_only_a_local_session_is_writable(monkeypatch, options, headers, setting, expected):
    """Run a page without app.py, as a cold server does. No socket is opened."""
    monkeypatch.setitem(os.environ, "SSM_READ_ONLY", setting)
    monkeypatch.setattr(st, "get_option", ({"server.address": "localhost"} | options).get)
    monkeypatch.setattr(type(st.context), "headers", headers)
    monkeypatch.setattr(st, "navigation", lambda *_, **__: st.stop())
    app = AppTest.from_file(get_resource_path("pages") / "training.py")
    assert not app.run(timeout=120).exception
    assert is_read_only() == expected
