"""The tab that starts a training run and shows its progress and result."""

import streamlit as st

from ssm_core.access import is_read_only
from ssm_core.charts.training import plot_history
from ssm_core.locales.translator import Message
from ssm_core.storage.catalogue import CheckpointEntry, list_checkpoints
from ssm_core.storage.config import translate_checkpoint_errors
from ssm_core.storage.finetuning import FINETUNING_FILE, FinetuningOutcome, read_finetuning_result
from ssm_core.storage.history import History
from ssm_core.training import background
from ssm_core.training.comparison import get_source_title
from ssm_core.training.lesson import MIN_PAIRS
from ssm_ui.components import widgets
from ssm_ui.components.language import (
    get_language,
    get_model_title,
    get_translator,
    localise,
    translate,
)
from ssm_ui.components.summary_table import show_summary_table
from ssm_ui.components.widgets import escape_markdown, show_input_errors
from ssm_ui.shell import get_page
from ssm_ui.your_data.training_form import show_training_form


def _show_curves(name: str, history: History) -> None:
    for column, metric in zip(st.columns(2), ("loss", "dev_accuracy"), strict=True):
        chart = plot_history({name: history}, metric, get_translator())
        max_epoch = history.planned_epochs * 1.03
        chart.update_layout(showlegend=False, height=280, margin_b=70, xaxis_range=[0, max_epoch])
        if metric == "dev_accuracy":
            chart.update_yaxes(autorangeoptions={"clipmax": 1.02})
        with column:
            if metric == "loss" or history.epochs:
                widgets.show_chart(chart, f"finetune_{metric}")
            else:
                st.caption(translate("finetuning_tab.no_dev_accuracy"))


@st.fragment(run_every=1.5)
@show_input_errors()
def _show_run_progress() -> None:
    run = background.get_current_run()
    if run is None or run.state != "running":
        st.rerun()
    key = "finetuning_tab.training" if run.from_scratch else "finetuning_tab.finetuning"
    st.subheader(translate(key, name=escape_markdown(run.name)), anchor=False)
    st.progress(run.progress, localise(run.format_stage()))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(translate("finetuning_tab.cancel"), icon=":material/stop:"):
            background.cancel_run()
        st.caption(translate("finetuning_tab.continues"))
    if (history := run.history).losses:
        _show_curves(run.name, history)


def _show_result(entry: CheckpointEntry) -> None:
    result = read_finetuning_result(entry.directory)
    assert result
    by_outcome = {FinetuningOutcome.IMPROVED: st.success, FinetuningOutcome.DEGRADED: st.warning}
    show_message = by_outcome.get(result.outcome, st.info)
    show_message(escape_markdown(result.verdict(get_language())))
    show_summary_table(result.build_metric_table(get_language()))
    origin = translate(
        "finetuning_tab.from_recipe" if result.recipe else "finetuning_tab.from_model",
        start=get_model_title(result.recipe or result.base),
        threshold=entry.config.calibration.threshold,
    )
    notes = [
        translate("finetuning_tab.metrics"),
        origin,
        *result.parts.format_summary(),
        result.format_forgetting(get_language()),
    ]
    st.caption(escape_markdown(get_translator().join_sentences(notes)))
    label = translate("finetuning_tab.try", name=escape_markdown(entry.name))
    data = get_source_title(result.parts.test_source or result.parts.source)
    with st.container(horizontal=True):
        st.page_link(get_page("score"), label=label, query_params={"compare": entry.name})
        st.page_link(
            get_page("training"),
            label=translate("finetuning_tab.compare"),
            query_params={"data": data},
        )
    with translate_checkpoint_errors(entry.directory):
        history = History.read_from(entry.directory)
    _show_curves(entry.name, history)


def show_finetuning() -> None:
    if is_read_only():
        st.markdown(translate("finetuning_tab.introduction", count=MIN_PAIRS))
        widgets.show_read_only_notice(translate("finetuning_tab.read_only"))
        return
    run = background.get_current_run()
    if run and run.state == "running":
        _show_run_progress()
        return
    models = list_checkpoints()[0]
    finetuned = {
        entry.name: entry for entry in models if (entry.directory / FINETUNING_FILE).exists()
    }
    if run and run.state == "done" and run.name in finetuned:
        st.subheader(
            translate("finetuning_tab.ready", name=escape_markdown(run.name)), anchor=False
        )
        _show_result(finetuned[run.name])
        st.button(translate("finetuning_tab.another"), on_click=background.dismiss_run)
        return
    if run and run.state != "done":
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.show_warning(run.problem or Message("finetuning_tab.cancelled", name=run.name))
            st.button(translate("finetuning_tab.dismiss"), on_click=background.dismiss_run)
    show_training_form(models)
    if finetuned:
        expander = st.expander(
            translate("finetuning_tab.trained_models"), key="tuned", on_change="rerun"
        )
        if expander.open:
            with expander:
                name = widgets.select_model(
                    translate("finetuning_tab.trained_model"), [*finetuned], "tuned_name", width=320
                )
                _show_result(finetuned[name])
