import pandas as pd
import pytest

from ssm_core.data.score_columns import ScoreColumn, get_score_columns, name_score_columns
from ssm_core.storage.datasets import load_dataset, save_dataset

pytestmark = pytest.mark.slow

COLUMN = "column:distance"


@pytest.fixture(autouse=True)
def dataset():
    """Save 20 pairs whose distance is wrong for the first 2 of the 12 matches."""
    distances = [900, 800, *range(10), *range(500, 508)]
    rows = [(f"查{n}号订单", f"{n}号订单呢", int(n < 12), str(d)) for n, d in enumerate(distances)]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "distance"])
    save_dataset("orders", name_score_columns(pairs, ["distance:100"]))


def test_errors_filters_a_column_in_its_own_units(open_page, fake_model):
    parameters = {"model": COLUMN, "versus": fake_model, "tab": "overlap", "row": "1"}
    app = open_page("errors", {"errors_more": True}, data="orders", score="850_900", **parameters)
    assert not app.warning
    assert "**1 pair**" in [each.value for each in app.markdown]
    assert (app.slider("errors_score").min, app.slider("errors_score").max) == (0, 900)


def test_results_compares_a_column_and_moves_its_threshold(open_page, fake_model):
    parameters = {"data": "orders", "models": fake_model}
    app = open_page("results", tab="Compare two", **parameters)
    assert any("breaks 8" in each.value for each in app.info)
    app = open_page("results", tab="Threshold", model=COLUMN, goal="manual", **parameters)
    assert [each.value for each in app.metric] == ["90.0%", "100.0%", "83.3%"]
    app.number_input(f"results_threshold_{COLUMN}").set_value(850).run()
    assert app.metric[2].value == "91.7%"


def test_a_change_on_the_data_sets_tab_is_saved(open_page):
    app = open_page("your_data", task="Data sets")
    app.number_input[0].set_value(50).run()
    assert get_score_columns(load_dataset("orders")) == {"distance": ScoreColumn("distance", 50)}
