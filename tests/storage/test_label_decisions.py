import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import pytest

from ssm_core import InputError
from ssm_core.storage import labels
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.notes import compute_pair_key

PAIR = "怎么连WiFi", "two\nlines"


@pytest.fixture(autouse=True)
def tickets(home):
    save_dataset("tickets", pd.DataFrame([PAIR], columns=["sentence1", "sentence2"]))


def read_labels(dataset):
    decisions = labels.get_latest_decisions(labels.list_decisions(dataset))
    return {key: decision.label for key, decision in decisions.items()}


def test_decision_on_a_missing_data_set_is_refused():
    with pytest.raises(InputError, match="renamed or deleted"):
        labels.record_decision("other", *PAIR, True)


def test_incomplete_last_entry_is_ignored_and_overwritten():
    labels.record_decision("tickets", *PAIR, True)
    labels.record_decision("tickets", *PAIR, False)
    path = labels.get_decisions_path("tickets")
    path.write_bytes(path.read_bytes()[:-9])
    assert [*read_labels("tickets").values()] == [True]
    labels.record_decision("tickets", "a", "b", False)
    assert [*read_labels("tickets").values()] == [True, False]


@pytest.mark.parametrize(
    ("content", "message"), [(b'{"format":2}\n', "upgrade the package"), (b"\xff\n", "damaged")]
)
def test_newer_or_damaged_log_is_left_unchanged(content, message):
    labels.get_decisions_path("tickets").write_bytes(content)
    with pytest.raises(InputError, match=message):
        labels.list_decisions("tickets")
    with pytest.raises(InputError, match=message):
        labels.record_decision("tickets", *PAIR, True)
    assert labels.get_decisions_path("tickets").read_bytes() == content


def test_last_decision_counts_in_either_order_and_only_in_its_data_set():
    labels.record_decision("tickets", *PAIR, True)
    labels.record_decision("tickets", PAIR[1], "怎麼連ｗｉｆｉ ", False)
    assert read_labels("tickets") == {compute_pair_key(*PAIR): False}
    assert read_labels("other") == {}


def test_undo_restores_the_previous_decision_and_is_idempotent():
    labels.record_decision("tickets", *PAIR, True)
    undone_id = labels.record_decision("tickets", *PAIR, False)
    labels.undo_decision("tickets", undone_id)
    assert [*read_labels("tickets").values()] == [True]
    labels.record_decision("tickets", *PAIR, None)
    labels.undo_decision("tickets", undone_id)
    assert [*read_labels("tickets").values()] == [None]


@pytest.mark.slow
def test_concurrent_processes_lose_no_decision():
    sentences = [f"question {number}" for number in range(40)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        futures = [
            executor.submit(labels.record_decision, "tickets", sentence, "other", True)
            for sentence in sentences
        ]
    assert len({future.result() for future in futures}) == len(read_labels("tickets")) == 40
