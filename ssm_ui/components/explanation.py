"""A model's explanation of one pair's score."""

from html import escape

import streamlit as st

from ssm_core import Matcher
from ssm_core.analysis.reasons import Reason, find_reason
from ssm_core.locales.translator import Translator
from ssm_core.matcher.explanation import MAX_OCCLUSION_SPANS, Explanation
from ssm_core.report.reason_findings import format_reason
from ssm_ui.components.heatmaps import show_cross_sentence_heatmap
from ssm_ui.components.language import get_translator
from ssm_ui.components.predictions import show_predictions
from ssm_ui.components.sentences import render_word_importance
from ssm_ui.components.widgets import show_input_errors

_PHRASE = """
<div class="phrase" style="display: grid; grid-template-rows: 1fr 1fr 1.1rem; max-width: 100%;
     padding: 2px; border: 2px {border}; border-radius: 6px">
  <div>{first}</div><div>{second}</div>
  <small style="font-size: 0.75rem; padding: 0 3px">{footer}</small>
</div>
"""
_REASON = """
<p class="reason" style="font-size: 1.1rem; font-weight: 600;
   overflow-wrap: anywhere">{sentence}</p>
<div style="display: flex; flex-wrap: wrap; gap: 1rem 2px; text-align: center; font-size: 1.1rem;
     line-height: 1.4">{phrases}</div>
<div style="font-size: 0.8rem; opacity: 0.75; margin-top: 6px">{legend}</div>
"""


def _render_phrases(explanation: Explanation, reason: Reason, translate: Translator) -> str:
    first_words, second_words = render_word_importance(explanation)
    columns = []
    for phrase in reason.phrases:
        border = "dashed #8a8f9899" if phrase.differs else "solid transparent"
        score = reason.scores_without.get(phrase)
        columns.append(
            _PHRASE.format(
                border="solid currentColor" if phrase == reason.main_difference else border,
                first="".join(first_words[index] for index in phrase.first),
                second="".join(second_words[index] for index in phrase.second),
                footer="" if score is None else translate("reasons.without", score=score),
            )
        )
    return "".join(columns)


def show_reason(explanation: Explanation, key: str) -> None:
    """Name the deciding difference above the aligned words. A long pair needs a click first."""
    translate = get_translator()
    if explanation.is_identical:
        st.caption(translate("reasons.identical"))
        return
    is_long = max(map(len, explanation.tokens)) > MAX_OCCLUSION_SPANS
    if is_long and not st.button(translate("reasons.explain_long"), f"{key}_explain"):
        st.caption(translate("reasons.explain_long_help", limit=MAX_OCCLUSION_SPANS))
        return
    reason = find_reason(explanation)
    st.html(
        _REASON.format(
            sentence=escape(format_reason(explanation, reason, translate)),
            phrases=_render_phrases(explanation, reason, translate),
            legend=translate("reasons.legend"),
        )
    )


def show_explanation(model_name: str, first: str, second: str, key: str) -> None:
    """Show the prediction, reason and heatmap of `model_name`, or its error."""
    with show_input_errors():
        explanation = Matcher.load(model_name).explain(first, second)
        show_predictions([explanation])
        show_reason(explanation, key)
        show_cross_sentence_heatmap(explanation, f"{key}_heatmap")
