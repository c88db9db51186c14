"""What the records say about each kind of pair."""

import pandas as pd
import streamlit as st

from ssm_core.evaluation.challenge import TARGET_KINDS_TOTAL
from ssm_core.evaluation.results import RecordedResults, build_kind_table
from ssm_core.locales.names import get_kind_title
from ssm_ui.components.language import get_model_title, get_translator, translate
from ssm_ui.components.sortable_table import show_grid

_NEUTRAL_ACCURACY = 75  # per cent; midway between guessing and no errors


def _format_cell_style(accuracy: float) -> str:
    """Return a background: blue above `_NEUTRAL_ACCURACY`, and orange below it."""
    excess = (accuracy - _NEUTRAL_ACCURACY) / (100 - _NEUTRAL_ACCURACY)
    colour = "0, 114, 178" if excess > 0 else "213, 94, 0"
    return f"background-color: rgba({colour}, {min(0.25 * abs(excess), 0.6):.2f})"


def _format_kind(kind: str) -> str:
    if kind == TARGET_KINDS_TOTAL:
        return translate("results_page.kinds_total")
    return get_translator().get_term("kinds", kind, get_kind_title(kind))


def show_kinds(results: RecordedResults) -> None:
    translator, accuracies = get_translator(), build_kind_table(results)
    st.caption(translate("results_page.kinds"))
    kinds, models = accuracies.index, list(accuracies.columns)
    texts = {
        "kind title": [*map(_format_kind, kinds)],
        "kind description": [translator.get_term("kind_descriptions", kind, "") for kind in kinds],
    }  # a model name has no space
    titles = {
        "kind title": translate("results_columns.kind"),
        **{name: get_model_title(name) for name in models},
        "kind description": translate("results_columns.description"),
    }
    config = dict.fromkeys(models, st.column_config.NumberColumn(format="%.1f"))
    styles: pd.DataFrame = accuracies.map(_format_cell_style, na_action="ignore")
    show_grid(accuracies.assign(**texts)[list(titles)], titles, config, styles)
    st.caption(translate("challenge.caveat"))
