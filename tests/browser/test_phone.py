import pytest
from playwright.sync_api import expect

from ssm_core.data.bundled import read_tuning_set
from ssm_core.paths import get_resource_path
from ssm_core.storage.datasets import save_dataset
from tools.local_server import serve_app, wait_until_drawn
from tools.page_checks import find_english_sentences, find_layout_faults

pytestmark = pytest.mark.slow

PAGES = sorted(path.stem for path in get_resource_path("pages").glob("*.py"))


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Serve the app with one saved data set."""
    directory = tmp_path_factory.mktemp("phone")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("SSM_HOME", str(directory / "home"))
        save_dataset("客服", read_tuning_set("zh")[["sentence1", "sentence2", "label"]])
    with serve_app(directory / "home", directory / "log") as url:
        yield url
    assert "Traceback" not in (directory / "log").read_text()


@pytest.fixture(scope="module")
def phone(browser):
    context = browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True)
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


def iter_tabs(page):
    """Open each tab of the page's first tab list, and yield its index."""
    wait_until_drawn(page)
    yield 0
    tabs = page.get_by_role("tablist").first.get_by_role("tab")
    for index in range(1, tabs.count()):
        tabs.nth(index).dispatch_event("click")
        expect(tabs.nth(index)).to_have_attribute("aria-selected", "true")
        wait_until_drawn(page)
        yield index


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", PAGES)
def test_every_tab_is_readable_and_translated(phone, url, name, language):
    phone.goto(f"{url}/{name}?lang={language}")
    checks = [find_layout_faults, *([find_english_sentences] if language == "zh" else [])]
    faults = [
        (tab, fault) for tab in iter_tabs(phone) for check in checks for fault in check(phone)
    ]
    assert faults == []


def test_the_checks_find_each_kind_of_fault(page):
    page.set_content(
        '<p style="position: absolute; left: 1270px">outside</p><p>lower</p>'
        '<p style="margin-top: -2em">upper</p><p style="width: 9px; overflow: hidden">clipped</p>'
        "<p>标题 This is English</p><code>ssm data add lcqmc</code>"
    )
    assert find_layout_faults(page) == [
        "off screen: outside",
        "cut off: clipped",
        "overlap: lower | upper",
    ]
    assert find_english_sentences(page) == ["标题 This is English"]


def test_the_browser_sets_the_language_until_the_switch_is_used(browser, url):
    with browser.new_context(locale="zh-TW") as context:
        page = context.new_page()
        page.goto(f"{url}/errors?model=word-overlap")
        expect(page.get_by_role("heading", level=1)).to_have_text("错误分析")
        wait_until_drawn(page)
        page.get_by_text("EN", exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Errors")
        wait_until_drawn(page)
        page.get_by_text("中文", exact=True).first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text("错误分析")
        wait_until_drawn(page)
        assert "model=word-overlap" in page.url
        page.get_by_text("EN", exact=True).click()
        page.get_by_role("link", name="Training").first.click()
        expect(page).to_have_url(f"{url}/training?lang=en")
