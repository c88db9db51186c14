import json

import pandas as pd
import pytest

from ssm_core.storage.datasets import list_datasets, load_dataset, save_dataset

pytestmark = pytest.mark.slow


def read_card(app):
    (card,) = app.get("bidi_component")
    return json.loads(card.proto.json)


@pytest.mark.parametrize(
    ("tab", "cells", "buttons"),
    [
        ("Upload pairs", "q1\tq2\tlabel\n怎么退货\t如何退货\t", []),
        ("Pair up questions", "question\n怎么退货\n如何退货", ["Propose pairs"]),
    ],
)
def test_saving_an_upload_opens_its_queue(open_page, click_button, tab, cells, buttons):
    save_dataset("other", pd.DataFrame({"sentence1": ["查"], "sentence2": ["退"]}))
    app = open_page("label", tab=tab)
    app.text_area[0].set_value(cells)
    for label in "Use these cells", *buttons, "Save data set":
        click_button(app, label)
    assert list_datasets() == ["other", "pasted"]
    assert load_dataset("pasted").to_numpy().tolist() == [["怎么退货", "如何退货"]]
    assert [pair["text"] for pair in read_card(app)["upcoming"]] == ["怎么退货 · 如何退货"]


def test_the_doubtful_queue_starts_with_a_flipped_label_and_hides_it(open_page, fake_model):
    rows = [(f"查{n}号订单", f"{n}号订单查一下", 1) for n in range(20)]
    rows += [(f"退{n}元", f"猫{n}只", int(n == 7)) for n in range(20)]
    save_dataset("gold", pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]))
    pair = read_card(open_page("label"))["upcoming"][0]
    assert (pair["text"], "label" in pair["html"]) == ("退7元 · 猫7只", False)
    html = read_card(open_page("label", hints="true", model=fake_model))["upcoming"][0]["html"]
    assert "Current label: match" in html
    assert "threshold 50%" in html


def test_read_only_mode_offers_no_input(open_page, monkeypatch, home):
    monkeypatch.setenv("SSM_READ_ONLY", "1")
    app = open_page("label")
    assert "read-only" in app.caption[-1].value
    assert (len(app.button), len(app.text_area), home.exists()) == (0, 0, False)
