import socket
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ssm_core.paths import get_resource_path
from tools.local_server import serve_app, wait_until_idle

pytestmark = pytest.mark.slow

PAGES = sorted(path.stem for path in get_resource_path("pages").glob("*.py"))


@pytest.mark.parametrize("name", PAGES)
def test_each_page_works_as_the_first_on_a_cold_server_with_no_corpus(page, name, home, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with serve_app(home, tmp_path / "log") as url:
        page.goto(f"{url}/{name}")
        wait_until_idle(page)
        expect(page.get_by_role("link", name="Training").first).to_be_visible()
        if name in ("overview", "score", "results", "training"):
            expect(page.locator(".js-plotly-plot .main-svg").first).to_be_attached()
        assert page.url.startswith(f"{url}/{name}")
        assert page.get_by_test_id("stException").count() == 0
        if sys.platform == "linux":  # the bind fails if the server listens on every interface
            socket.create_server(("127.0.0.2", urlsplit(url).port)).close()
    assert [each for each in requests if not each.startswith((url, "data:", "blob:"))] == []
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert not home.exists()
