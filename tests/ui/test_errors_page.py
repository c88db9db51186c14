import io
import json
from functools import partial

import pandas as pd
import pytest

from ssm_core import read_pairs
from ssm_core.evaluation.datasets import read_dataset_notes
from ssm_core.matcher.matcher import Matcher
from ssm_core.storage import notes
from ssm_core.storage.datasets import add_pair, save_dataset

PAIR = "怎么退货", "怎么退货"


@pytest.fixture
def open_errors(open_page, fake_model):
    """Open the page on a data set with one false match and one rejected pair."""
    add_pair("mine", *PAIR, False)
    add_pair("mine", "", "空的", True)
    return partial(open_page, "errors", data="mine", model=fake_model)


def list_markdown(app):
    return [element.value for element in app.markdown]


@pytest.mark.slow
@pytest.mark.parametrize("tab", ["slices", "groups", "words", "overlap", "models", "labels"])
def test_every_tab_opens_on_a_tiny_dataset(open_errors, tab):
    app = open_errors(versus="edit-distance", tab=tab, row="2")
    assert "**2 pairs**" in list_markdown(app)
    assert "nothing to compare" in app.warning[-1].value


def test_matrix_cell_toggles_the_show_filter(open_errors):
    app = open_errors(row="1")
    app.button(key="errors_missed_match").click().run()
    assert "**1 pair**" in list_markdown(app)
    assert app.selectbox(key="errors_show").value == "missed_match"
    assert "row" not in app.query_params
    app.button(key="errors_missed_match").click().run()
    assert "**2 pairs**" in list_markdown(app)


def test_range_slider_sets_and_clears_its_parameter(open_errors):
    app = open_errors(session_state={"errors_more": True})
    app.slider(key="errors_score").set_value((0.9, 1.0)).run()
    assert "**1 pair**" in list_markdown(app)
    app.session_state["errors_more"] = True
    app.run().slider(key="errors_score").set_value((0.0, 1.0)).run()
    assert "score" not in app.query_params


def test_malformed_parameters_are_ignored(open_errors):
    malformed = {"score": "nan_1", "length": "x", "row": "²", "page": "9" * 5_000, "show": "fixed"}
    assert "**2 pairs**" in list_markdown(open_errors(**malformed, tab="?", unknown="?"))


def test_unknown_slice_is_reported_and_can_be_removed(open_errors):
    app = open_errors(slice="*absent*")
    assert "no slice" in app.warning[0].value
    button = app.button(key="errors_remove_slice")
    assert button.label.endswith(r"\*absent\*")
    assert not button.click().run().warning


@pytest.mark.slow
def test_missing_dataset_and_model_fall_back_to_defaults(open_page):
    app = open_page("errors", data="lcqmc:test", model="absent", q="x")
    assert len(app.warning) == 2
    assert app.selectbox(key="errors_data").value == "challenge:zh"
    assert app.selectbox(key="errors_model").value == "mgfsn"


def test_unlabelled_dataset_shows_a_warning(open_errors):
    save_dataset("raw", pd.DataFrame([PAIR], columns=["sentence1", "sentence2"]))
    assert "no labels" in open_errors(data="raw").warning[0].value


@pytest.mark.slow
def test_modified_dataset_is_reloaded(open_errors):
    app = open_errors(show="hard")
    assert "**1 pair**" in list_markdown(app)
    add_pair("mine", *PAIR, True)
    assert "**0 pairs**" in list_markdown(app.run())


@pytest.mark.slow
def test_edits_from_two_sessions_are_merged(open_errors):
    first, second = open_errors(row="1"), open_errors(row="1")
    key = notes.compute_pair_key(*PAIR)
    first.multiselect(key=f"tags_{key}").select("ambiguous").run()
    first.text_area(key=f"note_{key}").set_value("first").run()
    first.segmented_control(key=f"label_mine_{key}").set_value(True).run()
    second.text_area(key=f"note_{key}").set_value("second").run()
    expected = notes.Note(*PAIR, ("ambiguous",), "first\n\nsecond", True)
    assert read_dataset_notes("mine") == {key: expected}
    assert any("Accuracy: 50.0% of 2 pairs" in text for text in list_markdown(second))
    assert "**1 pair**" in list_markdown(open_errors(tag="ambiguous", show="all"))


