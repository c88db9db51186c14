"""Timing inside the browser, and servers for the app and for a minimal Streamlit baseline."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from ssm_core.paths import get_data_directory
from tools.local_server import PROJECT_DIRECTORY, run_server, serve_app, wait_until_idle

VIEWPORT = {"width": 1280, "height": 1200}
CLICK = "target.click()"
CHANGED = "watched.textContent !== before"
_TIMER_SCRIPT = """
async ([target, watched, text]) => {
  const before = watched.textContent, start = performance.now();
  %s;
  while (!(%s)) {
    if (performance.now() - start > 120000) throw new Error("The page did not update in 120 s.");
    await new Promise((done) => setTimeout(done, 2));
  }
  document.body.offsetHeight; // forces a layout
  return performance.now() - start;
}
"""


def measure_interaction_ms(
    page: Any, target: Any, watched: Any, action: str = CLICK, until: str = CHANGED, text: str = ""
) -> float:
    """Time the script `action` until `until` holds. Both see `target`, `watched` and `text`."""
    handles = [target.element_handle(), watched.element_handle(), text]
    elapsed_ms = page.evaluate(_TIMER_SCRIPT % (action, until), handles)
    wait_until_idle(page)
    return float(elapsed_ms)


def compute_warm_median(times: list[float]) -> float:
    """Return the median of `times` without the first, which includes the warm-up."""
    return median(times[1:])


@contextmanager
def serve_project_app(home: Path | None = None) -> Iterator[str]:
    """Serve the app with the data directory `home`, by default the user's, and yield its URL."""
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_app(home or get_data_directory(), Path(directory, "log")) as url,
    ):
        yield url


@contextmanager
def serve_baseline_app(source: str) -> Iterator[str]:
    """Serve the script `source` with the project's Streamlit settings, and yield its URL."""
    with tempfile.TemporaryDirectory() as directory:
        script = Path(directory, "baseline.py")
        script.write_text(source, "utf-8")
        shutil.copytree(PROJECT_DIRECTORY / ".streamlit", Path(directory, ".streamlit"))
        arguments = ["streamlit", "run", str(script), "--server.port"]
        with run_server(arguments, Path(directory, "log")) as url:
            yield url
