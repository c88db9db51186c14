"""The papers' settings and corpora, beside ours."""

from dataclasses import replace
from html import escape

import streamlit as st

from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.published import PUBLISHED_SPLIT_SIZES
from ssm_core.locales.translator import Translator
from ssm_core.matcher.registry import PAPER_MODELS
from ssm_core.models.config import LossConfig, NetworkConfig, Schedule
from ssm_core.report.findings import format_model_title
from ssm_core.storage.config import ModelConfig
from ssm_core.storage.paper_record import read_paper_record
from ssm_core.training.recipes import find_recipe
from ssm_ui.cache.shared import get_recorded_results
from ssm_ui.components.html_table import render_comparison, render_group_row, render_row, show_table
from ssm_ui.components.url_state import bind_choice
from ssm_ui.papers.tables import render_header

# The differences in code, which no configuration records.
_DEPARTURES = {
    "dff": ["length", "padding", "initialisation"],
    "mgfsn": ["order", "pooling"],
}


def _describe_settings(
    network: NetworkConfig, loss: LossConfig, schedule: Schedule, translate: Translator
) -> dict[str, str]:
    is_frozen = bool(network.frozen) or schedule.table_rate == 0
    loss_text = translate(f"loss_titles.{loss.name}")
    if loss.name == "o":
        loss_text = translate("setting_values.hybrid", p=loss.p, q=loss.q, m=loss.m)
    embedding_keys = ["frozen" if is_frozen else "trained", *(["zipf"] if network.zipf else [])]
    if unfrozen_epochs := schedule.epochs - schedule.frozen_epochs:
        embedding_keys[0] = "trained_late"
    settings = {
        "embedding_training": translate("common.semicolon").join(
            translate(f"setting_values.{key}", count=unfrozen_epochs) for key in embedding_keys
        ),
        "width": str(network.width),
        "dropout": f"{network.dropout:g}",
        "loss": loss_text,
        "optimiser": "Muon" if schedule.muon else "AdamW" if schedule.weight_decay else "Adam",
        "weight_decay": f"{schedule.weight_decay:g}",
        "learning_rate": f"{schedule.learning_rate:g}",
        "schedule": translate(
            f"setting_values.{'anneal' if schedule.anneal else 'plateau'}",
            reduce=schedule.patience // 2,
            stop=schedule.patience,
        ),
        "batch_size": str(schedule.batch_size),
        "epochs": str(schedule.epochs),
    }
    if network.architecture == "dff":
        key = "lstm_last_epochs" if schedule.light_epochs else "lstm_all_epochs"
        settings["lstm"] = translate(f"setting_values.{key}", count=schedule.whole_epochs)
    return settings


def _compare_settings(config: ModelConfig, translate: Translator) -> dict[str, tuple[str, str]]:
    """Return the paper's value and that of `config` for each setting."""
    if not (config.network and config.training):
        return {}
    recipe, training = find_recipe(config.name, paper_schedule=True), config.training
    paper_network = replace(recipe.network, zipf=False)
    paper = _describe_settings(paper_network, recipe.loss, recipe.schedule, translate)
    ours = _describe_settings(config.network, training.loss, training.schedule, translate)
    sizes = PUBLISHED_SPLIT_SIZES[config.corpus]["train"], training.rows["used"]
    departures = [f"embeddings_{config.language}", *_DEPARTURES[config.network.architecture]]
    return {
        "pairs": (f"{sizes[0]:,}", f"{sizes[1]:,}"),
        **{key: (paper[key], ours[key]) for key in paper},
        **{
            key: (translate(f"paper_settings.{key}"), translate(f"our_settings.{key}"))
            for key in departures
        },
    }


def show_settings(translate: Translator) -> None:
    results = get_recorded_results()
    names = [name for names in PAPER_MODELS.values() for name in names if name in results]
    binding = bind_choice("papers_model", names, lambda name: format_model_title(name, translate))
    label = translate("papers.variant")
    if not (name := st.radio(label, horizontal=True, label_visibility="collapsed", **binding)):
        return
    rows = [
        render_row(
            translate(f"settings.{key}"),
            [escape(paper), escape(ours) if ours == paper else f"<b>{escape(ours)}</b>"],
        )
        for key, (paper, ours) in _compare_settings(results[name].entry.config, translate).items()
    ]
    show_table(["", translate("papers.paper"), translate("papers.ours")], rows, is_numeric=False)
    st.caption(translate("settings.caption"))


def show_corpora(translate: Translator) -> None:
    rows = []
    for corpus, splits in read_paper_record().corpora.items():
        st.markdown(translate(f"paper_corpora.{corpus}"))
        rows.append(render_group_row(CORPORA[corpus].title))
        for split, statistics in splits.items():
            published_count = PUBLISHED_SPLIT_SIZES[corpus][split]
            cells = [
                render_comparison(f"{published_count:,}", f"{statistics.pair_count:,}"),
                f"{statistics.match_rate:.1%}",
                f"{statistics.mean_length:.1f}",
                f"{statistics.mean_overlap:.1%}",
            ]
            rows.append(render_row(translate(f"paper_corpora.{split}"), cells))
    headers = [translate(f"paper_corpora.{key}") for key in ("match_rate", "length", "overlap")]
    show_table(["", render_header(translate("paper_corpora.pairs"), translate), *headers], rows)
    st.caption(translate("paper_corpora.caption"))
