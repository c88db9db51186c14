"""Page configuration and navigation."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from ssm_core import access
from ssm_core.paths import get_resource_path
from ssm_ui.components.browser_events import handle_browser_events
from ssm_ui.components.language import show_language_switch, translate
from ssm_ui.components.streamlit_text import translate_streamlit_text
from ssm_ui.components.url_state import open_page_state
from ssm_ui.components.widgets import show_input_errors

# The first is the home page.
_PAGE_ICONS = {
    "overview": "home",
    "score": "compare_arrows",
    "errors": "troubleshoot",
    "results": "leaderboard",
    "papers": "menu_book",
    "training": "monitoring",
    "your_data": "upload_file",
    "label": "rule",
    "report": "slideshow",
}
_IMAGE_DIRECTORY = Path(__file__).parent / "images"
_STARTED_KEY = "shell_started"
# On a touch screen, the toolbars are always visible and would cover text.
_STYLE = """<style>
.stMainBlockContainer { padding: 4.5rem min(2.5rem, 4vw) 6rem; max-width: 1500px }
@media (max-width: 1400px) { [data-testid=stTopNavLink] { padding-inline: 0.3rem; gap: 0.25rem } }
@media (max-width: 640px) {
  [role=tablist] { flex-wrap: wrap; row-gap: 0 }
  [data-testid=stToolbar] > div > div { min-width: 0 }
}
@media (hover: none) {
  [data-testid=stElementToolbar], .modebar:not(.st-key-heatmap *) { display: none !important }
}
</style>"""


def get_page(name: str) -> st.Page:
    """Return the page `name`, for `st.page_link` and `st.switch_page`."""
    title, icon = translate(f"page_titles.{name}"), _PAGE_ICONS[name]
    script = get_resource_path("pages") / f"{name}.py"
    return st.Page(script, title=title, icon=f":material/{icon}:", url_path=name)


def _is_local_session() -> bool:
    """Return whether the server's options and the request's headers both rule out a network."""
    proxy_options = "server.baseUrlPath", "server.corsAllowedOrigins"
    return (
        access.is_loopback_address(st.get_option("server.address"))
        and not any(map(st.get_option, proxy_options))
        and access.is_local_request(st.context.headers)
    )


def run_app() -> None:
    if not _is_local_session():
        access.enable_read_only_by_default()
    st.session_state[_STARTED_KEY] = True
    st.set_page_config(translate("shell.product"), _IMAGE_DIRECTORY / "mark.svg", layout="wide")
    st.logo(_IMAGE_DIRECTORY / "logo.svg")
    # Streamlit serves its default page only at `/`, so make that a redirect to keep `/name` valid.
    home_name = next(iter(_PAGE_ICONS))
    home = st.Page(lambda: st.switch_page(get_page(home_name)), default=True, visibility="hidden")
    page = st.navigation([home, *map(get_page, _PAGE_ICONS)], position="top")
    translate_streamlit_text()
    with handle_browser_events():
        page.run()


@contextmanager
def render_page(name: str) -> Iterator[None]:
    """Show the heading of the page `name`, then run its script with `show_input_errors`."""
    if _STARTED_KEY not in st.session_state:  # a cold server runs a page without app.py
        run_app()
        st.stop()
    open_page_state(name)
    st.html(_STYLE)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(translate(f"page_titles.{name}"), anchor=False, width="content")
        st.caption(translate(f"page_subtitles.{name}"))
        if access.is_read_only():
            label, help_text = translate("shell.read_only"), translate("shell.read_only_help")
            st.badge(label, icon=":material/lock:", color="gray", help=help_text)
        show_language_switch()
    with show_input_errors():
        yield
