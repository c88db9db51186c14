"""An editable pair, scored by the model that the headline figures describe."""

import streamlit as st

from ssm_core import InputError, Matcher
from ssm_ui.components.language import translate
from ssm_ui.components.pair_input import show_example_buttons, show_pair_inputs
from ssm_ui.components.predictions import show_predictions
from ssm_ui.components.widgets import show_warning
from ssm_ui.shell import get_page


@st.fragment
def show_live_pair() -> None:
    first, second = show_pair_inputs()
    show_example_buttons()
    result_column, link_column = st.columns(2, vertical_alignment="center")
    with link_column:
        st.page_link(
            get_page("score"),
            label=translate("overview.score_link"),
            icon=":material/arrow_forward:",
        )
    with result_column:
        try:
            with st.spinner(translate("overview.loading")):  # visible only after half a second
                explanation = Matcher.load().explain(first, second)
            show_predictions([explanation])
        except InputError as error:
            show_warning(error)
