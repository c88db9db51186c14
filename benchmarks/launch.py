"""Time `ssm app` until Overview shows a verdict, against a Streamlit app that shows a title.

Each run starts a server, and opens it in a running browser with an empty cache.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from statistics import median
from typing import Any

from benchmarks.browser import VIEWPORT, serve_baseline_app, serve_project_app
from benchmarks.targets import print_target
from tools.local_server import launch_chromium

_BASELINE_SCRIPT = 'import streamlit as st\nst.title("Baseline")'


def measure_launch_seconds(
    browser: Any, serve: Callable[[], AbstractContextManager[str]], selector: str
) -> float:
    """Return the time from calling `serve` until an element matches `selector`."""
    with browser.new_context(viewport=VIEWPORT) as context:
        page, start = context.new_page(), time.perf_counter()
        with serve() as url:
            page.goto(url, wait_until="commit")
            # Playwright's own wait polls at intervals of up to half a second.
            is_shown = "(selector) => document.querySelector(selector)"
            page.wait_for_function(is_shown, arg=selector, polling=10, timeout=120_000)
            return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="runs to take the median of")
    cases = (partial(serve_baseline_app, _BASELINE_SCRIPT), "h1"), (serve_project_app, ".score")
    with launch_chromium() as browser:
        runs = [
            [measure_launch_seconds(browser, serve, selector) for serve, selector in cases]
            for _ in range(parser.parse_args().runs)
        ]
    baseline, app = map(median, zip(*runs, strict=True))
    print(f"Baseline, launch to a title: {baseline:.2f} s")
    print(f"Launch to the first verdict: {app:.2f} s")
    title = "Launch to the first verdict, against a bare Streamlit app"
    print_target(title, app / baseline, at_most=2)


if __name__ == "__main__":
    main()
