"""The table, curves and paired tests of training runs, and their model cards."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from ssm_core.charts.training import plot_history
from ssm_core.evaluation.results import RecordedResults
from ssm_core.matcher.registry import DEFAULT_MODELS
from ssm_core.training import comparison
from ssm_core.training.comparison import Run
from ssm_ui.cache.shared import cache_by_results
from ssm_ui.components.featured_models import list_visible_models, show_all_models_switch
from ssm_ui.components.language import (
    get_model_title,
    get_translator,
    localise,
    translate,
)
from ssm_ui.components.summary_table import show_summary_table
from ssm_ui.components.url_state import (
    bind_choice,
    bind_choices,
    bind_flag,
    get_bound_values,
    get_resettable_key,
    reset_on_change,
)
from ssm_ui.components.widgets import escape_markdown, show_chart, show_table_exports

_REFRESH_SECONDS = 5
_MAX_DEFAULT_RUNS = 6
_MAX_VISIBLE_ROWS = 8  # a longer table scrolls, and has export buttons
_RUNS_KEY = "training_runs"
_NUMBER_FORMATS = {
    **dict.fromkeys(["accuracy", "accuracy_margin", "auc", "dev"], "%.2f"),
    **dict.fromkeys(["pairs", "test_pairs"], "localized"),
    "minutes": "%.1f",
}
_OPTIONAL_COLUMNS = ["start", "data", "pairs", "test_set", "test_pairs", "batch_size", "seed"]
_MIN_SHOWN_P_VALUE = 0.001
_list_finished_runs = cache_by_results(comparison.list_finished_runs)


def _select_dataset(runs: dict[str, Run]) -> list[Run]:
    """Return the runs that were trained or tested on the selected data set."""
    titles = [*dict.fromkeys(title for run in runs.values() for title in (run.test_data, run.data))]
    if all(run.is_shipped for run in runs.values()) and (run := runs.get(DEFAULT_MODELS["zh"][0])):
        titles.sort(key=lambda title: title != run.data)
    title = st.selectbox(
        translate("widgets.dataset"),
        width=320,
        help=translate("training_page.dataset_help"),
        **reset_on_change(
            bind_choice("training_data", titles, localise, follows_default=True), _RUNS_KEY
        ),
    )
    return [run for run in runs.values() if title in (run.data, run.test_data)]


def _list_informative_columns(table: pd.DataFrame) -> list[str]:
    """List the columns of `table`, except blank ones, and optional ones with one shared value."""
    hidden = [name for name in _OPTIONAL_COLUMNS if table[name].nunique() == 1 < len(table)]
    hidden += [name for name in ("seeds", "loss_parameters") if not any(table[name])]
    return [name for name in table.columns if name not in hidden]


def _show_run_table(
    table: pd.DataFrame, selected: list[str], select: Callable[[list[str]], None]
) -> None:
    """Show `table` with the runs `selected` ticked. A click calls `select` with the new names."""
    rows = [index for index, name in enumerate(table.index) if name in selected]
    # After an assigned selection, the browser would send its old one again, as if it were a click.
    key = get_resettable_key(
        f"training_table_{hash(tuple(table.index))}",
        lambda grid: sorted(grid["selection"]["rows"]) == rows,
    )

    def select_rows() -> None:
        names = table.index[st.session_state[key]["selection"]["rows"]].tolist()
        kept = [name for name in selected if name in names or name not in table.index]
        select([*dict.fromkeys(kept + names)])

    titles = {name: translate(f"run_columns.{name}") for name in table.columns}
    numbers = {
        name: st.column_config.NumberColumn(titles[name], format=number_format)
        for name, number_format in _NUMBER_FORMATS.items()
    }
    st.dataframe(
        table,
        column_order=_list_informative_columns(table),
        column_config={
            **titles,
            **numbers,
            "run": st.column_config.TextColumn(titles["run"], pinned=True),
        },
        hide_index=True,
        height=35 * min(len(table), _MAX_VISIBLE_ROWS) + 38,
        key=key,
        on_select=select_rows,
        selection_default={"selection": {"rows": rows}},
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(translate("training_page.table_caption"))
        if len(table) > _MAX_VISIBLE_ROWS:
            show_table_exports(table.rename(columns=titles), "runs")


def _select_runs(runs: dict[str, Run]) -> list[Run]:
    """Show the table of one data set and a multiselect of `runs`, with one shared selection."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        listed = _select_dataset(runs)
        names = list_visible_models(runs, keep=get_bound_values(_RUNS_KEY))
        show_all_models_switch()
    table = comparison.build_run_table(listed, get_translator())
    table = table.loc[[name for name in names if name in table.index]]
    shipped_defaults = {name for names in DEFAULT_MODELS.values() for name in names}
    default = [run.name for run in listed if not run.is_shipped or run.name in shipped_defaults]
    default = default[:_MAX_DEFAULT_RUNS]
    binding = bind_choices(_RUNS_KEY, names, get_model_title, default, follows_default=True)

    def select_runs(selected: list[str]) -> None:
        st.session_state[_RUNS_KEY] = selected
        binding["on_change"]()

    if len(table):
        _show_run_table(table, st.session_state.get(_RUNS_KEY, default), select_runs)
    selected = st.multiselect(
        translate("training_page.runs"),
        placeholder=translate("widgets.choose"),
        select_all=False,
        **binding,
    )
    return [runs[name] for name in selected]


