"""DFF's five losses, and the accuracy that each one reaches."""

import streamlit as st

from ssm_core.evaluation.published import PAPER_ACCURACY
from ssm_core.evaluation.results import filter_by_corpus
from ssm_core.locales.names import LOSS_NAMES, UNIT_NAMES
from ssm_core.locales.translator import Translator
from ssm_core.report.findings import list_training_size_notes
from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.html_table import render_row, show_table
from ssm_ui.papers.stages import Formula, format_formulas
from ssm_ui.papers.tables import render_figures, render_header
from ssm_ui.shell import get_page

_FORMULAS = {
    "m": [Formula(r"L_\mathrm{m} = (y - \hat y)^2", "11")],
    "im": [Formula(r"L_\mathrm{im} = (1 - k) L_\mathrm{m} + k (1/r - \hat y)^2", "12")],
    "c": [Formula(r"L_\mathrm{c} = -y \log \hat y - (1 - y) \log(1 - \hat y)", "13")],
    "ic": [
        Formula(r"L_\mathrm{ic} = \lambda L_\mathrm{c}", "14"),
        Formula(r"\theta(x) = (1 + \operatorname{sgn} x) / 2", "15"),
        Formula(r"\lambda = 1 - \theta(y \hat y + (1 - y)(1 - \hat y) - m)", "16"),
    ],
    "o": [
        Formula(
            r"L_\mathrm{o} = (1 - p - q) L_\mathrm{m} + p (0.5 - \hat y)^2 + q L_\mathrm{ic}", "17"
        )
    ],
}


def _show_accuracy_table(translate: Translator) -> None:
    results = {
        name: each for name, each in get_recorded_results().items() if name in PAPER_ACCURACY
    }
    accuracies = {
        name: each.compute_uncalibrated_accuracy("test") for name, each in results.items()
    }
    rows = []
    for loss in LOSS_NAMES:
        names = [f"dff-{loss}-{unit}" for unit in UNIT_NAMES]
        cells = [render_figures(PAPER_ACCURACY[name], accuracies.get(name)) for name in names]
        rows.append(render_row(translate(f"loss_titles.{loss}"), cells))
    headers = [render_header(translate(f"paper_losses.{unit}"), translate) for unit in UNIT_NAMES]
    st.subheader(translate("paper_losses.accuracy"), anchor=False)
    show_table(["", *headers], rows)
    notes = list_training_size_notes(filter_by_corpus(results, "quora"), translate)
    st.caption(translate.join_sentences([translate("paper_losses.caption"), *notes]))


def show_losses(translate: Translator) -> None:
    st.markdown(translate("paper_losses.introduction", label="$y$", output=r"$\hat y$"))
    formula_column, table_column = st.columns(2, gap="large")
    for loss, formulas in _FORMULAS.items():
        formula_column.container(key=f"stage_{loss}").markdown(
            f"**{translate(f'loss_titles.{loss}')}**  \n{translate(f'loss_descriptions.{loss}')}"
            f"\n\n{format_formulas(formulas, translate)}"
        )
    with table_column:
        _show_accuracy_table(translate)
        st.page_link(
            get_page("training"),
            label=translate("paper_losses.explorer"),
            icon=":material/arrow_forward:",
            query_params={"tab": "Loss explorer"},
        )
