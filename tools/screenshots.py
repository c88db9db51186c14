"""Take the manual's screenshots from a cold server with no corpus:

python -m tools.screenshots [--dark] [--size 1920 1080] [--out DIRECTORY] [PAGE...]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from ssm_core.data.pairs import read_pairs
from ssm_core.tables.writer import serialise_table
from tools.local_server import PROJECT_DIRECTORY, launch_chromium, serve_app, wait_until_drawn

_QUEUE_TIMEOUT_MS = 120_000


def _open_label_queue(page: Any) -> None:
    """Upload the sample pairs without their labels, and save them as a data set."""
    pairs = read_pairs(PROJECT_DIRECTORY / "examples" / "labelled.csv").drop(columns="label")
    page.locator("input[type=file]").set_input_files(
        {"name": "shop.csv", "mimeType": "text/csv", "buffer": serialise_table(pairs, ".csv")}
    )
    page.get_by_role("button", name="Save data set").click()
    page.locator(".pair .sentence").first.wait_for(timeout=_QUEUE_TIMEOUT_MS)
    wait_until_drawn(page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=["score", "errors", "papers", "label"])
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--size", nargs=2, type=int, default=[1280, 1080])
    parser.add_argument("--out", type=Path, default=PROJECT_DIRECTORY / "docs" / "images")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        serve_app(Path(directory, "home"), Path(directory, "log")) as url,
        launch_chromium() as browser,
    ):
        page = browser.new_page(
            viewport=dict(zip(["width", "height"], options.size, strict=True)),
            color_scheme="dark" if options.dark else "light",
        )
        for name in options.pages:
            page.goto(f"{url}/{name}")
            wait_until_drawn(page)
            if name == "label":
                _open_label_queue(page)
            page.screenshot(path=options.out / f"{name}.png")


if __name__ == "__main__":
    main()
