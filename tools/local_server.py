"""A local app server and a browser, for tests, benchmarks and screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

PROJECT_DIRECTORY = Path(__file__).parents[1]
UNDRAWN_ELEMENTS = (
    "[data-stale=true], [data-testid=stSkeleton], .stPlotlyChart:not(:has(.main-svg))"
)
_TIMEOUT_SECONDS = 120
_BROWSER_IDLE = (
    "() => new Promise((resolve) => requestIdleCallback(() => resolve(true), { timeout: 2000 }))"
)
_pages_awaiting_rerun: WeakSet[Any] = WeakSet()


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def run_server(arguments: list[str], log: Path, **environment: str) -> Iterator[str]:
    """Run `python -m ARGUMENTS PORT` with output to `log`, and yield its URL once it listens."""
    port = find_free_port()
    command = [sys.executable, "-m", *arguments, str(port)]
    environment |= {"STREAMLIT_SERVER_HEADLESS": "true", "PYTHONPATH": str(PROJECT_DIRECTORY)}
    with log.open("ab") as output:
        server = subprocess.Popen(
            command, env=os.environ | environment, stdout=output, stderr=output
        )
    try:
        while not _is_listening(port):
            with suppress(subprocess.TimeoutExpired):
                status = server.wait(timeout=0.05)
                raise RuntimeError(f"The server exited with status {status}: {log.read_text()}")
        yield f"http://localhost:{port}"
    finally:
        server.kill()
        server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def serve_app(home: Path, log: Path, *options: str) -> AbstractContextManager[str]:
    """Run a cold `ssm app` with `options` and the data directory `home`, and yield its URL."""
    return run_server(["ssm_core.cli", "app", *options, "--port"], log, SSM_HOME=str(home))


def _track_reruns(page: Any) -> None:
    """Track the reruns of `page`: its DOM shows none until the server acknowledges the request."""

    def handle_sent_frame(frame: bytes) -> None:
        if BackMsg.FromString(frame).HasField("rerun_script"):
            _pages_awaiting_rerun.add(page)

    def handle_received_frame(frame: bytes) -> None:
        message = ForwardMsg.FromString(frame)
        is_interrupted = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if message.HasField("script_finished") and not is_interrupted:
            _pages_awaiting_rerun.discard(page)

    page.on("websocket", lambda websocket: websocket.on("framesent", handle_sent_frame))
    page.on("websocket", lambda websocket: websocket.on("framereceived", handle_received_frame))


@contextmanager
def launch_chromium() -> Iterator[Any]:
    """Launch the system's Chromium, or else Playwright's, for use with `wait_until_idle`."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser.on("context", lambda context: context.on("page", _track_reruns))
        yield browser
        browser.close()


def wait_until_idle(page: Any) -> None:
    """Wait until `page` shows its heading and has no requested or running script."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    idle_app = page.locator('.stApp[data-test-script-state="notRunning"]:has(h1)')
    while time.monotonic() < deadline:
        idle_app.wait_for(timeout=1000 * _TIMEOUT_SECONDS)
        page.wait_for_function(_BROWSER_IDLE)
        if page not in _pages_awaiting_rerun and idle_app.count():
            return
    raise TimeoutError(f"{page.url} is still running after {_TIMEOUT_SECONDS} seconds")


def wait_until_drawn(page: Any) -> None:
    """Wait until `page` is idle and has drawn its lazily loaded charts and tables."""
    wait_until_idle(page)
    page.locator(UNDRAWN_ELEMENTS).first.wait_for(state="detached")
    page.wait_for_function(_BROWSER_IDLE)
