"""From a file with a production system's scores to a saved threshold and a report."""

import json

import pytest
from playwright.sync_api import expect

from ssm_core.matcher.notes import format_threshold
from tests.browser.actions import click_control, select_option, upload_file
from tests.browser.test_page_state import download_file, switch_page
from tests.tiny_transformers import read_labelled_pairs, save_tiny_model
from tools.local_server import serve_app

pytestmark = pytest.mark.slow

REPORTED_SYSTEMS = "prod (column)", "tiny", "TF-IDF cosine", "Word overlap"
SYSTEMS = *REPORTED_SYSTEMS, "MGFSN", "DFF"


def test_a_column_and_an_added_model_reach_the_report(page, ssm, home, tmp_path):
    pairs = read_labelled_pairs()
    scores = [f"{30 * label + index % 50},5%" for index, label in enumerate(pairs["label"])]
    data = pairs.assign(prod=["timeout", *scores[1:]]).to_csv(index=False, sep=";").encode()
    with serve_app(home, tmp_path / "log") as url:
        page.goto(f"{url}/your_data")
        upload_file(page, "tickets.csv", data)
        select_option(page, "Columns with another system's scores", "prod")
        page.keyboard.press("Escape")
        expect(page.get_by_text("The threshold is cross")).to_be_visible()
        click_control(page, "Save data set")
        expect(page.get_by_text("Saved as the data set tickets")).to_be_visible()

        click_control(page, "Models", "tab")
        page.get_by_text("Another id, or a directory").click()
        page.get_by_label("Id or directory").fill(str(save_tiny_model(tmp_path / "tiny")))
        page.get_by_role("textbox", name="Name", exact=True).first.fill("tiny")
        select_option(page, "Calibrate on", "tickets")
        click_control(page, "Add model")
        expect(page.get_by_text("Calibrated on")).to_be_visible(timeout=180_000)

        click_control(page, "Data sets", "tab")
        click_control(page, "Compare models on it", "link")
        expect(page.locator(".ytick")).to_have_count(len(SYSTEMS) + 1)  # and Align
        for title in SYSTEMS:
            expect(page.locator(".ytick", has_text=title)).to_be_attached()
        click_control(page, "Threshold", "tab")
        select_option(page, "Model", "tiny")
        page.get_by_text("Costs", exact=True).click()
        page.get_by_role("spinbutton", name="Cost of a false positive").fill("3")
        page.keyboard.press("Enter")
        click_control(page, "Save with the model")
        expect(page.get_by_role("button", name="Reset")).to_be_visible()

        switch_page(page, "Errors")
        select_option(page, "Data set", "tickets")
        select_option(page, "Model", "prod (column)")
        for title in "tiny", "DFF-o char", "MGFSN":
            select_option(page, "Compare with", title)
            expect(page.get_by_role("columnheader", name=title)).to_be_visible()
            expect(page.get_by_role("button", name="Fixed:")).to_be_visible()
        expect(page.get_by_role("columnheader", name="prod (column)")).to_be_visible()

        switch_page(page, "Report")
        select_option(page, "Data set", "tickets")
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("tickets")
        html = download_file(page, "HTML").read_text("utf-8")
    assert "Traceback" not in (tmp_path / "log").read_text()

    arguments = "score", "怎么改密码", "如何修改密码", "--model", "tiny"
    record = json.loads(ssm(*arguments, "--json")[1])
    assert record["threshold"] != record["default_threshold"]
    saved_note = f"The threshold {format_threshold(record['threshold'])} is a saved choice"
    assert saved_note in ssm(*arguments)[1]
    notes = saved_note, "costs 3 false negatives", "Against the current system"
    for text in *REPORTED_SYSTEMS, *notes:
        assert text in html
