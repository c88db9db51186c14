"""Two models on the same pairs: a paired test, and their curves."""

from collections.abc import Mapping

import streamlit as st

from ssm_core.charts.results import plot_curves
from ssm_core.errors import InputError
from ssm_core.evaluation.metrics import LabelledScores
from ssm_core.locales.translator import Message
from ssm_core.report.findings import format_model_comparison
from ssm_ui.components.language import get_model_title, get_translator
from ssm_ui.components.url_state import bind_choice
from ssm_ui.components.widgets import escape_markdown, show_chart

_CURVES = "roc", "precision-recall", "calibration"


def show_comparison(models: Mapping[str, LabelledScores]) -> None:
    translate, names = get_translator(), list(models)
    column_indices = (index for index, name in enumerate(names) if index and models[name].column)
    default_index = next(column_indices, min(1, len(names) - 1))
    with st.container(horizontal=True, width=660):
        binding = bind_choice("results_first", names, get_model_title)
        first = st.selectbox(translate("results_comparison.first"), **binding)
        binding = bind_choice("results_second", names, get_model_title, default_index)
        second = st.selectbox(translate("results_comparison.second"), **binding)
    selected = {name: models[name] for name in (first, second)}
    if first == second:
        st.info(translate("results_comparison.same"))
    elif len({len(each.rows) + each.seen_count for each in selected.values()}) > 1:
        titles = {"first": get_model_title(first), "second": get_model_title(second)}
        raise InputError(Message("results_comparison.different_pairs", **titles))
    else:
        finding, statistics = format_model_comparison(selected, translate)
        sentences = [
            finding + translate("common.full_stop"),
            statistics,
            translate("comparison.seed"),
        ]
        st.info(escape_markdown(translate.join_sentences(sentences)))
    for column, kind in zip(st.columns(len(_CURVES)), _CURVES, strict=True):
        with column:
            title, hint = (translate(f"results_comparison.{key}") for key in (kind, f"{kind}_help"))
            st.markdown(f"**{title}**  \n:small[:gray[{hint}]]")
            show_chart(plot_curves(kind, selected, translate), kind)
            if kind == "calibration" and not all(s.has_probabilities for s in selected.values()):
                st.caption(translate("results_comparison.no_probabilities"))
