from itertools import pairwise
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from ssm_core.matcher.registry import get_model_title
from tools.local_server import wait_until_drawn, wait_until_idle

pytestmark = pytest.mark.slow

MODEL_TITLES = [get_model_title(name) for name in ("align-zh", "dff-robust-char", "mgfsn-robust")]
MARKUP = "**粗** <b>体</b> $x$ :red[x] <img src=x> [链](b) :smile: a--b -> &amp; www.a.invalid"


@pytest.fixture
def open_score(page, app_url):
    """Return a function that opens Score, and assert at teardown that all requests were local."""
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    def navigate_to_score(**query):
        page.goto(f"{app_url}/score?{urlencode(query, doseq=True)}")
        expect(page.locator(".heatmaplayer image").first).to_be_visible()

    yield navigate_to_score
    assert [url for url in urls if not url.startswith((app_url, "data:", "blob:"))] == []


def get_row_labels(page):
    return page.locator(".st-key-heatmap .ytick text")


def hover_cell(page, x_fraction, y_fraction):
    cells = page.locator(".st-key-heatmap .nsewdrag")
    cells.scroll_into_view_if_needed()
    box = cells.bounding_box()
    cells.hover(
        position={"x": x_fraction * box["width"], "y": y_fraction * box["height"]}, force=True
    )
    return page.locator(".hovertext")


def test_typing_changes_the_score_and_the_heatmap(page, open_score):
    open_score(compare=MODEL_TITLES)
    expect(page.locator(".reason")).to_be_in_viewport(ratio=1)
    reason, heatmap = (page.locator(each).bounding_box() for each in (".reason", ".heatmaplayer"))
    assert reason["y"] < heatmap["y"]
    score = page.locator('[data-model="mgfsn-robust"] .score')
    before = score.inner_text()
    page.get_by_label("First question").fill("看看天天向上")
    page.get_by_label("Second question").fill("谢谢你")
    expect(page.locator(".st-key-heatmap .xtick text")).to_have_text(list("谢谢你"))
    expect(get_row_labels(page)).to_have_text(list("看看天天向上"))
    expect(score).not_to_have_text(before)
    expect(hover_cell(page, 0.9, 0.75)).to_contain_text("向 → 你")

    page.get_by_text("Show values").click()
    expect(page.locator(".heatmap-label text")).to_have_count(6 * 3)
    page.get_by_text("Save as SVG").click()
    wait_until_idle(page)
    with page.expect_download() as download:
        page.locator('.modebar-btn[data-title^="Download"]').click()
    assert ">向<" in download.value.path().read_text("utf-8")

    page.get_by_role("tab", name="Self-attention").click()
    expect(page.locator(".heatmaplayer image")).to_have_count(5)


def test_the_pair_is_in_the_link_and_survives_a_page_switch(page, open_score):
    open_score(a="运费 50% & 税", b="邮费谁出")
    page.get_by_label("Second question").fill("邮费谁付")
    expect(page.locator(".st-key-heatmap .xtick text")).to_have_text(list("邮费谁付"))
    page.get_by_role("link", name="Training").click()
    expect(page.locator("h1")).to_have_text("Training")
    wait_until_idle(page)
    page.get_by_role("link", name="Score").click()
    expect(page.get_by_label("Second question")).to_have_value("邮费谁付")
    page.get_by_role("button", name="Link").click()
    link = page.locator("code").inner_text()
    for url in link, page.url:
        assert parse_qs(urlsplit(url).query) == {"a": ["运费 50% & 税"], "b": ["邮费谁付"]}
        assert urlsplit(url).path == "/score"


def test_an_input_method_loses_nothing_and_scores_no_pinyin(page, open_score):
    frames = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    page.clock.install()
    open_score(a="怎么改", b="如何修改密码")
    field, keyboard = page.get_by_label("First question"), page.context.new_cdp_session(page)
    field.press("End")
    keyboard.send(
        "Input.imeSetComposition", {"text": "mima", "selectionStart": 4, "selectionEnd": 4}
    )
    page.clock.run_for(600)  # fires any debounce timer
    # While it composes, a browser reports Enter with the key code 229.
    enter = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown"} | enter)
    page.clock.run_for(600)
    expect(field).to_have_value("怎么改mima")
    keyboard.send("Input.insertText", {"text": "密码"})
    field.press("Enter")
    expect(get_row_labels(page)).to_have_text(list("怎么改密码"))
    expect(field).to_have_value("怎么改密码")
    assert any("怎么改密码".encode() in frame for frame in frames)
    assert not any(b"mima" in frame for frame in frames)


def test_a_long_sentence_is_all_visible(page, open_score):
    long_text = "我想问问上周买的洗衣机为什么到现在还没送到" * 5 + "请尽快给我一个明确的答复好不好"
    assert len(long_text) == 120
    open_score(a=long_text, b="洗衣机何时送到")
    sentence = page.locator(".input-caption .sentence").first
    expect(sentence).to_have_text(long_text)
    expect(sentence).to_be_in_viewport(ratio=1)
    assert sentence.bounding_box()["width"] < 640
    assert "".join(get_row_labels(page).all_text_contents()) == long_text
    expect(hover_cell(page, 0.05, 64.5 / 120)).to_contain_text(f"{long_text[64]} (65) → 洗")


def test_cards_and_heatmap_labels_do_not_overlap_on_a_phone(page, open_score):
    page.set_viewport_size({"width": 390, "height": 800})
    open_score(a="How do I open an account?", b="Where should customers close accounts?")
    wait_until_drawn(page)
    for card in page.locator(".prediction").all():
        assert card.evaluate("card => card.scrollWidth <= card.clientWidth")
    boxes = [label.bounding_box() for label in page.locator(".st-key-heatmap .xtick text").all()]
    assert len(boxes) == 6
    assert all(left["x"] + left["width"] <= right["x"] + 1 for left, right in pairwise(boxes))
    assert page.locator(".stMain").evaluate("main => main.scrollWidth") <= 390


def test_a_tap_shows_the_value_of_a_heatmap_cell(browser, app_url):
    with browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True) as context:
        page = context.new_page()
        page.goto(f"{app_url}/score?{urlencode({'a': '退货', 'b': '退款', 'lang': 'zh'})}")
        wait_until_drawn(page)
        page.locator(".st-key-heatmap .nsewdrag").tap(position={"x": 5, "y": 5})
        expect(page.locator(".hovertext")).to_contain_text("退 → 退权重")


def test_markup_shows_as_typed(page, open_score):
    open_score(a=MARKUP, b="粗体怎么打")
    for tab in "What the model saw", "History":
        page.get_by_role("tab", name=tab).click()
        sentence = page.get_by_role("tabpanel", name=tab).locator(".sentence").first
        expect(sentence).to_contain_text("$x$ :red[x] <img src=x>")
    expect(sentence).to_have_text(MARKUP)
    assert "<b>体</b>$x$:red[x]" in "".join(get_row_labels(page).all_text_contents()).replace(
        " ", ""
    )
    expect(page.locator(".stMain img, .stMain .katex, .stMain a[href]")).to_have_count(0)

    # A refused name is quoted in a message, where Streamlit parses Markdown. Nothing is stored.
    page.get_by_role("button", name="Save").click()
    page.get_by_role("textbox", name="Data set").fill(MARKUP)
    page.get_by_role("button", name="Save as a match").click()
    assert MARKUP in page.get_by_test_id("stAlert").inner_text().replace("\u2060", "")
