"""A failed save shows its cause and preserves the user's input."""

import errno
import os
import sqlite3

import pytest

from ssm_core.storage import datasets, notes

PAIR = "怎么退货", "如何退货"
CELLS = "sentence1\tsentence2\tlabel\n" + "\n".join(
    f"查{n}号订单\t{n}号订单查一下\t{n % 2}" for n in range(150)
)


@pytest.mark.slow
def test_a_data_set_is_saved_after_name_and_disk_errors(paste_cells, click_button, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    app = paste_cells("Score a file", CELLS)
    for name in "a/b", "a\\b", "..":
        app.text_input[0].set_value(name)
        click_button(app, "Save data set")
        assert "cannot be a name" in app.warning[-1].value
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        app.text_input[0].set_value("mine")
        click_button(app, "Save data set")
    assert "No space left" in app.warning[-1].value
    assert datasets.list_datasets() == []
    click_button(app, "Save data set")
    assert len(datasets.load_dataset("mine")) == 150


@pytest.mark.slow
def test_a_model_name_like_a_path_cannot_start_a_run(home, paste_cells):
    app = paste_cells("Fine-tune", CELLS)
    for name in "a/b", "a\\b", "..":
        app.text_input(key="tune_name").set_value(name).run()
        assert "cannot be a name" in app.warning[-1].value
        assert "Start fine-tuning" not in [button.label for button in app.button]
    assert not home.exists()


@pytest.mark.parametrize(("button", "text"), [("Save again", "new"), ("Discard the change", "old")])
def test_a_note_survives_a_failed_write(
    open_page, click_button, fake_model, monkeypatch, button, text
):
    def connect_read_only(file, connect=sqlite3.connect, **options):
        return connect(f"{file.as_uri()}?mode=ro", uri=True, **options)

    datasets.add_pair("mine", *PAIR, False)
    notes.write_note(*PAIR, "old")
    app = open_page("errors", data="mine", model=fake_model, show="all", row="1")
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_read_only)
        app.text_area[0].set_value("new").run()
    click_button(app, "Close")
    assert "Not saved" in app.warning[0].value
    app.session_state["url_states"]["errors"].parameters["row"] = ["1"]  # as a click on the row
    assert app.run().text_area[0].value == "new"
    click_button(app, button)
    assert not app.warning
    assert app.text_area[0].value == notes.read_notes()[notes.compute_pair_key(*PAIR)].text == text
