"""A new kind of model is one file (`tests/fakes.py`) and one entry in `SCORER_KINDS`."""

import json

import pandas as pd
import pytest

from ssm_core import InputError, Matcher
from ssm_core.analysis.duplicates import find_duplicates
from ssm_core.storage.datasets import save_dataset
from ssm_core.training.finetune import get_new_model_directory

TITLE = "Fake scorer"
PAIRS = pd.DataFrame(
    [
        ("怎么改密码", "密码怎么改", 1),
        ("怎么改密码", "发票在哪开", 0),
        ("我想退货", "我想退货吧", 1),
        ("北京到上海", "上海到北京", 0),  # the fake's only error: it ignores order
    ],
    columns=["sentence1", "sentence2", "label"],
)


@pytest.fixture
def dataset():
    save_dataset("mine", PAIRS)
    return "mine"


def serialise_page(app):
    return "".join(str(getattr(node, "proto", "")) for node in app.main)


def test_ssm_evaluate_and_ssm_models_find_it(fake_model, dataset, ssm):
    metrics = json.loads(ssm("evaluate", dataset, "--model", fake_model, "--json")[1])
    assert (metrics["n"], metrics["accuracy"]) == (4, 0.75)
    rows = {row["name"]: row for row in json.loads(ssm("models", "--json")[1])}
    assert (rows[fake_model]["language"], rows[fake_model]["test_accuracy"]) == ("zh,en", None)


@pytest.mark.slow
def test_score_page_shows_its_score_and_hides_what_it_lacks(fake_model, open_page):
    app = open_page("score", {"compare": [fake_model]}, a="北京到上海", b="上海到北京")
    assert TITLE in serialise_page(app)
    assert "99.3%" in serialise_page(app)  # sigmoid(5)
    assert not app.warning
    assert not app.get("plotly_chart")
    assert not {"What the model saw", "Self-attention"} & {tab.label for tab in app.tabs}


@pytest.mark.slow
def test_errors_page_lists_its_error(fake_model, dataset, open_page):
    app = open_page("errors", data=dataset, model=fake_model, row="4")
    assert app.selectbox(key="errors_model").value == fake_model
    assert "75.0% of 4 pairs" in serialise_page(app)
    assert not app.warning


@pytest.mark.slow
def test_results_page_computes_its_metrics(fake_model, dataset, open_page):
    app = open_page("results", data=dataset)
    table = app.multiselect[0].set_value([fake_model]).run().dataframe[0].value
    assert table[["Model", "Accuracy"]].to_numpy().tolist()[0] == [TITLE, 75.0]


@pytest.mark.slow
def test_report_covers_it(fake_model, dataset, ssm, tmp_path):
    path = tmp_path / "report.html"
    assert ssm("report", "--data", dataset, "--model", fake_model, "--out", path)[0] == 0
    assert f"{TITLE} is right on 75 of 100 pairs" in path.read_text("utf-8")


def test_it_has_token_importance_but_no_attention(fake_model):
    explanation = Matcher.load(fake_model).explain("退货吗", "退货")
    assert explanation.tokens == (["退", "货", "吗"], ["退", "货"])
    assert explanation.importance[0] == pytest.approx([10 / 3, 10 / 3, -10 / 3])
    with pytest.raises(InputError, match="fake has no attention"):
        _ = explanation.attention


@pytest.mark.slow
def test_it_finds_duplicates_with_the_default_sentence_vectors(fake_model):
    duplicates = find_duplicates(["怎么改密码", "发票在哪开", "密码怎么改"], fake_model)
    assert duplicates.rows["group"].tolist() == [1, 2, 1]
    assert duplicates.thresholds == {"zh": 0.8, "en": 0.8}


@pytest.mark.slow
def test_its_name_is_reserved(fake_model):
    with pytest.raises(InputError, match="belongs to the package"):
        get_new_model_directory(fake_model.upper())
