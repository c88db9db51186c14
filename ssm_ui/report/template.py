"""The uploaded PowerPoint template, stored in the session."""

from functools import partial

import streamlit as st

from ssm_core.report.options import MAX_TEMPLATE_MEGABYTES
from ssm_ui.components.language import translate
from ssm_ui.components.widgets import escape_markdown, show_input_errors

_STATE_KEY = "report_template"  # an uploader's own state does not outlive a page switch


def select_template() -> bytes | None:
    """Return the uploaded template as `read_template` does, or None for the built-in one."""
    if _STATE_KEY in st.session_state:
        name, template = st.session_state[_STATE_KEY]
        st.caption(translate("report_page.template_name", name=escape_markdown(name)))
        remove_template = partial(st.session_state.pop, _STATE_KEY, None)
        st.button(translate("report_page.remove_template"), on_click=remove_template)
        return bytes(template)
    file = st.file_uploader(
        translate("report_page.template"),
        key=f"{_STATE_KEY}_file",
        max_upload_size=MAX_TEMPLATE_MEGABYTES,
        help=translate("report_page.template_help"),
    )
    if file:
        from ssm_core.report.slides.template import read_template  # imports python-pptx

        with show_input_errors():
            st.session_state[_STATE_KEY] = file.name, read_template(file.getvalue(), file.name)
            st.rerun()
    return None
