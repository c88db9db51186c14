"""Time typing and page switches against a minimal Streamlit app, and measure peak memory."""

import argparse
import resource
from typing import Any
from urllib.parse import urlencode

from benchmarks.browser import (
    VIEWPORT,
    compute_warm_median,
    measure_interaction_ms,
    serve_baseline_app,
    serve_project_app,
)
from benchmarks.common import get_peak_gigabytes
from benchmarks.targets import print_target
from ssm_core.storage.catalogue import list_checkpoints
from ssm_ui.components.examples import EXAMPLES
from ssm_ui.components.pair_input import DEBOUNCE_DELAY
from tools.local_server import UNDRAWN_ELEMENTS, launch_chromium, wait_until_drawn

_BASELINE_SCRIPT = f"""
import plotly.graph_objects as go
import streamlit as st

def show_echo():
    st.title("Echo")
    st.text("> " + st.text_input("First question", live={DEBOUNCE_DELAY!r}))

def show_chart():
    st.title("Chart")
    st.plotly_chart(go.Figure(go.Scatter(y=[1, 3, 2])))

pages = [st.Page(show_echo, title="Echo"), st.Page(show_chart, title="Chart")]
st.navigation(pages, position="top").run()
"""
# Each keystroke completes a sentence that the server has not seen.
_SENTENCES = [
    f"在哪能用{number}{money}换日元" for money in ("美元", "欧元") for number in range(6, 60)
]
_TYPE_SCRIPT = """
Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(target, text);
target.dispatchEvent(new InputEvent("input", { bubbles: true, inputType: "insertText" }))
"""
# The new heading is there, the script has ended, and every chart and frame is drawn.
_SWITCHED = f"""
watched.querySelector("h1")?.textContent === text && watched.dataset.testScriptState == "notRunning"
&& !watched.querySelector("{UNDRAWN_ELEMENTS}")
"""
_PAGES = (
    "Overview",
    "Score",
    "Errors",
    "Results",
    "Papers",
    "Training",
    "Your data",
    "Label",
    "Report",
)
_PAIRS = {"zh": EXAMPLES["Reworded"], "en": EXAMPLES["English, same"]}


def _time_typing(page: Any, watched: Any, repeats: int) -> float:
    field = page.get_by_label("First question")
    field.focus()
    times = []
    for text in _SENTENCES[:repeats]:
        times.append(measure_interaction_ms(page, field, watched, _TYPE_SCRIPT, text=text))
    return compute_warm_median(times)


def _time_switch(page: Any, title: str) -> float:
    link = page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True)
    return measure_interaction_ms(page, link, page.locator(".stApp"), until=_SWITCHED, text=title)


def _time_switches(page: Any, start: str, title: str, repeats: int) -> float:
    """Time switching from `start`, a page without a chart, to the page `title`."""
    times = []
    for _ in range(repeats):
        _time_switch(page, start)
        times.append(_time_switch(page, title))
    return compute_warm_median(times)


def _open_every_tab(page: Any) -> None:
    for title in _PAGES:
        _time_switch(page, title)
        tabs, index = page.get_by_role("tab"), 0
        while index < tabs.count():  # a tab may contain further tabs
            tabs.nth(index).click()
            wait_until_drawn(page)
            index += 1


def _open_every_model(page: Any, url: str) -> int:
    entries = list_checkpoints()[0]
    for language, (first, second) in _PAIRS.items():
        names = [entry.name for entry in entries if entry.config.language == language]
        query = urlencode({"a": first, "b": second, "compare": names}, doseq=True)
        page.goto(f"{url}/score?{query}")
        page.locator(".prediction").nth(len(names) - 1).wait_for()
        wait_until_drawn(page)
    return len(entries)


def _print_timing(action: str, elapsed_ms: float, baseline_ms: float) -> None:
    print(f"{action}: {elapsed_ms:.0f} ms")
    print(f"{action}, relative to the baseline: {elapsed_ms / baseline_ms:.2f}")


def _print_timings(page: Any, keystrokes: int, switches: int) -> None:
    with serve_baseline_app(_BASELINE_SCRIPT) as url:
        page.goto(url)
        wait_until_drawn(page)
        echo_ms = _time_typing(page, page.get_by_test_id("stText"), keystrokes)
        chart_ms = _time_switches(page, "Echo", "Chart", switches)
    print(f"Baseline, keystroke to echo: {echo_ms:.0f} ms")
    print(f"Baseline, switch to a chart: {chart_ms:.0f} ms")
    with serve_project_app() as url:
        page.goto(f"{url}/score")
        page.locator(".heatmaplayer image").wait_for()
        wait_until_drawn(page)
        scores = page.locator(".stHtml:has(.prediction)")
        _print_timing("Keystroke to score", _time_typing(page, scores, keystrokes), echo_ms)
        for title in _PAGES:
            start = "Errors" if title == "Your data" else "Your data"
            elapsed_ms = _time_switches(page, start, title, switches)
            _print_timing(f"Switch to {title}", elapsed_ms, chart_ms)


def _print_peak_memory(page: Any) -> None:
    with serve_project_app() as url:
        page.goto(url)
        wait_until_drawn(page)
        _open_every_tab(page)
        model_count = _open_every_model(page, url)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)  # the largest exited child: the app
    title = f"Peak memory after every page, tab and {model_count} models, in GB"
    print_target(title, get_peak_gigabytes(usage), at_most=1.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="few keystrokes and switches")
    parser.add_argument("--targets", action="store_true", help="measure only the memory")
    options = parser.parse_args()
    with launch_chromium() as browser:
        page = browser.new_page(viewport=VIEWPORT)
        page.set_default_timeout(600_000)
        _print_peak_memory(page)
        if not options.targets:
            _print_timings(page, *(4, 2) if options.small else (22, 8))


if __name__ == "__main__":
    main()
