import re
import socket

import pandas as pd
import pytest
from playwright.sync_api import expect

from ssm_core.storage import notes
from ssm_core.storage.datasets import add_pair, get_dataset_path, save_dataset
from tools.local_server import serve_app, wait_until_idle

pytestmark = pytest.mark.slow

MARKUP = "**粗体** <img src=x onerror=alert(1)> $x$ :red[x] [链接](x) &amp;"
NOTE = "<b>odd</b> $x$ :red[x]"


def save_tickets():
    """Equal sentences score 1 in every model, so those labelled 0 are always false matches."""
    same = [MARKUP, *(f"订单{number}怎么退款" for number in range(29))]
    rows = [(text, text, 0, "<i>copy</i>") for text in same]
    rows += [(f"{number}路公交几点收班", "红烧肉的做法", 0, "web") for number in range(60)]
    save_dataset("tickets", pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "via"]))


def test_filters_and_notes_survive_navigation_and_a_restart(page, home, tmp_path):
    save_tickets()
    source = get_dataset_path("tickets").read_bytes()
    rows, summary = page.locator("tbody tr"), page.locator(".st-key-errors_summary")
    with serve_app(home, tmp_path / "log") as url:
        page.goto(f"{url}/errors")  # the first request to a cold server
        expect(page.get_by_role("columnheader", name="MGFSN")).to_be_visible()
        expect(page).to_have_url(re.compile("data=challenge%3Azh"))
        expect(rows.first).to_be_in_viewport(ratio=1)
        page.get_by_role("combobox", name="Data set").click()
        page.get_by_role("option", name="tickets").click()
        expect(page.get_by_text("% of 90 pairs")).to_be_visible()
        page.goto(f"{url}/errors?data=tickets&model=edit-distance")

        page.get_by_role("button", name="False positives").click()
        expect(page.get_by_text("Of all pairs labelled no match")).to_be_visible()
        page.locator(".st-key-errors_findings button").first.click()
        expect(summary).to_contain_text("30 pairsSlice:")
        expect(rows.first.locator(".sentence")).to_have_text([MARKUP, MARKUP])
        rows.nth(1).click()
        expect(page.get_by_text("2 of 30")).to_be_visible()
        page.get_by_role("button", name="Previous", exact=True).click()
        expect(page.get_by_text("1 of 30")).to_be_visible()
        expect(page.get_by_text("via: <i>copy</i>").last).to_be_visible()
        wait_until_idle(page)
        view_url = page.url

        for go_back in page.go_back, page.get_by_role("link", name="Errors").click:
            page.get_by_role("link", name="Edit in Score").click()
            expect(page.get_by_label("First question")).to_have_value(MARKUP)
            if go_back != page.go_back:
                page.get_by_label("Second question").fill("怎么加粗")
                expect(page.locator("mark", has_text="怎么加").first).to_be_visible()
            wait_until_idle(page)
            go_back()
            expect(summary).to_contain_text("30 pairsSlice:")
            expect(page).to_have_url(view_url)
            wait_until_idle(page)

        page.get_by_role("combobox", name="Tags").click()
        page.keyboard.type("typed")
        expect(page.get_by_role("option", name="typed")).to_be_visible()
        page.mouse.click(20, 400)  # in the margin, without Enter
        expect(rows.first).to_contain_text("#typed")
        page.get_by_text("Pin for the report").click()
        expect(rows.first).to_contain_text("Pinned")
        page.get_by_role("textbox", name="Note").fill(NOTE)
        page.get_by_role("button", name="Next", exact=True).click()
        expect(rows.first).to_contain_text(NOTE)
        expect(page.get_by_text("2 of 30")).to_be_visible()
        expect(page.get_by_role("textbox", name="Note")).to_be_empty()

    with serve_app(home, tmp_path / "log") as new_url:
        page.goto(view_url.replace(url, new_url))
        expect(page.get_by_role("textbox", name="Note")).to_have_value(NOTE)
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        exported = pd.read_csv(download.value.path())
        assert (len(exported), exported["note"][0]) == (30, NOTE)

        page.get_by_role("tab", name="Score and overlap").click()
        page.locator(".scatterlayer .point").first.wait_for()
        wait_until_idle(page)
        plot = page.locator(".st-key-score_against_overlap .nsewdrag")
        plot.hover(position={"x": 60, "y": 60})
        page.mouse.down()
        plot.hover(position={"x": 200, "y": 120}, force=True)
        page.mouse.up()
        expect(summary).to_contain_text("Overlap")
        expect(page.get_by_text("No pair passes these filters")).to_be_visible()

    assert notes.pinned_notes() == [notes.Note(MARKUP, MARKUP, ("typed",), NOTE, pinned=True)]
    assert get_dataset_path("tickets").read_bytes() == source
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_widgets_and_export_stay_in_sync_with_the_filters(page, home, tmp_path):
    save_tickets()
    summary, show = (
        page.locator(".st-key-errors_summary"),
        page.get_by_role("combobox", name="Show"),
    )
    search, active_cell = (
        page.get_by_role("textbox", name="Search"),
        page.locator(".st-key-errors_matrix button[kind=primary]"),
    )
    with serve_app(home, tmp_path / "log") as url:
        page.goto(f"{url}/errors?data=tickets&model=edit-distance&show=all")
        expect(summary).to_contain_text("90 pairs")
        wait_until_idle(page)
        page.get_by_role("button", name="False positives").click()
        expect(show).to_have_value("False positives")
        search.fill("订单1")
        search.press("Enter")
        expect(summary).to_contain_text(re.compile("11 pairsSearch:.* 订单1"))
        wait_until_idle(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert pd.read_csv(download.value.path())["sentence1"].str[:3].tolist() == ["订单1"] * 11

        show.click()
        page.get_by_role("option", name="True positives").click()
        expect(active_cell).to_contain_text("True positives")
        expect(page.get_by_text("No pair passes these filters")).to_be_visible()
        page.go_back()
        expect(active_cell).to_contain_text("False positives")
        expect(show).to_have_value("False positives")
        wait_until_idle(page)
        summary.get_by_role("button", name="Search").click()
        expect(search).to_be_empty()
        wait_until_idle(page)

        page.get_by_role("button", name="More filters").click()
        page.get_by_role("combobox", name="How the pair differs").click()
        page.get_by_role("option", name="differs only in a number").click()
        expect(summary).to_contain_text("0 pairsdiffers only in a number")
        expect(page).to_have_url(re.compile("differs=number"))

        page.goto(f"{url}/errors?data=tickets&model=edit-distance&show=all")
        expect(summary).to_contain_text("90 pairs")
        wait_until_idle(page)
        add_pair("tickets", "怎么开票", "怎么开票", True)
        page.get_by_role("button", name="Next page").click()
        expect(summary).to_contain_text("91 pairs")
        expect(page).to_have_url(re.compile("page=2"))
        page.get_by_role("button", name="Page 4").click()
        expect(page.locator("tbody tr")).to_have_count(16)
    assert not re.search("Traceback|Session State API", (tmp_path / "log").read_text())


def test_a_failed_download_offers_an_upload(page, home, tmp_path, monkeypatch):
    (tmp_path / "test.csv").write_text("sentence1,sentence2,label\n你好,你好,0\n", "utf-8")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound but not listening, so connections are refused
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with serve_app(home, tmp_path / "log") as url:
            page.goto(f"{url}/errors")
            page.get_by_role("button", name="Get a corpus").click()
            page.get_by_role("button", name="Download LCQMC").click()
            expect(page.get_by_text("ssm data add lcqmc")).to_be_visible()
            page.locator("input[type=file]").set_input_files(tmp_path / "test.csv")
            page.get_by_role("button", name="Install LCQMC").click()
            expect(page).to_have_url(re.compile("data=lcqmc%3Atest"))
            expect(page.locator("tbody tr")).to_have_count(1)
    assert "Traceback" not in (tmp_path / "log").read_text()
