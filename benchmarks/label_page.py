"""Measure a decision on the Label page, and a rerun of a minimal Streamlit app.

The data set is BQ train without its labels. Times run from the key until the text is laid out.
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.browser import VIEWPORT, compute_warm_median, measure_interaction_ms
from benchmarks.errors_page import measure_baseline_ms
from ssm_core.data import corpora
from ssm_core.storage.datasets import save_dataset
from tools.local_server import launch_chromium, serve_app, wait_until_idle

_LOAD_TIMEOUT_MS = 600_000
_PRESS_KEY = "dispatchEvent(new KeyboardEvent('keydown', { key: text }))"
_IS_SAVED = "watched.textContent === 'Saved'"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="use only the first rows of BQ train")
    parser.add_argument("--decisions", type=int, default=60, help="for each of the two measures")
    options = parser.parse_args()
    pairs = corpora.read_split("bq", "train")[["sentence1", "sentence2"]][: options.rows]
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        page = browser.new_page(viewport=VIEWPORT)
        baseline = measure_baseline_ms(page, options.decisions)
        print(f"baseline Streamlit rerun: {baseline:.0f} ms")
        os.environ["SSM_HOME"] = directory
        save_dataset("bq", pairs)
        with serve_app(Path(directory), Path(directory, "log")) as url:
            page.goto(f"{url}/label")
            page.locator(".pair .sentence").first.wait_for(timeout=_LOAD_TIMEOUT_MS)
            wait_until_idle(page)
            pair, status = page.locator(".card .pair"), page.locator(".card .status")
            for title, watched, condition in (
                ("next pair shown", pair, {}),
                ("decision saved", status, {"until": _IS_SAVED}),
            ):
                times = [
                    measure_interaction_ms(
                        page, pair, watched, _PRESS_KEY, text="mn"[index % 2], **condition
                    )
                    for index in range(options.decisions)
                ]
                latency = compute_warm_median(times)
                ratio = latency / baseline
                print(f"{title}: {latency:.0f} ms, {ratio:.2f} x baseline, max {max(times):.0f} ms")


if __name__ == "__main__":
    main()
