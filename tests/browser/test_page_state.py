"""Input survives downloads, tabs, links and Back. No test presses Enter or waits before a click."""

import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from ssm_core.matcher.registry import get_model_title
from ssm_core.storage import datasets
from tests.browser.actions import select_option
from tools.local_server import serve_app, wait_until_idle

pytestmark = pytest.mark.slow

MODEL, OTHER_MODEL = "edit-distance", "dff-o-char"
PAIR = "发票怎么开", "如何开具发票"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("state")
    with serve_app(directory / "home", directory / "log") as url:
        yield url, directory / "home"
    assert not re.search("Traceback|Session State API", (directory / "log").read_text())


@pytest.fixture(scope="module")
def context(browser):
    """Share one browser cache among the tests. Each tab is still a session of its own."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture
def open_tab(context, server, monkeypatch):
    """Return a function that opens a path in a new tab, and use the server's `SSM_HOME`."""
    url, home = server
    monkeypatch.setenv("SSM_HOME", str(home))

    def open_path(path):
        page = context.new_page()
        page.goto(path if path.startswith(url) else f"{url}/{path}")
        wait_until_idle(page)
        return page

    yield open_path
    for page in context.pages:
        page.close()


def save_orders(name):
    """Save 20 pairs. Equal sentences score 1, so the first 5 are false matches in every model."""
    rows = [(f"查{n}号订单", f"查{n}号订单", int(n >= 5)) for n in range(10)]
    rows += [(f"{n}路公交几点收班", "红烧肉的做法", 0) for n in range(10)]
    datasets.save_dataset(name, pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]))


def get_query(page):
    return parse_qs(urlsplit(page.url).query)


def download_file(page, label):
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_role("button", name=label).first.click()
    return download.value.path()


