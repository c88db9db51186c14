import json

import pandas as pd
import pytest

from ssm_core.data.bundled import read_challenge_set
from ssm_core.data.summary import ReadSummary
from ssm_core.evaluation import datasets as resolver
from ssm_core.evaluation.corrections import count_corrections
from ssm_core.storage import datasets, notes
from ssm_core.storage.labels import record_decision, undo_decision

ROWS = [("退货", "退款", 1), ("退款", "退貨 ", 1), ("开票", "发票", 0), ("运费", "邮费", None)]
PAIRS = pd.DataFrame(ROWS, columns=["sentence1", "sentence2", "label"]).astype({"label": "Int8"})


@pytest.fixture(autouse=True)
def saved_datasets(home):
    datasets.save_dataset("mine", PAIRS)
    datasets.save_dataset("other", PAIRS)


def read_labels(name, **options):
    """Return the labels, with -1 for a missing one, and the number of corrections."""
    pairs = resolver.resolve_dataset(name).read_pairs(**options)
    return pairs["label"].fillna(-1).tolist(), count_corrections(pairs)


def read_reviews(name):
    return {note.first: note.label for note in resolver.read_dataset_notes(name).values()}


def test_correction_applies_to_every_copy_in_one_data_set_and_changes_no_source():
    source, version = (
        datasets.get_dataset_path("mine").read_bytes(),
        resolver.get_source_version("mine"),
    )
    decision_id = record_decision("mine", "退货", "退款", False)
    assert read_labels("mine", summary=(summary := ReadSummary())) == ([0, 0, 0, -1], 2)
    assert summary.format_notices() == ["Corrected labels are applied to rows 1, 2 (2 in all)."]
    assert read_labels("mine", original_labels=True) == read_labels("other") == ([1, 1, 0, -1], 0)
    assert (read_reviews("mine"), read_reviews("other")) == ({"退货": False}, {})
    assert datasets.get_dataset_path("mine").read_bytes() == source
    assert resolver.get_source_version("mine") == version
    version = resolver.get_dataset_version("mine")
    undo_decision("mine", decision_id)
    assert read_labels("mine") == ([1, 1, 0, -1], 0)
    assert resolver.get_dataset_version("mine") != version


def test_first_decision_on_an_unlabelled_pair_is_its_original_label():
    datasets.save_dataset("raw", PAIRS.drop(columns="label"))
    record_decision("raw", "开票", "发票", None)
    assert not datasets.has_labels("raw")
    assert "label" not in resolver.load_dataset_pairs("raw")
    record_decision("raw", "运费", "邮费", True)
    assert datasets.has_labels("raw")
    assert (read_labels("raw"), read_reviews("raw")) == (([-1, -1, -1, 1], 0), {})
    record_decision("raw", "运费", "邮费", False)
    assert (read_labels("raw"), read_reviews("raw")) == (([-1, -1, -1, 0], 1), {"运费": False})
    assert read_labels("raw", original_labels=True) == ([-1, -1, -1, 1], 0)


def test_decisions_follow_a_rename_and_end_with_their_data_set():
    record_decision("mine", "开票", "发票", True)
    datasets.rename_dataset("mine", "renamed")
    datasets.save_dataset("mine", PAIRS)
    assert (read_labels("renamed")[1], read_labels("mine")[1]) == (1, 0)
    datasets.get_dataset_path("renamed").unlink()  # as in a file manager
    datasets.save_dataset("renamed", PAIRS)
    assert read_labels("renamed")[1] == 0


def test_saving_a_pair_again_overrides_its_correction():
    record_decision("mine", "开票", "发票", True)
    datasets.add_pair("mine", "发票", "开票", False)
    assert read_labels("mine") == ([1, 1, 0, -1], 0)


def test_label_in_a_note_corrects_labelled_rows_until_it_is_withdrawn():
    for pair in ("开票", "发票"), ("运费", "邮费"):
        notes._update_note(*pair, lambda note: notes.Note(note.first, note.second, label=True))
    assert read_labels("mine") == ([1, 1, 1, -1], 1)
    record_decision("mine", "开票", "发票", None)
    assert (read_labels("mine")[1], read_labels("other")[1]) == (0, 1)


def test_public_data_set_keeps_its_labels():
    pairs = read_challenge_set("zh")
    first, second, label = pairs[["sentence1", "sentence2", "label"]].iloc[0]
    record_decision("challenge:zh", first, second, not label)
    assert read_labels("challenge:zh") == (pairs["label"].tolist(), 0)
    assert read_reviews("challenge:zh") == {first: not label}


@pytest.mark.slow
def test_commands_and_reports_apply_and_state_corrections(ssm, fake_model, tmp_path):
    pairs = PAIRS.assign(sentence2=PAIRS["sentence1"])  # every model predicts a match
    datasets.save_dataset("equal", pairs)
    record_decision("equal", "开票", "开票", True)
    for options, accuracy, count in ([], 1, 1), (["--original-labels"], 2 / 3, 0):
        options = ["--model", fake_model, *options]
        _, output, error = ssm("evaluate", "equal", "--json", *options)
        result = json.loads(output)
        assert (result["accuracy"], result.get("corrections", 0)) == (accuracy, count)
        assert error.count("Corrected labels are applied to row 3") == count
        path = tmp_path / "report.html"
        ssm("report", "--data", "equal", "--sections", "summary", "--out", path, *options)
        assert path.read_text("utf-8").count("Corrected labels applied: 1.") == count
