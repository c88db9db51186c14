"""Twenty visitors on one cold, read-only server under a path prefix."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from ssm_core import Matcher
from ssm_core.matcher.registry import get_model_title
from tools.local_server import serve_app

pytestmark = pytest.mark.slow

TOPICS = [prefix + topic for prefix in ("我的", "公司", "孩子的", "旧") for topic in "卡票钱号单"]
PAIRS = [(f"怎么查{topic}", f"{topic}在哪里看") for topic in TOPICS]
EDITS = [f"如何修改{topic}" for topic in TOPICS]
TITLES = [get_model_title(name) for name in ("align-zh", "dff-robust-char", "mgfsn-robust")]
# Windows that one page opens share a renderer, which compiles the app once for all of them.
OPEN_SCRIPT = "() => { (window.visitors ??= []).push(window.open()) }"
NAVIGATE_SCRIPT = "urls => visitors.forEach((visitor, index) => { visitor.location = urls[index] })"
HIDE_SCRIPT = """const sheet = new CSSStyleSheet()
sheet.replaceSync("html { display: none }")
document.adoptedStyleSheets = [sheet]"""
TYPE_SCRIPT = """texts => visitors.forEach((visitor, index) => {
    const box = visitor.document.querySelector('input[aria-label="Second question"]')
    const value = Object.getOwnPropertyDescriptor(visitor.HTMLInputElement.prototype, "value")
    value.set.call(box, texts[index])
    box.dispatchEvent(new visitor.Event("input", {bubbles: true}))
})"""


def open_window(page):
    """Open a window that neither paints nor loads Plotly, which leaves the server's load equal."""
    with page.expect_popup() as popup:
        page.evaluate(OPEN_SCRIPT)
    popup.value.add_init_script(HIDE_SCRIPT)
    paused = {"patterns": [{"urlPattern": "*/PlotlyChart.*"}]}  # a route would turn the cache off
    page.context.new_cdp_session(popup.value).send("Fetch.enable", paused)
    return popup.value


def test_twenty_sessions_scoring_at_once_get_their_own_scores(page, home, tmp_path):
    def assert_score(visitor, first, second):
        score = Matcher.load("align-zh").score([first], [second])[0]
        expect(visitor.locator(".sentence")).to_have_text([first, second], timeout=240_000)
        score_text = visitor.locator('[data-model="align-zh"] .score').text_content()
        assert abs(float(score_text.rstrip("%")) / 100 - score) < 0.002

    with serve_app(home, tmp_path / "log", "--public-url", "http://localhost/team/ssm") as root:
        url = f"{root}/team/ssm"
        page.goto(f"{url}/_stcore/health")
        visitors = [open_window(page) for _ in PAIRS]
        queries = [
            urlencode({"a": first, "b": second, "compare": TITLES}, doseq=True)
            for first, second in PAIRS
        ]
        page.evaluate(NAVIGATE_SCRIPT, [f"{url}/score?{query}" for query in queries])
        for visitor, pair in zip(visitors, PAIRS, strict=True):
            assert_score(visitor, *pair)
        page.evaluate(TYPE_SCRIPT, EDITS)
        for visitor, (first, _), second in zip(visitors, PAIRS, EDITS, strict=True):
            assert_score(visitor, first, second)
        expect(visitors[0].get_by_text("Read-only").first).to_be_attached()
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert not home.exists()