def switch_page(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
    expect(page.locator("h1")).to_have_text(title)
    wait_until_idle(page)


def switch_tab(page, label):
    page.get_by_role("tab", name=label).click()
    wait_until_idle(page)
    expect(page.get_by_role("tab", name=label)).to_have_attribute("aria-selected", "true")


def test_a_report_has_the_typed_options_and_reports_a_renamed_data_set(open_tab):
    save_orders("march")
    page = open_tab(f"report?data=march&models={MODEL}")
    for section in "Thresholds", "Title, language and template":
        page.get_by_text(section, exact=True).click()
    page.get_by_role("spinbutton", name="Threshold").fill("0.83")
    assert "0.83 or more" in download_file(page, "HTML").read_text("utf-8")
    page.get_by_role("textbox", name="Title").fill("Spring review")
    assert "Spring review" in download_file(page, "HTML").read_text("utf-8")

    datasets.rename_dataset("march", "april")
    select_option(page, "Language of the report", "中文")
    expect(page.get_by_test_id("stAlert")).to_contain_text(re.compile("'march' here.*renamed"))
    expect(page.locator("iframe")).to_have_count(0)
    select_option(page, "Data set", "april")
    page.get_by_text("Title, language and template").click()
    expect(page.get_by_role("textbox", name="Title")).to_have_value("Spring review")


def test_errors_keeps_its_note_view_and_models(open_tab):
    save_orders("orders")
    page = open_tab(f"errors?data=orders&model={MODEL}&versus={OTHER_MODEL}&q=订单&row=2")
    note, view = page.get_by_role("textbox", name="Note"), get_query(page)
    note.fill("first note")
    exported = pd.read_csv(download_file(page, "CSV")).set_index("row")
    assert exported.loc[2, "note"] == "first note"
    assert exported.loc[2, ["outcome", f"outcome of {OTHER_MODEL}"]].tolist() == ["False match"] * 2

    note.fill("second note")
    switch_page(page, "Your data")
    assert get_query(page) == {}
    switch_page(page, "Errors")
    expect(note).to_have_value("second note")
    assert get_query(page) == view

    note.fill("third note")
    page.get_by_role("link", name="Edit in Score").click()
    expect(page.get_by_label("First question")).to_have_value("查1号订单")
    wait_until_idle(page)
    cards = page.locator(".prediction").all()
    assert [card.get_attribute("data-model") for card in cards] == [MODEL, OTHER_MODEL]
    page.go_back()
    expect(note).to_have_value("third note")
    assert get_query(page) == view


def test_score_keeps_the_pair_and_saves_it_under_the_typed_name(open_tab):
    datasets.add_pair("my-pairs", *PAIR, True)
    page = open_tab(f"score?compare={MODEL}")
    first, second = page.get_by_label("First question"), page.get_by_label("Second question")
    history_length = page.evaluate("history.length")
    first.fill(PAIR[0])
    expect(page.locator(".sentence").first).to_have_text(PAIR[0])
    second.fill(PAIR[1])
    switch_page(page, "Your data")
    assert page.evaluate("history.length") == history_length + 1
    page.go_back()
    expect(first).to_have_value(PAIR[0])
    expect(second).to_have_value(PAIR[1])
    wait_until_idle(page)

    page.get_by_role("button", name="Save").click()
    page.get_by_role("textbox", name="Data set").fill("my")
    page.keyboard.press("Tab")
    page.get_by_role("button", name="Save as no match").click()
    expect(page.get_by_text("Saved in my as no match")).to_be_visible()
    assert datasets.load_dataset("my").to_numpy().tolist() == [[*PAIR, 0]]
    assert datasets.load_dataset("my-pairs").to_numpy().tolist() == [[*PAIR, 1]]

    page.keyboard.press("Escape")
    wait_until_idle(page)
    second.fill("？？")
    expect(page.locator(".prediction")).to_have_count(0)
    wait_until_idle(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Save as a match").click()
    expect(page.get_by_text("Not saved")).to_be_visible()
    assert len(datasets.load_dataset("my")) == 1


def test_training_keeps_its_runs_and_tab(open_tab):
    page = open_tab("training?runs=mgfsn")
    select_option(page, "Runs", get_model_title(OTHER_MODEL))
    page.keyboard.press("Escape")
    switch_tab(page, "Model cards")
    switch_page(page, "Your data")
    switch_page(page, "Training")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Model cards")
    switch_tab(page, "Curves")
    expect(page.get_by_test_id("stMultiSelect")).to_contain_text(get_model_title(OTHER_MODEL))
    assert get_query(page) == {"runs": ["mgfsn", OTHER_MODEL]}


def test_results_keeps_its_view_in_the_url_and_in_exports(open_tab):
    page = open_tab("results?hide=f1&all_models=true")
    select_option(page, "Sort by", "AUC, ascending")
    exported = pd.read_csv(download_file(page, "CSV"))
    assert exported["AUC"].is_monotonic_increasing
    assert {"F1", "F1 ±", "Accuracy", "Accuracy ±"} & {*exported} == {"Accuracy", "Accuracy ±"}
    page.locator(".dvn-scroller").click(position={"x": 100, "y": 15})  # the first column's header
    expect(page.get_by_role("combobox", name="Sort by")).to_have_value("Model, descending")
    wait_until_idle(page)  # until the grid clears its selection, a rerun would send it again

    switch_tab(page, "Threshold")
    select_option(page, "Model", "MGFSN")
    page.get_by_text("Costs", exact=True).click()
    page.get_by_role("spinbutton", name="Cost of a false positive").fill("7")
    switch_tab(page, "Table")
    expect(page.get_by_role("combobox", name="Sort by")).to_have_value("Model, descending")
    switch_tab(page, "Threshold")
    for tab in page, open_tab(page.url):
        expect(tab.get_by_role("combobox", name="Model")).to_have_value("MGFSN")
        expect(tab.get_by_role("spinbutton", name="Cost of a false positive")).to_have_value("7.00")


def test_your_data_refuses_an_oversized_paste_and_keeps_a_typed_name(open_tab):
    page = open_tab("your_data")
    page.get_by_text("Or paste cells").click()
    page.get_by_role("textbox", name="Cells").focus()
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('问'.repeat(9e6))")  # 27 MB
    page.keyboard.press("ControlOrMeta+V")
    expect(page.get_by_test_id("stToast")).to_contain_text("the limit for text is 20 MB")

    cells = "q1,q2\n" + "\n".join(f"查{n}号订单,{n}号订单在哪" for n in range(3))
    upload = {"name": "tickets.csv", "mimeType": "text/csv", "buffer": cells.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    name = page.get_by_role("textbox", name="Data set name")
    expect(name).to_have_value("tickets")
    name.fill("typed")
    save_orders("tickets")  # as another tab does: the suggested name changes
    switch_tab(page, "Find duplicates")
    switch_tab(page, "Score a file")
    expect(name).to_have_value("typed")
    name.fill("retyped")
    name.press("Enter")
    expect(page.get_by_text("Saved as the data set retyped")).to_be_visible()
    assert len(datasets.load_dataset("retyped")) == 3


def test_a_read_only_app_puts_a_typed_pair_only_in_the_link(page, home, tmp_path):
    urls = []
    page.on("framenavigated", lambda frame: urls.append(frame.url))
    with serve_app(home, tmp_path / "log", "--read-only") as url:
        page.goto(f"{url}/score?compare={MODEL}")
        wait_until_idle(page)
        page.get_by_label("First question").fill(PAIR[0])
        switch_page(page, "Your data")
        page.go_back()
        expect(page.get_by_label("First question")).to_have_value(PAIR[0])
        wait_until_idle(page)
        page.get_by_role("button", name="Link").click()
        assert parse_qs(urlsplit(page.locator("code").inner_text()).query)["a"] == [PAIR[0]]
    assert {name for each in urls for name in parse_qs(urlsplit(each).query)} == {"compare"}
