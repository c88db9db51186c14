import pytest
from streamlit.testing.v1 import AppTest

from ssm_core.storage.datasets import load_dataset

pytestmark = pytest.mark.slow

FAQ = """标准问\t相似问\t答案
怎么修改登录密码\t怎么修改登录密码呢\t**去设置**
如何申请退款\t请问如何申请退款\t去订单
"""


@pytest.fixture
def open_tab(click_button):
    """Return a function that runs the tab in `module` of Your data and submits `cells` there."""

    def run_tab(module, cells):
        script = f"from ssm_ui.your_data.{module} import show_{module}\nshow_{module}()"
        app = AppTest.from_string(script, default_timeout=120).run()
        app.text_area[0].set_value(cells)
        click_button(app, "Use these cells")
        return app

    return run_tab


def test_duplicates_prompt_for_an_ambiguous_column_and_hide_a_stale_result(open_tab, click_button):
    app = open_tab("duplicates", "怎么修改登录密码\t张三问的\n如何修改登录密码\t李四问的")
    assert "Choose the column" in app.info[0].value
    next(box for box in app.selectbox if box.label == "Questions").select("column1").run()
    click_button(app, "Find duplicates")
    assert [metric.value for metric in app.metric] == ["2", "1", "1", "0"]
    app.number_input(key="duplicates_threshold").set_value(1.0).run()
    assert not app.metric
    click_button(app, "Find duplicates")
    assert "No duplicates" in app.info[0].value


def test_search_shows_a_literal_answer_no_match_or_a_rejection(open_tab):
    app = open_tab("search", FAQ)
    app.text_input(key="search_query").set_value("怎么修改登录密码").run()
    assert "Answer: **去设置**" in [text.value for text in app.text]
    app.text_input(key="search_query").set_value("红烧肉的做法").run()
    assert app.info[0].value.startswith("No match")
    app.text_input(key="search_query").set_value("？").run()
    assert "nothing to compare" in app.warning[0].value


def test_faq_evaluation_saves_its_pairs_once(open_tab, click_button):
    app = open_tab("faq_evaluation", FAQ)
    click_button(app, "Judge the FAQ")
    assert (app.metric[0].label, app.metric[0].value) == ("Top-1", "100.0%")
    click_button(app, "Save data set")
    assert load_dataset("faq-pairs")["label"].tolist() == [1, 1, 0, 0]
    click_button(app, "Save data set")
    assert "already a data set" in app.warning[0].value
