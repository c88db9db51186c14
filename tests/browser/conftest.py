import shutil

import pytest
from playwright.sync_api import expect

from tools.local_server import launch_chromium, serve_app

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Serve the app, and yield its URL and its data directory."""
    directory = tmp_path_factory.mktemp("server")
    with serve_app(directory / "home", directory / "log") as url:
        yield url, directory / "home"
    assert "Traceback" not in (directory / "log").read_text()


@pytest.fixture(scope="session")
def app_url(shared_server):
    """Return the URL of an app with an empty data directory, for tests that store nothing."""
    return shared_server[0]


@pytest.fixture
def writable_url(shared_server, monkeypatch):
    """Return the URL of an app whose data directory is the test's, and empty that afterwards."""
    url, home = shared_server
    monkeypatch.setenv("SSM_HOME", str(home))
    yield url
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()
