"""The loss explorer."""

from dataclasses import replace

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.charts.training import plot_losses
from ssm_core.locales.names import LOSS_NAMES
from ssm_core.models.config import LossConfig
from ssm_core.training.hyperparameters import LOSS_PARAMETERS, PARAMETER_RANGES
from ssm_ui.components.language import (
    get_translator,
    translate,
)
from ssm_ui.components.losses import bind_loss_parameter, get_loss_title
from ssm_ui.components.url_state import bind_choice
from ssm_ui.components.widgets import show_chart, show_read_only_notice
from ssm_ui.shell import get_page


def _show_training_link(values: dict[str, float]) -> None:
    """Link to the training form, with the selected loss and those of `values` that it uses."""
    if is_read_only():
        show_read_only_notice(translate("loss_explorer.read_only"))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        losses = bind_choice("training_loss", LOSS_NAMES, get_loss_title, [*LOSS_NAMES].index("o"))
        loss = st.selectbox(translate("loss_explorer.loss"), width=320, **losses)
        parameters = {name: f"{values[name]:g}" for name in LOSS_PARAMETERS[loss]}
        st.page_link(
            get_page("your_data"),
            label=translate("loss_explorer.train"),
            icon=":material/play_arrow:",
            query_params={"task": "Fine-tune", "loss": loss, **parameters},
        )


def show_losses() -> None:
    st.caption(translate("loss_explorer.caption"))
    defaults, values = LossConfig(), {}
    titles = [translate("common.no_match"), translate("common.match")]
    labels = bind_choice("training_label", [1, 0], titles.__getitem__)
    label = st.radio(translate("loss_explorer.label"), horizontal=True, **labels)
    with st.container(horizontal=True, gap="medium"):
        for name in PARAMETER_RANGES:
            values[name] = st.slider(
                **bind_loss_parameter("training", name, getattr(defaults, name))
            )
    charts = plot_losses(replace(defaults, **values), label, get_translator())
    for column, key, chart in zip(st.columns(2), ("losses", "gradients"), charts, strict=True):
        with column:
            show_chart(chart, key)
    _show_training_link(values)
