import pandas as pd
import pytest

from ssm_core.storage.datasets import save_dataset

pytestmark = pytest.mark.slow
# Identical sentences score 1 with any model, so the slice `odd` has all the errors.
PAIRS = pd.DataFrame(
    [
        (f"查{n}号订单", f"查{n}号订单", int(n > 15), "plain" if n > 15 else "odd")
        for n in range(60)
    ],
    columns=["sentence1", "sentence2", "label", "team"],
)


def get_preview_html(app):
    assert not app.exception
    return app.get("iframe")[0].proto.srcdoc.split("</main>")[0]


def test_the_preview_follows_the_settings(open_page):
    save_dataset("mine", PAIRS)
    app = open_page("report", data="mine")
    assert "team is odd" in get_preview_html(app)
    app.number_input(key="report_threshold").set_value(0.9)
    app.checkbox(key="report_own_section_slices").uncheck().run()
    assert "A score of 0.9 or more" in get_preview_html(app)
    assert "team is odd" not in get_preview_html(app)


def test_the_decision_follows_the_interface_language_and_the_volume(open_page, fake_model):
    save_dataset("mine", PAIRS)
    parameters = {"models": fake_model, "current": "word-overlap", "volume": "5000", "lang": "zh"}
    app = open_page("report", data="mine", **parameters)
    assert "词重合度（现有）" in get_preview_html(app)
    assert "每月5,000个句对" in get_preview_html(app)
    app = open_page("report", data="mine", language="en", **parameters)
    assert "Should we switch?" in get_preview_html(app)


def test_unlabelled_data_says_what_to_do(open_page):
    save_dataset("bare", PAIRS.drop(columns="label"))
    assert "no labels" in open_page("report", data="bare").warning[0].value


def test_a_pasted_faq_is_judged_on_request(open_page):
    app = open_page("report", data="faq:")
    app.text_area(key="judge_cells").set_value(
        "标准问\t相似问\n怎么退货\t如何退货\n怎么改密码\t如何修改密码"
    )
    next(button for button in app.button if button.label == "Use these cells").click().run()
    app.button(key="report_faq_start").click().run()
    assert "answerable queries" in get_preview_html(app)