def _show_charts(selected: list[Run]) -> None:
    if not all(run.result for run in selected):
        in_progress = comparison.list_runs_in_progress()
        if any(not run.result and run.name not in in_progress for run in selected):
            st.rerun()  # a run has just ended
        selected = [in_progress.get(run.name, run) for run in selected]
    with st.container(horizontal=True):
        use_run_loss = st.toggle(
            translate("training_page.own_loss"), **bind_flag("training_own_loss")
        )
        by_time = st.toggle(translate("training_page.by_time"), **bind_flag("training_by_time"))
    metrics = ("loss", "dev_loss") if use_run_loss else ("dev_accuracy", "dev_log_loss")
    groups = comparison.group_by_dev_set(selected)
    for number, runs in enumerate(groups, 1):
        if len(groups) > 1:
            name = escape_markdown(localise(runs[0].data))
            title = translate("training_page.dev_set", number=number, count=len(groups), name=name)
            help_text = translate("training_page.dev_set_help")
            st.subheader(title, anchor=False, help=help_text)
        histories = {run.name: run.history for run in runs}
        for column, metric in zip(st.columns(2), metrics, strict=True):
            with column:
                st.markdown(f"**{translate(f'history_metrics.{metric}')}**")
                st.caption(translate(f"history_captions.{metric}"))
                chart = plot_history(histories, metric, get_translator(), by_time)
                show_chart(chart, f"{metric}_{number}")


def _format_paired_table(table: pd.DataFrame) -> pd.DataFrame:
    formatters: dict[str, Callable[[float], str]] = {
        "difference": "{:+.2f}".format,
        "p_value": lambda p: f"< {_MIN_SHOWN_P_VALUE}" if p < _MIN_SHOWN_P_VALUE else f"{p:.3f}",
        "fixed": "{:,.0f}".format,
        "broken": "{:,.0f}".format,
    }
    cells = {name: table[name].map(each, na_action="ignore") for name, each in formatters.items()}
    table = table.assign(**cells).astype(object).fillna("–")
    return table.rename(columns=lambda name: translate(f"paired_columns.{name}"))


def _show_paired_tests(runs: list[Run]) -> None:
    st.subheader(
        translate("training_page.paired_test"),
        anchor=False,
        help=translate("training_page.paired_help"),
    )
    by_name = {run.name: run for run in runs}
    # By default, the last run that is comparable with the first: the oldest of a user's runs.
    default = [run.name for run in runs if run.test_digest == runs[0].test_digest][-1]
    index = [*by_name].index(default)
    binding = bind_choice(
        "training_baseline", by_name, get_model_title, index, follows_default=True
    )
    baseline = by_name.pop(st.selectbox(translate("training_page.baseline"), width=320, **binding))
    table = comparison.build_paired_table(by_name.values(), baseline, get_translator())
    show_summary_table(_format_paired_table(table))
    st.caption(translate("training_page.paired_caption"))


def show_runs(results: RecordedResults) -> None:
    if not (runs := comparison.list_runs_in_progress() | _list_finished_runs(results)):
        return
    if not (selected := _select_runs(runs)):
        st.info(translate("training_page.no_selection"))
        return
    finished = [run for run in selected if run.result]
    interval = _REFRESH_SECONDS if len(finished) < len(selected) else None
    st.fragment(_show_charts, run_every=interval)(selected)
    if len(finished) > 1:
        _show_paired_tests(finished)
