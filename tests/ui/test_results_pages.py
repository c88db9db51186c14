import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from ssm_core.evaluation.published import QUORA_TRAIN_ROWS
from ssm_core.files import write_json
from ssm_core.matcher.registry import resolve_model
from ssm_core.storage.catalogue import find_checkpoint
from ssm_core.storage.config import read_config
from ssm_core.storage.datasets import save_dataset
from ssm_core.storage.history import History, LossPoint
from ssm_core.storage.record import load_record

pytestmark = pytest.mark.slow


@pytest.fixture
def open_tab(open_page):
    def run_page(page, tab="", **query_parameters):
        app = open_page(page, tab=tab, **query_parameters)
        assert not app.warning
        return app

    return run_page


def find_widget(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_the_table_has_the_recorded_figure_beside_the_published_one(open_tab):
    table = open_tab("results").dataframe[0].value.set_index("Model")
    recorded = read_config(find_checkpoint("mgfsn")).accuracy["test"]
    assert table.loc["MGFSN", "Accuracy"] == pytest.approx(100 * recorded, abs=0.005)
    assert table.loc["MGFSN", "Published"] == 84.41


def test_the_difference_follows_the_two_figures_that_it_subtracts(open_tab):
    table = open_tab("results", all_models="true").dataframe[0].value.dropna(subset="Published")
    index = table.columns.get_loc("Difference")
    ours, published, difference = table.iloc[:, index - 2 : index + 1].to_numpy().T
    assert "TF-IDF cosine" in table["Model"].tolist()
    assert ours - published == pytest.approx(difference)


def test_the_table_opens_on_the_featured_models_without_exports(open_tab):
    app = open_tab("results")
    assert "DFF-m word" not in app.dataframe[0].value["Model"].tolist()
    assert not app.get("download_button")
    models = app.toggle(key="all_models").set_value(True).run().dataframe[0].value["Model"]
    assert "DFF-m word" in models.tolist()
    assert not models.str.contains("seed").any()
    assert app.get("download_button")


def test_a_link_opens_a_model_that_is_not_featured(open_tab):
    app = open_tab("results", "Compare two", second="edit-distance", lang="zh")
    assert [each.value for each in app.selectbox[1:]] == ["align-zh", "edit-distance"]
    assert "的准确率比编辑距离高" in app.info[0].value


def compute_accuracy_at_half(name, split):
    logits, labels = load_record(find_checkpoint(name))[split]
    return np.where(labels, logits >= 0, logits < 0).mean()  # a NaN logit counts as wrong


def test_published_rows_stand_beside_ours_at_half(open_tab):
    table = open_tab("results", "Published").dataframe[0].value.set_index("Model")
    assert table.loc["BERT-base", ["Test", "Source"]].tolist() == [86.9, "ymcui/Chinese-BERT-wwm"]
    assert table.loc["Align-zh", "Source"] == "Measured by us at 0.5"
    for split in "test", "dev":
        expected = pytest.approx(100 * compute_accuracy_at_half("align-zh", split), abs=0.006)
        assert table.loc["Align-zh", split.capitalize()] == expected


def test_the_chart_with_published_figures_plots_ours_at_half(open_tab):
    (chart,) = open_tab("results", "Published").get("plotly_chart")
    measured, _ = json.loads(chart.proto.spec)["data"]
    assert "at 0.5" in measured["name"]
    plotted = measured["x"][measured["y"].index("Align-zh")]
    assert plotted == pytest.approx(compute_accuracy_at_half("align-zh", "test"))


def test_the_toggle_shows_the_training_loss(open_tab):
    app = open_tab("training", "Curves")
    find_widget(app.toggle, "Each run's own loss").set_value(True).run()
    assert "**Training loss**" in [text.value for text in app.markdown]


@pytest.mark.parametrize(
    ("page", "tab", "expected_titles"),
    [
        ("results", "Compare two", ["True positive rate", "Precision", "Share that really match"]),
        ("training", "Curves", ["Dev accuracy", "Dev log loss"]),
        ("training", "Loss explorer", ["Loss", "Gradient at the logit"]),
    ],
)
def test_each_chart_of_a_tab_has_several_curves(open_tab, page, tab, expected_titles):
    figures = [json.loads(chart.proto.spec) for chart in open_tab(page, tab).get("plotly_chart")]
    assert [figure["layout"]["yaxis"]["title"]["text"] for figure in figures] == expected_titles
    for figure in figures:
        assert len([trace for trace in figure["data"] if trace["y"]]) >= 2


def test_the_kind_table_has_display_titles(open_tab):
    table = open_tab("results", "By kind").dataframe[0].value
    assert "Negation" in table["Kind"].tolist()
    assert "MGFSN" in table


def test_quora_results_state_the_smaller_training_set(open_tab):
    share = read_config(find_checkpoint("dff-o-en")).training.rows["corpus"] / QUORA_TRAIN_ROWS
    assert any(
        f"{share:.0%}" in each.value for each in open_tab("results", data="quora:test").caption
    )


def test_a_higher_false_match_cost_raises_the_precision(open_tab):
    app = open_tab("results", "Threshold", goal="cost", review="false")

    def get_precision():
        return float(find_widget(app.metric, "Precision").value.rstrip("%"))

    before = get_precision()
    find_widget(app.number_input, "Cost of a false positive").set_value(10.0).run()
    assert get_precision() > before


def test_a_saved_data_set_has_results(open_tab):
    pairs = {"sentence1": ["怎么退款", "怎么退款", "好"], "sentence2": ["怎么退款", "？", "行"]}
    save_dataset("mine", pd.DataFrame(pairs | {"label": pd.array([1, 0, None], "Int8")}))
    row = open_tab("results", data="mine").dataframe[0].value.iloc[0]
    assert (row["Accuracy"], row["Refused"]) == (50, 1)


def test_a_threshold_is_saved_and_reset_but_moves_no_recorded_figure(open_tab, click_button):
    recorded = open_tab("results").dataframe[0].value
    app = open_tab("results", "Threshold", model="mgfsn", precision="90")
    click_button(app, "Save with the model")
    point = resolve_model("mgfsn")["zh"].operating_point
    assert (point.target.value, point.target.dataset) == (0.9, "lcqmc:dev")
    assert find_widget(app.button, "Save with the model").disabled
    assert open_tab("results").dataframe[0].value.equals(recorded)
    click_button(app, "Reset")
    assert resolve_model("mgfsn")["zh"].operating_point is None


def test_a_read_only_app_saves_no_threshold(open_tab, monkeypatch):
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    app = open_tab("results", "Threshold")
    assert find_widget(app.metric, "Automated")
    assert not app.button


def test_a_run_in_progress_is_drawn(open_tab, home):
    history = History(4, losses=[LossPoint(0.1, 3, 0.7)])
    write_json(home / "runs" / "mgfsn-abc" / "history.json", asdict(history))
    assert "mgfsn-abc (in progress)" in open_tab("training").multiselect[0].value


def test_a_model_card_names_its_device_and_terms(open_tab):
    text = "".join(each.value for each in open_tab("training", "Model cards").markdown)
    assert "| Device |" in text
    assert "Terms of the data" in text


def test_threshold_on_a_saved_data_set_is_cross_validated(open_page, fake_model):
    rows = [(f"查{n}号订单", f"{n * n}号订单查一下"[n % 4 :], n % 3 % 2) for n in range(30)]
    save_dataset("orders", pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]))
    parameters = {"data": "orders", "models": fake_model}
    app = open_page("results", tab="Threshold", goal="cost", review="false", **parameters)
    table = open_page("results", cross_validate="true", **parameters).dataframe[0].value
    assert app.metric[0].value == f"{table['Accuracy'][0]:.1f}%"
    assert find_widget(app.number_input, "Match rate, %").value == 33.3
    assert any("Cross-validated on 30 pairs in 5 folds" in each.value for each in app.caption)
