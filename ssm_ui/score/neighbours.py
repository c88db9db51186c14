"""The most similar labelled pairs in the user's saved data sets."""

import streamlit as st

from ssm_core.analysis.nearest_pairs import PairIndex, read_labelled_pairs
from ssm_core.evaluation.datasets import get_dataset_version
from ssm_core.matcher.explanation import Explanation
from ssm_core.storage.datasets import has_labels, list_datasets
from ssm_ui.components.language import translate
from ssm_ui.score.rows import show_pair_row


@st.cache_resource(max_entries=1, show_spinner=False)
def _build_index(versions: dict[str, str]) -> PairIndex:
    return PairIndex(read_labelled_pairs(list(versions)))


def show_neighbours(explanation: Explanation) -> None:
    versions = {name: get_dataset_version(name) for name in list_datasets() if has_labels(name)}
    if not versions:
        st.info(translate("score_neighbours.no_datasets"))
        return
    st.caption(translate("score_neighbours.caption"))
    with st.spinner(translate("score_neighbours.loading")):
        nearest = _build_index(versions).find_nearest_pairs(*explanation.sentences)
    if nearest.empty:
        st.caption(translate("score_neighbours.none"))
    for index, row in enumerate(nearest.to_dict("records")):
        label = translate(f"score_neighbours.{'match' if row['label'] else 'no_match'}")
        note = translate(
            "score_neighbours.note", dataset=row["dataset"], similarity=row["similarity"]
        )
        show_pair_row(f"neighbour_{index}", (row["sentence1"], row["sentence2"]), label, note)
