"""The tab that scores a file and, if it has labels, evaluates models on it."""

from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from ssm_core.analysis.scored_files import ScoringSummary, append_score_columns
from ssm_core.data.score_columns import name_score_columns
from ssm_core.evaluation.metrics import Metrics, get_metric_estimates
from ssm_core.evaluation.scoring import (
    USER_DATA_BASELINES,
    DatasetPredictions,
    attach_labels,
    score_dataset,
)
from ssm_core.locales.names import is_column_model
from ssm_core.matcher.notes import format_threshold
from ssm_core.matcher.registry import AUTO, get_model_fingerprint, list_models
from ssm_core.matcher.scorers.column import list_column_models
from ssm_core.storage.finetuning import format_estimate
from ssm_ui.cache.session import get_session_result
from ssm_ui.components.featured_models import sort_models
from ssm_ui.components.language import (
    get_language,
    get_model_title,
    get_translator,
    localise,
    translate,
)
from ssm_ui.components.leakage import show_leakage_notes
from ssm_ui.components.metrics import format_metric_glossary
from ssm_ui.components.pair_file import PairFile, select_pair_file
from ssm_ui.components.summary_table import show_summary_table
from ssm_ui.components.upload import localise_notes
from ssm_ui.components.widgets import (
    escape_markdown,
    select_model,
    show_input_errors,
    show_warning,
)
from ssm_ui.your_data.datasets import show_download_menu, show_save_form
from ssm_ui.your_data.score_columns import select_score_columns

_MAX_AUTOMATIC_ROWS = 2_000  # a longer file is scored only on a click
_MAX_DISPLAYED_ROWS = 1_000


def _get_predictions(file: PairFile, model: str) -> DatasetPredictions:
    by_model: dict[str, DatasetPredictions] = get_session_result("scores", file.version, dict)
    version = repr((get_model_fingerprint(model), is_column_model(model) and file.pairs.attrs))
    placeholder = st.empty()
    if version not in by_model:
        title = escape_markdown(get_model_title(model))
        text = translate("scoring_tab.progress", count=len(file.pairs), model=title)
        show_progress = partial(placeholder.progress, text=text)
        by_model[version] = score_dataset(model, file.pairs, show_progress)
        placeholder.empty()
    return by_model[version]


def _confirm_scoring(file: PairFile) -> bool:
    if (
        len(file.pairs) <= _MAX_AUTOMATIC_ROWS
        or st.session_state.get("confirmed_file") == file.version
    ):
        return True
    confirm = partial(st.session_state.update, confirmed_file=file.version)
    label = translate("scoring_tab.start", count=len(file.pairs))
    st.button(label, type="primary", on_click=confirm)
    return False


def _show_summary(summary: ScoringSummary) -> None:
    matches = translate("scoring_tab.matches", matches=summary.match_count, count=summary.row_count)
    thresholds = (
        translate(
            "scoring_tab.threshold",
            model=escape_markdown(get_model_title(name)),
            threshold=format_threshold(threshold),
        )
        for name, threshold in summary.thresholds.items()
    )
    st.markdown(" ".join([f"**{matches}**", *thresholds]))
    if warnings := summary.format_warnings(get_language()):
        show_warning("  \n".join(warnings))


