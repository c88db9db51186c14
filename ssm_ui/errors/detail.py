"""The open pair: navigation, features, notes and explanations."""

import streamlit as st

from ssm_core.analysis.conditions import DIFFERENCE_DESCRIPTIONS, GLOSS_COLUMNS
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.registry import AUTO, resolve_model
from ssm_core.matcher.validation import detect_main_language
from ssm_ui.components.explanation import show_explanation
from ssm_ui.components.language import localise, translate
from ssm_ui.errors.review import show_review
from ssm_ui.errors.state import ErrorAnalysisState
from ssm_ui.errors.table import LABEL_KEYS, render_caption, render_pair
from ssm_ui.errors.view import update_view
from ssm_ui.shell import get_page


def _list_model_names(state: ErrorAnalysisState, first: str, second: str) -> list[str]:
    """Return the view's models but no column, with `auto` replaced by its model for the pair."""
    language = detect_main_language([first, second])
    names = (name for name in state.view.models if not is_column_model(name))
    return [resolve_model(AUTO)[language].name if name == AUTO else name for name in names]


def _show_navigation(state: ErrorAnalysisState, first: str, second: str) -> None:
    rank, row_count = state.selected_rank, len(state.rows)
    dataset_rows = state.cases.table["row"].to_numpy()
    with st.container(horizontal=True, vertical_alignment="center", key="errors_navigation"):
        # A correction can take the open pair out of the filters. Its successor then has its rank.
        anchor = state.anchor_rank or 0
        for key, target in ("previous", anchor - 1), ("next", anchor + (rank is not None)):
            is_valid = 0 <= target < row_count
            row = str(dataset_rows[state.rows[target]] + 1) if is_valid else ""
            label = translate(f"error_detail.{key}")
            st.button(label, disabled=not is_valid, on_click=update_view, args=[{"row": row}])
        if rank is None:
            st.caption(translate("error_detail.outside"))
        else:
            st.caption(translate("error_detail.rank", rank=rank + 1, count=row_count))
        query = {"a": first, "b": second, "compare": _list_model_names(state, first, second)}
        label = translate("error_detail.edit")
        st.page_link(get_page("score"), label=label, icon=":material/edit:", query_params=query)
        label, edits = translate("error_detail.close"), {"row": ""}
        st.button(
            label, icon=":material/close:", type="tertiary", on_click=update_view, args=[edits]
        )


def show_detail(state: ErrorAnalysisState, index: int) -> None:
    case = state.cases.table.iloc[index]
    first, second = case["sentence1"], case["sentence2"]
    _show_navigation(state, first, second)
    features = [
        translate("error_detail.row", row=case["row"] + 1),
        translate(f"error_detail.labelled_{LABEL_KEYS[case['label']]}"),
        translate("error_detail.overlap", overlap=case["overlap"]),
        localise(DIFFERENCE_DESCRIPTIONS[case["difference"]]),
    ]
    for column, value in state.cases.extra_columns.iloc[index].items():
        if value and column not in GLOSS_COLUMNS:
            title, text = (
                state.get_column_title(str(column)),
                state.get_value_title(str(column), value),
            )
            features.append(translate("error_detail.cell", column=title, value=text))
    st.html(
        '<div style="display: grid; gap: 0.3rem; font-size: 1.1rem; overflow-wrap: anywhere">'
        f"{render_pair(state, index, first, second)}{render_caption(' · '.join(features))}</div>"
    )
    show_review(state, case["key"], first, second)
    for model_index, model in enumerate(state.view.models):
        if not is_column_model(model):
            show_explanation(model, first, second, f"errors_explanation{model_index}")
