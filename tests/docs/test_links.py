"""Check that every relative link in the documentation names an existing file and heading."""

import re
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parents[2]
PAGE_PATHS = sorted(
    path
    for pattern in ("*.md", "docs/*.md", "examples/*.md")
    for path in PROJECT_ROOT.glob(pattern)
)
RELATIVE_LINK = re.compile(r"]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)")


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings of the page at `path`."""
    headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", PAGE_PATHS, ids=lambda path: str(path.relative_to(PROJECT_ROOT)))
def test_relative_links_resolve(path):
    for target, anchor in RELATIVE_LINK.findall(path.read_text("utf-8")):
        target_path = path.parent / target if target else path
        assert target_path.exists()
        assert not anchor or anchor in list_anchors(target_path)
