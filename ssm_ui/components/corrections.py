"""The number of corrected labels, and the switch to the original ones."""

import streamlit as st

from ssm_core.evaluation.corrections import count_corrections
from ssm_core.storage.datasets import list_datasets
from ssm_ui.cache.shared import get_dataset_pairs
from ssm_ui.components.language import translate
from ssm_ui.components.url_state import bind_flag

ORIGINAL_LABELS_KEY = "original_labels"  # has no page prefix, so that all pages share the switch


def show_label_switch(data: str) -> bool:
    """Return whether to use the original labels of `data`. Show nothing if it has no correction."""
    if data not in list_datasets() or not (count := count_corrections(get_dataset_pairs(data))):
        return False
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        label, help_text = translate("label_switch.title"), translate("label_switch.help")
        original_labels = st.toggle(label, help=help_text, **bind_flag(ORIGINAL_LABELS_KEY))
        status = "ignored" if original_labels else "applied"
        st.caption(translate(f"label_switch.{status}", count=count), width="content")
    return original_labels