def test_correction_changes_the_figures_without_rescoring(open_errors, click_button, monkeypatch):
    def get_accuracy():
        return next(text for text in list_markdown(app) if "Accuracy" in text).split()[1]

    for sentence in "怎么开票", "怎么发货":
        add_pair("mine", sentence, sentence, False)
    app = open_errors(row="3")
    monkeypatch.setattr(Matcher, "judge", None)
    monkeypatch.setattr("ssm_ui.errors.detail.show_explanation", lambda *arguments: None)
    key = f"label_mine_{notes.compute_pair_key('怎么开票', '怎么开票')}"
    app.segmented_control(key=key).set_value(True).run()
    assert get_accuracy() == "25.0%"
    assert "Corrections applied: 1" in [caption.value for caption in app.caption]
    app.toggle(key="original_labels").set_value(True).run()
    assert get_accuracy() == "0.0%"
    app.toggle(key="original_labels").set_value(False).run()
    click_button(app, "Next")  # the corrected pair is no longer among the errors
    assert app.query_params["row"] in ("4", ["4"])


def test_metrics_by_column_and_by_tag(open_errors):
    rows = [(*PAIR, 1, "web"), ("开票", "开票", 0, "app"), ("发货", "发货", 1, "app")]
    save_dataset("via", pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "via"]))
    notes.update_tags("开票", "开票", ["odd"])
    app = open_errors(data="via", versus="edit-distance", tab="groups", by="column.via")
    assert app.dataframe[0].value[["Group", "Pairs", "Accuracy"]].to_numpy().tolist() == [
        *[["app", 2, "50.0% (9–91)"]] * 2,
        *[["web", 1, "100.0% (21–100)"]] * 2,
    ]
    app = open_errors(data="via", tab="groups", by="tag", group="odd", show="all")
    assert app.dataframe[0].value[["Group", "Pairs"]].to_numpy().tolist() == [["odd", 1]]
    assert "**1 pair**" in list_markdown(app)


def test_rejected_note_remains_in_the_text_area(open_errors):
    app, text = open_errors(row="1"), "x" * (notes.MAX_NOTE_LENGTH + 1)
    key = f"note_{notes.compute_pair_key(*PAIR)}"
    app.text_area(key=key).set_value(text).run()
    assert "Not saved" in app.warning[0].value
    assert app.text_area(key=key).value == text


@pytest.mark.slow
def test_excel_export_of_a_long_cell_is_disabled_with_the_cause(open_errors):
    record = {"q1": PAIR[0], "q2": PAIR[1], "label": 0, "id": 7, "log": "x" * 40_000}
    save_dataset("long", read_pairs(io.BytesIO(json.dumps(record).encode())))
    app = open_errors(data="long", row="1", session_state={"errors_more": True})
    buttons = {button.proto.label: button.proto for button in app.get("download_button")}
    assert (buttons["CSV"].disabled, buttons["Excel"].disabled) == (False, True)
    assert "has 40,000 characters" in "".join(c.value for c in app.caption).replace("\\", "")


def test_pickers_list_the_featured_models_and_the_linked_one(open_errors):
    app = open_errors(versus="edit-distance")
    options = set(app.selectbox(key="errors_model").options)
    assert options >= {"Align-zh", "MGFSN", "Edit distance"}
    assert "DFF-m word" not in options
    app.toggle(key="all_models").set_value(True).run()
    assert "DFF-m word" in app.selectbox(key="errors_model").options


@pytest.mark.slow
def test_chinese_translates_the_challenge_columns_but_not_the_users(open_errors):
    filters = {"is.topic": "travel", "slice": "negation", "tab": "groups", "lang": "zh"}
    app = open_errors(data="challenge:zh", **filters)
    assert app.button(key="errors_remove_is.topic").label == "话题为出行"
    assert app.button(key="errors_remove_slice").label == "子集：只有一句含否定"
    assert "否定" in app.dataframe[0].value["分组"].tolist()
    rows = [(*PAIR, 1, "travel"), ("开票", "开票", 0, "")]
    save_dataset("own", pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "topic"]))
    app = open_errors(data="own", by="column.topic", **filters)
    assert app.button(key="errors_remove_is.topic").label == "topic为travel"
    assert app.dataframe[0].value["分组"].tolist() == ["travel", "空白"]
