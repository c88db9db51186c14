"""Rule-based variations of the pair, with each model's score."""

import streamlit as st

from ssm_core import Matcher
from ssm_core.analysis.model_comparison import ModelComparison
from ssm_core.analysis.variations import VARIATION_KINDS, Variation, variations
from ssm_ui.components.language import get_translator, translate
from ssm_ui.components.predictions import make_prediction, render_scores
from ssm_ui.components.sentences import render_differences
from ssm_ui.score.rows import show_pair_row


def _describe_variation(variation: Variation) -> str:
    side = "both" if variation.side is None else ("first", "second")[variation.side]
    effect = "keeps" if variation.keeps_meaning else "changes"
    return translate(f"score_variations.{side}_{effect}")


def _render_edits(variation: Variation, pair: tuple[str, str]) -> tuple[str, str]:
    """Render `variation` with its differences from the original `pair` highlighted."""
    first, _ = render_differences(variation.first, pair[0])
    second, _ = render_differences(variation.second, pair[1])
    return first, second


def show_variations(comparison: ModelComparison) -> None:
    seed = st.session_state.setdefault("variation_seed", 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(translate("score_variations.caption"))
        if st.button(translate("score_variations.refresh"), icon=":material/refresh:"):
            seed = st.session_state["variation_seed"] = seed + 1
    pair = comparison.explanations[0].sentences
    rows = variations(*pair, comparison.language, seed)
    firsts, seconds = [row.first for row in rows], [row.second for row in rows]
    results = [
        (each.info, Matcher.from_scorer(each.scorer, each.info).judge(firsts, seconds).scores)
        for each in comparison.explanations
    ]
    titles = {kind: translate(f"variation_kinds.{kind}") for kind in VARIATION_KINDS}
    for index, variation in enumerate(rows):
        predictions = [make_prediction(info, scores[index]) for info, scores in results]
        show_pair_row(
            f"variation_{variation.kind}",
            (variation.first, variation.second),
            titles.pop(variation.kind),
            _describe_variation(variation),
            render_scores(predictions),
            None if variation.side is None else _render_edits(variation, pair),
        )
    if titles:
        kinds = get_translator().join_items([*titles.values()]).lower()
        st.caption(translate("score_variations.missing", kinds=kinds))
