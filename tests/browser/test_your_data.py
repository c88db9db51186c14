import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from ssm_core.data.reader import read_table
from tests.browser.actions import click_control, select_option, upload_file

pytestmark = pytest.mark.slow

# The labels are inverted, so every model has errors and fine-tuning improves it.
ROWS = [f"查{n}号订单,{n}号订单查一下,否" if n % 2 else f"退{n}元,猫{n}只,是" for n in range(150)]
GBK = "\r\n".join(["问题一,问题二,是否相似", *ROWS]).encode("gbk")


def test_from_a_gbk_file_to_scoring_with_a_new_model(page, writable_url):
    page.goto(f"{writable_url}/your_data")
    upload_file(page, "工单.csv", GBK)
    expect(page.get_by_text("of 150 pairs match")).to_be_visible()
    expect(page.get_by_text("On 150 labelled pairs, with 95% intervals")).to_be_visible()
    click_control(page, "Download scores")
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Excel").click()
    scored = read_table(download.value.path())
    assert list(scored) == ["问题一", "问题二", "是否相似", "score", "match", "note"]
    assert scored["问题一"][1] == "查1号订单"
    page.keyboard.press("Escape")

    click_control(page, "Save data set")
    click_control(page, "Explore its errors", "link")
    expect(page.locator("h1")).to_have_text("Errors")
    expect(page.get_by_role("combobox", name="Data set")).to_have_value("工单")
    expect(page.get_by_text("号订单").or_(page.get_by_text("猫")).first).to_be_visible()

    page.goto(f"{writable_url}/your_data?task=Fine-tune")
    select_option(page, "Learn from", "工单")
    expect(page.get_by_text("No test sentence is seen in training")).to_be_visible()
    click_control(page, "Start fine-tuning")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page.get_by_text("tuning helped")).to_be_visible(timeout=180_000)

    click_control(page, "Score a file", "tab")
    upload_file(page, "new.txt", "退999元\t猫999只\n退888元\t猫888只".encode())
    expect(page.get_by_text("of 2 pairs match")).to_be_visible()
    select_option(page, "Model", "my-model")
    expect(page.get_by_text("2 of 2 pairs match. For my-\u2060model")).to_be_visible()

    click_control(page, "Data sets", "tab")
    click_control(page, "Rename")
    page.get_by_label("New name").fill("march")
    click_control(page, "Rename it")
    expect(page.get_by_role("combobox", name="Data set")).to_have_value("march")
    click_control(page, "Delete")
    click_control(page, "Delete it")
    expect(page.get_by_text("You have no data sets yet")).to_be_visible()


def test_the_user_selects_ambiguous_columns_and_sheets(page, writable_url):
    page.goto(f"{writable_url}/your_data")
    page.get_by_text("Or paste cells").click()
    page.get_by_role("textbox", name="Cells").fill("怎么改密码\t如何改密码\t红烧肉的做法\n" * 3)
    click_control(page, "Use these cells")
    expect(page.get_by_text("More than two columns hold text")).to_be_visible()
    select_option(page, "First sentence", "column1")
    select_option(page, "Second sentence", "column3")
    expect(page.get_by_text("0 of 3 pairs match")).to_be_visible()
    click_control(page, "Data sets", "tab")
    click_control(page, "Score a file", "tab")
    expect(page.get_by_text("0 of 3 pairs match")).to_be_visible()

    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        for sheet, rows in ("一月", 2), ("二月", 5):
            pairs = pd.DataFrame({"q1": ["查余额"] * rows, "q2": "查余额"})
            pairs.to_excel(writer, sheet_name=sheet, index=False)
    click_control(page, "Use another file")
    upload_file(page, "months.xlsx", workbook.getvalue())
    select_option(page, "Sheet", "二月")
    expect(page.get_by_text("5 of 5 pairs match")).to_be_visible()
