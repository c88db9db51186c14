import re
from functools import partial

import pandas as pd
import pytest

from ssm_core.analysis.variations import variations
from ssm_core.evaluation.reliability import DisagreementRecord
from ssm_core.matcher.registry import get_model_title, save_operating_point
from ssm_core.storage.datasets import add_pair, load_dataset
from ssm_core.storage.operating_points import OperatingPoint
from ssm_ui.components.widgets import escape_markdown
from ssm_ui.score.history import HistoryEntry, extend_history


@pytest.fixture
def open_score(open_page, fake_model):
    """Return a function that opens Score with the fake model and query parameters."""
    return partial(open_page, "score", compare=get_model_title(fake_model))


def get_html(app):
    return "".join(element.proto.body for element in app.get("html"))


def test_a_rejected_pair_shows_its_reason_instead_of_a_score(open_score):
    assert "Probability of a match" in get_html(open_score(a="怎么付款", b="如何付款"))
    app = open_score(a="怎么付款", b="How do I pay?")
    assert len(app.warning) == 1
    assert "one language" in app.warning[0].value
    assert "Probability of a match" not in get_html(app)


def test_a_model_of_another_language_is_named(open_score, fake_model):
    app = open_score(compare=[get_model_title("align-en"), get_model_title(fake_model)])
    [warning] = app.warning
    assert warning.value == escape_markdown("Left out, as not trained on Chinese: Align-en.")


@pytest.mark.slow
def test_only_a_robust_model_is_marked_as_beyond_the_papers(home, open_score):
    for name, expected in ("mgfsn-robust", True), ("mgfsn", False):
        app = open_score(compare=get_model_title(name))
        assert ("trained beyond the paper" in get_html(app)) == expected
        assert ("soft labels from Align" in get_html(app)) == expected


def test_the_picker_lists_the_featured_models_and_a_linked_one(open_page, fake_model):
    app = open_page("score", compare="edit-distance")
    options = app.multiselect(key="compare").options
    assert {get_model_title(fake_model), "Align-zh", "Edit distance"} <= {*options}
    assert "DFF-m char" not in options
    assert "DFF-m char" in app.toggle(key="all_models").set_value(True).run().multiselect[0].options


@pytest.mark.parametrize(
    ("view", "expected"), [("Try variations", "试试变体"), ("History", "历史记录")]
)
def test_an_english_tab_name_in_the_url_opens_the_chinese_tab(
    open_page, fake_model, view, expected
):
    app = open_page("score", compare=fake_model, view=view, lang="zh")
    (tab,) = (each for each in app.tabs if each.children)
    assert tab.label == expected
    assert "Where can I get yen" not in get_html(app)


@pytest.mark.slow
def test_the_history_agrees_with_an_unsure_card(open_score, fake_model):
    save_operating_point(fake_model, OperatingPoint(0.5, (0.01, 0.99)))
    html = get_html(open_score(view="History", a="退货", b="退货吗"))
    assert 'data-state="unsure"' in html
    assert re.search(r">\? [\d.]+%</b> threshold 50%", html)


def test_a_long_pair_is_explained_on_request(open_score, click_button):
    app = open_score(a="退货退款" * 16, b="退货")
    assert 'class="reason"' not in get_html(app)
    click_button(app, "Explain this long pair")
    assert 'class="reason"' in get_html(app)


def test_the_reason_names_the_difference_as_typed(open_score):
    html = get_html(open_score(a="哪些商品可以退貨", b="哪些商品<可以退貨"))
    assert "The only difference, the extra “&lt;” in the second sentence, does not break" in html
    assert "<span>退貨</span>" in html


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((80, 20), "“match” was right 80% of the time, which favours MGFSN and Align-zh."),
        ((20, 80), "“no match” was right 80% of the time, which favours DFF-o word."),
        ((52, 48), "neither side"),
    ],
)
def test_a_disagreement_names_the_more_accurate_side(open_score, monkeypatch, counts, expected):
    record = DisagreementRecord(["mgfsn", "align-zh"], ["dff-o-word"], *counts)
    monkeypatch.setattr("ssm_ui.components.predictions.find_disagreement_record", lambda _: record)
    assert expected in get_html(open_score())


@pytest.mark.slow
def test_similar_pairs_come_from_saved_data_sets_only(home, open_score):
    (home / "corpora" / "lcqmc").mkdir(parents=True)
    train = pd.DataFrame({"sentence1": ["猫粮怎么选"], "sentence2": ["猫粮如何挑"], "label": [1]})
    train.to_parquet(home / "corpora" / "lcqmc" / "train.parquet")
    assert "Save labelled pairs" in open_score(view="Similar saved pairs").info[0].value
    add_pair("pets", "鱼粮怎么选", "鱼粮如何挑", True)
    app = open_score(view="Similar saved pairs", a="怎么选狗粮", b="如何挑狗粮")
    assert "猫粮" not in get_html(app)
    assert "In pets" in get_html(app)
    assert "Labelled a match" in get_html(app)


@pytest.mark.slow
def test_a_variation_opens_in_the_inputs(open_score):
    app = open_score(view="Try variations", a="哪些书可以借", b="什么书能借")
    app.button(key="variation_negation").click().run()
    pair = app.text_input(key="a").value, app.text_input(key="b").value
    by_kind = {each.kind: each for each in variations("哪些书可以借", "什么书能借", "zh")}
    assert pair == (by_kind["negation"].first, by_kind["negation"].second)


def test_a_pair_is_saved_as_typed_with_its_label(open_score, click_button):
    app = open_score(a="發票怎麼開", b="如何 **退款**")
    for label in "Save as a match", "Save as no match":
        app.session_state["save"] = True
        app.run()
        app.session_state["save"] = True
        click_button(app, label)
    assert load_dataset("my-pairs").to_numpy().tolist() == [["發票怎麼開", "如何 **退款**", 0]]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("甲", "乙", 0), ("丙", "乙", 9), ("丙丁", "乙", 10)], ["丙丁乙", "甲乙"]),
        ([("甲", "乙", 0), ("丙", "乙", 9), ("丙丁", "乙", 20)], ["丙丁乙", "丙乙", "甲乙"]),
        ([("甲", "乙", 0), ("丙", "丁", 1), ("甲", "乙", 2)], ["甲乙", "丙丁"]),
    ],
    ids=["typing", "timeout", "repeated pair"],
)
def test_the_history_keeps_finished_pairs_once(steps, expected):
    history = []
    for first, second, timestamp in steps:
        history = extend_history(history, HistoryEntry((first, second), [], timestamp))
    assert ["".join(entry.pair) for entry in history] == expected
