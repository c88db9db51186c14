"""The Score page: type a pair, and see each model's prediction and its explanation."""

import streamlit as st

from ssm_core.matcher.registry import list_models
from ssm_ui.components.pair_input import select_models, show_example_buttons
from ssm_ui.components.widgets import show_warning
from ssm_ui.score.comparison import show_live_comparison
from ssm_ui.score.save_pair import show_link_popover, show_save_popover
from ssm_ui.shell import render_page

# On a phone, the examples take a whole row instead of sharing one with the popovers.
# Streamlit shows the link's copy button only on hover.
_STYLE = """<style>
@media (max-width: 640px) { .st-key-toolbar > :first-child { flex-basis: 100% } }
.stCode > div { opacity: 1; visibility: visible }
.stCode pre { padding-right: 3rem }
</style>"""

with render_page("score"):
    st.html(_STYLE)
    models, errors = list_models()
    inputs = st.container()
    toolbar = st.container(key="toolbar", horizontal=True, vertical_alignment="center")
    outputs = st.container()
    with toolbar:
        show_example_buttons()
        model_names = select_models(models)
    with inputs:
        first, second = show_live_comparison(model_names, outputs)
    with toolbar:
        show_link_popover(first, second, model_names)
        show_save_popover(first, second, model_names)
    for error in errors:
        show_warning(error)
