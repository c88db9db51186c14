import pandas as pd
import pytest
from playwright.sync_api import expect
from pptx import Presentation

from ssm_core.storage import notes
from tools.local_server import serve_app, wait_until_idle

pytestmark = pytest.mark.slow
MARKUP = "</script><script>window.ran=1</script><b>&amp;"


def test_the_html_draws_its_charts_with_no_network(page, ssm, tmp_path):
    rows = [
        (f"查{n}号订单", f"查{n}号订单", int(n > 15), "ok" if n > 15 else MARKUP) for n in range(60)
    ]
    rows.append(("怎么退货", f"如何退货{MARKUP}", 1, "ok"))
    data, output_path = tmp_path / "pairs.csv", tmp_path / "report.html"
    pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "team"]).to_csv(
        data, index=False
    )
    notes.set_pinned("怎么退货", f"如何退货{MARKUP}")
    assert ssm("report", "--out", output_path, "--data", data, "--title", MARKUP)[0] == 0
    requested_urls, errors = [], []
    page.context.set_offline(True)
    page.on("request", lambda request: requested_urls.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(output_path.as_uri())

    plots = page.locator(".plot")
    assert plots.count() >= 4
    for plot in plots.all():
        expect(plot.locator(".point").first).to_be_attached()
    expect(page.locator("mark").first).to_be_visible()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".ytick", has_text="</script><script>")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("window.ran") is None
    assert [url for url in requested_urls if not url.startswith(("data:", "blob:"))] == [
        output_path.as_uri()
    ]
    assert not errors


def test_the_page_previews_and_downloads_on_a_cold_server(page, tmp_path):
    with serve_app(tmp_path / "home", tmp_path / "log") as url:
        page.goto(f"{url}/report")
        page.locator("iframe").wait_for(timeout=180_000)  # a cold server loads torch first
        preview = page.frame_locator("iframe")
        expect(preview.locator("h2").first).to_contain_text("LCQMC test set")
        expect(preview.locator(".plot .point").first).to_be_attached()
        page.get_by_text("中文", exact=True).click()
        expect(preview.locator("h2").first).to_contain_text("LCQMC测试集")
        wait_until_idle(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="PowerPoint").first.click()
        slide = Presentation(download.value.path()).slides[1]
        assert slide.shapes.title.text == preview.locator("h2").first.inner_text()
    assert "Traceback" not in (tmp_path / "log").read_text()
