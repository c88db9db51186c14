"""The Label page, and the loop from unlabelled pairs to a comparison of training runs."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from ssm_core.storage.catalogue import get_user_models_directory
from ssm_core.storage.datasets import delete_dataset, save_dataset
from ssm_core.storage.labels import list_decisions
from tests.browser.actions import click_control, upload_file
from tools.local_server import wait_until_idle

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"> **退货**'


def build_pairs(numbers):
    rows = [
        (f"查{n}号订单", f"{n}号订单查一下", 1) if n % 2 else (f"退{n}元", f"猫{n}只", 0)
        for n in numbers
    ]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])


def get_first_sentence(page):
    return page.locator(".pair .sentence").first.inner_text()


def label_by_keyboard(page, count):
    for _ in range(count):
        page.keyboard.press("m" if "订单" in get_first_sentence(page) else "n")
    expect(page.locator(".card .status")).to_have_text("Saved")


def read_accuracy(page):
    wait_until_idle(page)
    text = page.get_by_text(re.compile(r"Accuracy: .* of 30 pairs")).inner_text()
    return float(re.search(r"([\d.]+)%", text)[1])


def test_from_unlabelled_pairs_to_a_comparison_of_runs(page, writable_url):
    content = build_pairs(range(130)).drop(columns="label").to_csv(index=False).encode()
    page.goto(f"{writable_url}/label?tab=Upload pairs")
    upload_file(page, "traffic.csv", content)
    expect(page.get_by_role("button", name="Save data set")).to_be_visible()
    click_control(page, "Save data set")
    expect(page.get_by_role("tab", name="Queue")).to_have_attribute("aria-selected", "true")
    label_by_keyboard(page, 30)
    expect(page.locator(".counts")).to_have_text(re.compile("^30 labelled .* 100 left"))
    decisions = list_decisions("traffic")
    assert [each.label for each in decisions] == ["订单" in each.first for each in decisions]

    page.goto(f"{writable_url}/errors?data=traffic&model=edit-distance&show=all")
    before = read_accuracy(page)
    row = page.locator("tbody tr").first
    is_match = "订单" in row.inner_text()
    row.click()
    wait_until_idle(page)
    page.get_by_role("radio", name="No match" if is_match else "Match", exact=True).click()
    expect(page.get_by_text(f"Accuracy: {before}%")).to_have_count(0)
    assert abs(read_accuracy(page) - before) == pytest.approx(100 / 30, abs=0.1)

    save_dataset("holdout", build_pairs(range(200, 240)))
    page.goto(f"{writable_url}/label?data=traffic")
    label_by_keyboard(page, 100)
    expect(page.locator(".pair")).to_have_text("Every pair is labelled or skipped.")
    page.goto(f"{writable_url}/your_data?task=Fine-tune&source=traffic&test=holdout&epochs=1")
    page.get_by_role("button", name="Start fine-tuning").click()
    expect(page.get_by_text("is ready")).to_be_visible(timeout=180_000)
    models = get_user_models_directory()
    shutil.copytree(models / "my-model", models / "second-run")

    page.get_by_role("link", name="Compare runs").click()
    expect(page.get_by_role("heading", name="Paired test")).to_be_visible()
    expect(page.get_by_role("combobox", name="Data set")).to_have_value("holdout")
    runs = page.get_by_test_id("stDataFrame").first.locator("table")
    for name in "my-model", "second-run":
        expect(runs).to_contain_text(name)


def test_keys_undo_two_tabs_and_a_failed_save(page, writable_url):
    pairs = pd.DataFrame({"sentence1": [f"{n} {MARKUP}" for n in range(6)], "sentence2": "退货"})
    save_dataset("markup", pairs)
    other = page.context.new_page()
    other.set_viewport_size({"width": 390, "height": 800})
    for tab in other, page:
        tab.goto(f"{writable_url}/label?data=markup&queue=random")
        assert get_first_sentence(tab).endswith(MARKUP)
        wait_until_idle(tab)
    assert "threshold" not in page.locator(".pair").inner_text()

    first = get_first_sentence(page)
    for key in "m", "s", "u", "Backspace", "Control+m", "N":  # without waiting for the server
        page.keyboard.press(key)
    expect(page.locator(".card .status")).to_have_text("Saved")
    assert [(each.first, each.label) for each in list_decisions("markup")] == [(first, False)]

    page.get_by_role("combobox", name="Queue").press("m")  # typed text is no decision
    other.evaluate("dispatchEvent(new Event('focus'))")
    expect(other.locator(".counts")).to_have_text("1 labelled (0 matching) · 0 skipped · 5 left")
    button = other.get_by_role("button", name="✓ Match")
    expect(button).to_be_in_viewport()
    for _ in range(5):
        button.click()
    expect(other.locator(".card .status")).to_have_text("Saved")
    assert len({each.key for each in list_decisions("markup")}) == 6

    other.get_by_role("button", name="Undo").click()
    expect(other.locator(".card .status")).to_have_text("Saved")
    delete_dataset("markup")
    button.click()
    expect(other.locator(".card .notice")).to_contain_text("Not saved")
