"""The papers' claims, each with its verdict and evidence."""

import streamlit as st

from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.claims import Verdict, compute_seed_range, evaluate_claims
from ssm_core.locales.translator import Translator
from ssm_core.report.findings import format_model_title
from ssm_ui.cache.shared import get_recorded_results

_BADGES = {
    Verdict.REPRODUCED: ":blue-badge[:material/check: {}]",
    Verdict.INCONCLUSIVE: ":gray-badge[:material/question_mark: {}]",
    Verdict.NOT_REPRODUCED: ":orange-badge[:material/close: {}]",
}


def show_claims(translate: Translator) -> None:
    results = get_recorded_results()
    if (seed_range := compute_seed_range(results)) is None:
        seed_note = translate("paper_claims.one_seed")
    else:
        seed_note = translate("paper_claims.seed_range", points=100 * seed_range)
    st.caption(translate.join_sentences([translate("paper_claims.sampling"), seed_note]))
    previous_corpus = None
    for claim, corpus, source, verdict, comparisons in evaluate_claims(results):
        if corpus != previous_corpus:
            st.subheader(CORPORA[corpus].title, anchor=False)
            previous_corpus = corpus
        badge = _BADGES[verdict].format(translate(f"claims.{verdict.name.lower()}"))
        source = source or translate("claims.own_source")
        with st.expander(f"**{translate(f'claims.{claim}')}** :gray[{source}] {badge}"):
            lines = []
            for kind, _, names, values in comparisons:
                titles = [format_model_title(name, translate) for name in names]
                lines.append(translate(f"claim_comparisons.{kind}", models=titles, **values))
            st.markdown("\n".join(f"- {line}" for line in lines))
