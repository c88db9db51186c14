"""The server side of `browser_events.js`, which keeps clicks from overtaking typed input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from ssm_ui.components.language import translate

_KEY = "browser_events"
_MAX_TEXT_MEGABYTES = 20  # Streamlit closes the WebSocket past `server.maxWidgetStateSize`, 25 MB
_CONTAINER_STYLE = "<style>div:has(> .st-key-browser_markers) { display: none }</style>"

_component = st.components.v2.component(
    _KEY, js=Path(__file__).with_suffix(".js").read_text("utf-8")
)


def _show_size_error() -> None:
    message = translate("upload.oversized", megabytes=_MAX_TEXT_MEGABYTES)
    st.toast(message, icon=":material/warning:", duration="long")


@contextmanager
def handle_browser_events() -> Iterator[None]:
    """Mount the script, and acknowledge its latest request before and after the block."""
    st.html(_CONTAINER_STYLE)
    with st.container(key="browser_markers"):
        events = _component(
            key=_KEY,
            data={"maxTextBytes": _MAX_TEXT_MEGABYTES * 2**20},
            on_request_change=st.rerun,  # the request may arrive in a fragment's rerun
            on_oversized_change=lambda: None,
        )
        marker = st.empty()
    if events.get("oversized"):
        _show_size_error()
    if request := events.get("request"):
        marker.html(f'<i data-received="{int(request)}"></i>')
    yield
    if request:
        marker.html(f'<i data-received="{int(request)}" data-rendered="{int(request)}"></i>')