def _show_scores(file: PairFile, model: str) -> None:
    predictions = _get_predictions(file, model)

    def build_results() -> tuple[pd.DataFrame, ScoringSummary]:
        summary = ScoringSummary()
        summary.add_chunk(file.table, predictions)
        return append_score_columns(file.table, predictions), summary

    version = file.version, get_model_fingerprint(model)
    scored, summary = get_session_result("scored", version, build_results)
    _show_summary(summary)
    visible = scored
    if summary.rejections and st.toggle(
        translate("scoring_tab.only_refused"), key="score_refused", persist_state="session"
    ):
        visible = scored[scored["note"] != ""]
    visible = visible.head(_MAX_DISPLAYED_ROWS)
    verdicts = {1: translate("common.match"), 0: translate("common.no_match")}
    visible = visible.assign(
        match=visible["match"].map(verdicts), note=localise_notes(visible["note"])
    )
    output_columns = ["score", "match"]
    if predictions.needs_review is not None:
        output_columns.append("review")
    output_columns += list(scored.columns[: file.table.shape[1]])
    st.dataframe(
        visible.set_axis(pd.Index(visible.index + 1, name=translate("scoring_tab.row"))),
        column_order=[*output_columns, "note"] if summary.rejections else output_columns,
        column_config={
            "score": st.column_config.ProgressColumn(
                translate("scoring_tab.score"),
                format="%.3f",
                min_value=0,
                max_value=1,
                width=110,
            ),
            "match": translate("scoring_tab.verdict"),
            "review": st.column_config.CheckboxColumn(translate("scoring_tab.review")),
            "note": st.column_config.TextColumn(translate("scoring_tab.note"), width="large"),
        },
        height=min(35 * len(visible) + 38, 320),
        placeholder="",
    )
    if len(visible) == _MAX_DISPLAYED_ROWS < summary.row_count:
        st.caption(translate("scoring_tab.truncated", count=_MAX_DISPLAYED_ROWS))
    show_download_menu(scored, f"{Path(file.name).stem}-scored", translate("scoring_tab.download"))


def _build_metric_row(model: str, metrics: Metrics) -> dict[str, str]:
    estimates = get_metric_estimates(metrics)
    return {
        translate("scoring_tab.model"): get_model_title(model),
        **{
            translate(f"metric_names.{key}"): localise(format_estimate(estimates[key]))
            for key in estimates
        },
        translate("scoring_tab.pairs"): f"{metrics.n:,}",
    }


def _show_metrics(file: PairFile, model: str, models: list[str]) -> None:
    other_models = st.multiselect(
        translate("scoring_tab.compare"),
        [name for name in models if name not in (AUTO, model)],
        format_func=get_model_title,
        key="score_others",
        placeholder=translate("scoring_tab.other_models"),
        select_all=False,
        persist_state="session",
        width=520,
    )
    rows, refused_counts = [], []
    columns = list_column_models(file.pairs)
    for name in dict.fromkeys([model, *other_models, *columns, *USER_DATA_BASELINES]):
        with show_input_errors():  # the other models are shown if this one has seen every pair
            scores = attach_labels(_get_predictions(file, name), file.pairs)
            show_leakage_notes(name, scores)
            rows.append(_build_metric_row(name, scores.metrics))
            refused_counts.append(scores.metrics.refused)
    if not rows:
        return
    table = pd.DataFrame(rows)
    sentences = [translate("scoring_tab.labelled", count=file.pairs["label"].count())]
    if any(refused_counts):
        table[translate("scoring_tab.refused")] = [f"{count:,}" for count in refused_counts]
        sentences.append(translate("evaluation.refused"))
    show_summary_table(table)
    if unlabelled_count := int(file.pairs["label"].isna().sum()):
        sentences.append(translate("scoring_tab.unlabelled", count=unlabelled_count))
    st.caption(get_translator().join_sentences(sentences))


def show_scoring() -> None:
    file = select_pair_file(translate("scoring_tab.prompt"))
    if file is None:
        return
    st.subheader(
        translate("scoring_tab.scores"), anchor=False, help=translate("scoring_tab.scores_help")
    )
    models = sort_models([AUTO, *list_models()[0]])
    model = select_model(translate("scoring_tab.model"), models, "score_model", width=320)
    if _confirm_scoring(file):
        _show_scores(file, model)
        if "label" in file.pairs:
            st.subheader(
                translate("scoring_tab.metrics"), anchor=False, help=format_metric_glossary()
            )
            columns = select_score_columns(file.pairs, file.version)
            file = file._replace(pairs=name_score_columns(file.pairs, columns))
            _show_metrics(file, model, models)
    show_save_form(file, model)
