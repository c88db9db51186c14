"""The normalised text and tokens of a pair."""

import streamlit as st

from ssm_core.matcher.explanation import Explanation
from ssm_ui.components.language import get_translator
from ssm_ui.components.sentences import render_pair_rows, render_text, render_tokens


def show_tokenisation(explanation: Explanation) -> None:
    translate, (first, second) = get_translator(), explanation.sentences
    rows = {translate("score_tokens.normalised"): (render_text(first), render_text(second))}
    for unit, (first_tokens, second_tokens) in explanation.tokenisations.items():
        rows[translate.get_term("token_units", unit, unit)] = (
            render_tokens(first_tokens),
            render_tokens(second_tokens),
        )
    st.html(render_pair_rows(rows))
    st.caption(translate("score_tokens.caption"))
