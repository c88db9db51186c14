"""The run table of the Training page, and the form that starts a run."""

import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from ssm_core.locales.translator import restore_message
from ssm_core.matcher.registry import DEFAULT_MODELS, PAPER_MODELS
from ssm_core.storage.config import Calibration, read_config, write_config
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.finetuning import DataSource, read_finetuning_result
from ssm_core.storage.record import LabelledLogits, load_record, save_record
from ssm_core.training import background
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.recipes import RECIPES
from tests.training.test_finetune import make_inverted_label_pairs

pytestmark = pytest.mark.slow
RELEASED_MODEL = Path(__file__).parents[1] / "compatibility/fixtures/0.3.0/home/models/helpdesk"


def write_run(home, name, error_count, *, data="tickets", test="holdout"):
    """Write a model that is wrong on the first `error_count` of 200 test pairs."""
    age = len([*home.glob("models/*")])
    directory = shutil.copytree(RELEASED_MODEL, home / "models" / name)
    config, result = read_config(directory), read_finetuning_result(directory)
    digests = {"dev": data, "test": test}
    write_config(directory, replace(config, calibration=Calibration(), digests=digests))
    parts = replace(result.parts, source=DataSource(data), test_source=DataSource(test))
    replace(result, parts=parts).write_to(directory)
    labels = np.arange(200) % 2 == 0
    logits = np.where(labels == (np.arange(200) >= error_count), 2.0, -2.0)
    save_record(directory, load_record(directory) | {"test": LabelledLogits(logits, labels)})
    os.utime(directory, (1_000 + age, 1_000 + age))


def get_traces(app):
    return [json.loads(chart.proto.spec)["data"] for chart in app.get("plotly_chart")]


def test_runs_on_one_test_set_are_compared_and_dev_sets_never_share_an_axis(
    open_page, read_summary_table, home
):
    write_run(home, "first", 40)
    write_run(home, "tuned", 37)
    write_run(home, "larger", 10, data="more-tickets")
    app = open_page("training")
    runs, paired = app.dataframe[0].value.set_index("run"), read_summary_table(app).set_index("Run")
    assert app.selectbox(key="training_data").value == "holdout"
    assert runs["accuracy"].to_dict() == {"larger": 95, "tuned": 81.5, "first": 80}
    names = [[trace["name"] for trace in traces] for traces in get_traces(app)]
    assert names == [["larger"]] * 2 + [["tuned", "first"]] * 2
    assert paired.loc["larger", ["Fixed", "Broken", "Difference"]].tolist() == [30, 0, 15]
    assert paired["Conclusion"].tolist() == [
        "Better than the baseline",
        "Too few pairs to tell: about 530 would",  # 2.8 ** 2 * 0.015 / 0.015 ** 2
    ]


def test_runs_on_different_test_sets_are_not_compared(open_page, read_summary_table, home):
    write_run(home, "first", 40)
    write_run(home, "second", 10, test="other")
    paired = read_summary_table(open_page("training", data="tickets"))
    assert paired["Conclusion"].tolist() == ["Not comparable: another test set"]
    assert paired["p-value"].tolist() == ["–"]


def test_six_runs_have_six_colours_and_a_new_run_is_selected(open_page, home):
    for number in range(5):
        write_run(home, f"run-{number}", number)
    app = open_page("training")
    write_run(home, "newest", 0)
    assert app.run().multiselect(key="training_runs").value[0] == "newest"
    assert len({trace["line"]["color"] for trace in get_traces(app)[0]}) == 6


def test_another_data_set_resets_the_selection(open_page):
    app = open_page("training", runs="mgfsn")
    app.selectbox(key="training_data").set_value("Quora").run()
    assert set(app.multiselect(key="training_runs").value) == set(DEFAULT_MODELS["en"])
    assert set(app.dataframe[0].value["data"]) == {"Quora"}


def test_the_table_opens_on_the_featured_models_with_seeds_in_their_row(open_page):
    app = open_page("training")
    table = app.dataframe[0].value
    assert table.index.tolist() == [*DEFAULT_MODELS["zh"], *PAPER_MODELS["zh"]]
    assert table.loc["dff-o-char", "seeds"].endswith("n=3")
    assert not app.get("download_button")
    names = app.toggle(key="all_models").set_value(True).run().dataframe[0].value.index
    assert "dff-m-word" in names
    assert not names.str.contains("seed").any()


def test_a_card_is_translated_with_its_stored_notes(open_page, home):
    write_run(home, "first", 40)
    for run, text in ("first", "基础模型"), ("dff-o-char", "句子不做截断"):
        card = open_page("training", tab="Model cards", run=run, lang="zh").markdown[-1].value
        assert text in card
        assert not re.search(r"(\b[a-z]{2,} ){3}", card)


def test_every_note_of_a_recipe_has_a_translation():
    notes = {note for recipe in RECIPES.values() for note in recipe.list_notes()}
    assert [note for note in notes if type(restore_message(note, "model_notes")) is str] == []


def test_a_released_model_is_listed(open_page, home):
    shutil.copytree(RELEASED_MODEL, home / "models" / "helpdesk")
    (row,) = open_page("training").dataframe[0].value.itertuples()
    assert (row.run, row.data) == ("helpdesk", "Your data")


def test_the_values_of_the_loss_explorer_start_a_run(open_page, click_button, monkeypatch):
    monkeypatch.setattr(background, "start_run", start_run := Mock())
    save_dataset("tickets", make_inverted_label_pairs())
    save_dataset("holdout", make_inverted_label_pairs(40))
    explorer = open_page("training", tab="Loss explorer", loss="ic", m="0.85", k="0.5")
    (link,) = explorer.get("page_link")
    assert link.proto.query_string == "task=Fine-tune&loss=ic&m=0.85"

    app = open_page("your_data", task="Fine-tune", loss="ic", m="0.85", source="tickets")
    app.radio(key="your_data_method").set_value("scratch").run()
    app.selectbox(key="your_data_test").set_value("holdout").run()
    app.number_input(key="your_data_epochs").set_value(3).run()
    click_button(app, "Start training")
    (pairs, recipe, _, _, overrides), options = start_run.call_args
    assert (pairs.source.name, options["test"].source.name) == ("tickets", "holdout")
    assert (recipe, options["from_scratch"]) == ("dff-o-char", True)
    assert overrides == Hyperparameters(epochs=3, loss="ic", loss_parameters={"m": 0.85})
