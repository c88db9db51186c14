"""Time the Errors page: opening a large data set against scoring it, and clicks against a rerun.

Clicks are timed inside one browser, from the click until the new text is laid out. The baseline is
a minimal Streamlit app. It needs LCQMC.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.browser import (
    VIEWPORT,
    compute_warm_median,
    measure_interaction_ms,
    serve_baseline_app,
    serve_project_app,
)
from benchmarks.common import time_call
from benchmarks.targets import print_target
from ssm_core import Matcher
from ssm_core.data.corpora import read_split
from ssm_core.storage.datasets import save_dataset
from tools.local_server import launch_chromium, wait_until_drawn, wait_until_idle

_BASELINE_APP = """
import streamlit as st
st.title("Baseline")
st.session_state["clicks"] = st.session_state.get("clicks", 0) + st.button("Count")
st.text(st.session_state["clicks"])
"""
_LOAD_TIMEOUT_MS = 1_800_000
_DATASET_NAME = "large"


def _measure_click_ms(page: Any, target: Any, watched: Any, click_count: int) -> float:
    """Return the median time from a click on `target` until the text of `watched` changes."""
    times = [
        measure_interaction_ms(page, target, watched)
        for _ in range(click_count + 1)
        if target.is_enabled()
    ]
    return compute_warm_median(times)


def measure_baseline_ms(page: Any, click_count: int) -> float:
    """Return the median time of a rerun of a minimal Streamlit app in `page`."""
    with serve_baseline_app(_BASELINE_APP) as url:
        page.goto(url)
        wait_until_idle(page)
        button = page.get_by_role("button", name="Count")
        return _measure_click_ms(page, button, page.get_by_test_id("stText"), click_count)


def _measure_load_seconds(page: Any, url: str) -> float:
    start = time.perf_counter()
    page.goto(url)
    failures = page.locator('[data-testid="stAlertContentWarning"], .stException')
    page.locator("tbody tr").or_(failures).first.wait_for(timeout=_LOAD_TIMEOUT_MS)
    if failures.count():
        sys.exit(failures.first.inner_text())
    return time.perf_counter() - start


def _print_click_latencies(page: Any, names: list[str], model: str, click_count: int) -> None:
    baseline = measure_baseline_ms(page, click_count)
    print(f"baseline Streamlit rerun: {baseline:.0f} ms")
    with serve_project_app() as url:
        for name in names:
            seconds = _measure_load_seconds(page, f"{url}/errors?data={name}&model={model}")
            print(f"{name}: first opened in {seconds:.1f} s")
            wait_until_idle(page)
            table = page.locator(".st-key-errors_table .root")
            for action, target in (
                ("matrix cell", page.get_by_role("button", name="True positives")),
                ("slice", page.locator(".st-key-errors_findings button").first),
                ("next page", page.get_by_role("button", name="Next page")),
            ):
                if target.count():
                    latency = _measure_click_ms(page, target, table, click_count)
                    print(f"{name}: {action} {latency:.0f} ms, {latency / baseline:.2f} x baseline")


def _measure_selection_seconds(page: Any, home: Path, model: str) -> float:
    """Start the app on `home`, and time from selecting the saved data set until its table shows."""
    with serve_project_app(home) as url:
        _measure_load_seconds(page, f"{url}/errors?model={model}")
        wait_until_drawn(page)
        page.locator(".st-key-errors_data input").fill(_DATASET_NAME)
        option = page.get_by_role("option", name=_DATASET_NAME, exact=True)
        table = page.locator(".st-key-errors_table .root")  # the last element of the page
        return measure_interaction_ms(page, option, table) / 1000


def _print_opening_times(page: Any, row_count: int, model: str) -> None:
    pairs = read_split("lcqmc", "train").sample(row_count, random_state=0, ignore_index=True)
    pairs["sentence1"] = "请问" + pairs["sentence1"]  # the page would omit training pairs
    matcher = Matcher.load(model)
    matcher.judge(pairs["sentence1"][:100], pairs["sentence2"][:100])
    _, scoring = time_call(matcher.judge, pairs["sentence1"], pairs["sentence2"])
    with tempfile.TemporaryDirectory() as home:
        with patch.dict(os.environ, SSM_HOME=home):
            save_dataset(_DATASET_NAME, pairs)
        first, cached = (_measure_selection_seconds(page, Path(home), model) for _ in range(2))
    print(f"{model} scores {row_count:,} rows in {scoring:.1f} s; Errors opens in {first:.1f} s")
    title = f"{row_count:,} rows open in Errors with {model}"
    print_target(f"{title}, against scoring them", first / scoring, at_most=1.3)
    print_target(f"{title} after a restart, in seconds", cached, at_most=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["lcqmc:test", "lcqmc:dev"])
    parser.add_argument("--model", help="by default, align-zh for opening and mgfsn for clicks")
    parser.add_argument("--rows", type=int, default=100_000, help="of the data set to open")
    parser.add_argument("--small", action="store_true", help="few clicks, on LCQMC test alone")
    parser.add_argument("--targets", action="store_true", help="time only the opening")
    options = parser.parse_args()
    names, click_count = (options.data[:1], 5) if options.small else (options.data, 21)
    with launch_chromium() as browser:
        page = browser.new_page(viewport=VIEWPORT)
        if not options.small:
            _print_opening_times(page, options.rows, options.model or "align-zh")
        if not options.targets:
            _print_click_latencies(page, names, options.model or "mgfsn", click_count)


if __name__ == "__main__":
    main()
