"""Training runs side by side: their settings, results and paired tests. It imports no torch."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssm_core.data.corpora import CORPORA
from ssm_core.evaluation.results import RecordedResult, RecordedResults, build_metric_columns
from ssm_core.evaluation.seeds import format_seed_range, group_seed_runs
from ssm_core.evaluation.significance import PairedTest, run_mcnemar_test
from ssm_core.locales.names import split_seed_suffix
from ssm_core.locales.translator import Message, Translator
from ssm_core.matcher.registry import get_model_title
from ssm_core.storage.catalogue import get_recorded_digests, list_unfinished_runs
from ssm_core.storage.finetuning import (
    MIN_EFFECT,
    DataSource,
    estimate_required_pairs,
    read_finetuning_result,
)
from ssm_core.storage.history import History
from ssm_core.training.hyperparameters import format_loss_parameters
from ssm_core.training.recipes import RECIPES


@dataclass(frozen=True)
class Run:
    name: str
    history: History
    data: str  # the title of the training data
    test_data: str  # the title of the data that the test set comes from
    dev_digest: str  # runs with equal digests have the same rows and labels
    result: RecordedResult | None = None  # None while the run is in progress
    base: str = ""  # empty if it was trained from scratch

    @property
    def test_digest(self) -> str:
        return self.result.entry.config.digests["test"] if self.result else ""

    @property
    def is_shipped(self) -> bool:
        return bool(self.result and self.result.entry.is_shipped)


def get_source_title(source: DataSource) -> str:
    """Return the title under which runs are listed. The splits of a corpus share one."""
    corpus, _, split = source.name.partition(":")
    if split and corpus in CORPORA:
        return CORPORA[corpus].title
    return source.name or Message("training_page.user_data")


def _describe_finished_run(result: RecordedResult, history: History) -> Run:
    name, directory, config = result.entry
    if trained := read_finetuning_result(directory):
        source, base = trained.parts.source, "" if trained.recipe else trained.base
        test_source = trained.parts.test_source or source
    else:
        source, base = DataSource(f"{config.corpus}:train"), ""
        test_source = source
    titles = get_source_title(source), get_source_title(test_source)
    return Run(name, history, *titles, config.digests["dev"], result, base)


def list_finished_runs(results: RecordedResults) -> dict[str, Run]:
    """Return the user's runs, newest first, and then the shipped ones in the order of `results`."""

    def get_sort_key(result: RecordedResult) -> float:
        return 0 if result.entry.is_shipped else -result.entry.directory.stat().st_mtime

    return {
        result.entry.name: _describe_finished_run(result, result.history)
        for result in sorted(results.values(), key=get_sort_key)
        if result.history
    }


def list_runs_in_progress() -> dict[str, Run]:
    """Return the running and resumable runs of recipes on their own corpora."""
    runs = {}
    for name, history in list_unfinished_runs().items():
        recipe = RECIPES.get(split_seed_suffix(name.rpartition("-")[0])[0])  # RECIPE-KEY
        corpus = recipe.corpus if recipe else ""
        title = CORPORA[corpus].title if corpus else name
        runs[name] = Run(name, history, title, title, get_recorded_digests(corpus).get("dev", name))
    return runs


def group_by_dev_set(runs: Iterable[Run]) -> list[list[Run]]:
    """Group `runs` so that the dev metrics within a group are comparable."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.dev_digest, []).append(run)
    return list(groups.values())


def _build_run_row(run: Run, translate: Translator) -> dict[str, Any]:
    assert run.result
    config, history = run.result.entry.config, run.history
    assert config.training
    schedule, metrics = config.training.schedule, build_metric_columns(run.result.test_metrics)
    epochs = {"best": history.best_epoch.epoch, "count": len(history.epochs)}
    return {
        "run": get_model_title(run.name, translate.language),
        **{name: metrics[name] for name in ("accuracy", "accuracy_margin")},
        "seeds": "",
        "auc": metrics["auc"],
        "dev": round(100 * config.accuracy["dev"], 2),
        "loss": translate(f"loss_titles.{config.training.loss.name}"),
        "learning_rate": f"{schedule.learning_rate:g}",
        "epochs": translate("training_page.epochs", **epochs),
        "minutes": round(history.epochs[-1].seconds / 60, 1),
        "loss_parameters": format_loss_parameters(config.training.loss),
        "start": get_model_title(run.base, translate.language)
        if run.base
        else translate("training_page.scratch"),
        "data": translate.localise(run.data),
        "pairs": config.training.rows["used"],
        "test_set": f"{translate.localise(run.test_data)} #{run.test_digest[:4]}",
        "test_pairs": run.result.test_metrics.n,
        "batch_size": schedule.batch_size,
        "seed": schedule.seed,
    }


def build_run_table(runs: Iterable[Run], translate: Translator) -> pd.DataFrame:
    """Tabulate the finished `runs` by name. A model's row summarises its other seeds."""
    rows = {
        run.name: _build_run_row(run, translate)
        for run in runs
        if run.result and run.result.entry.config.training
    }
    models = {}
    for model, names in group_seed_runs(rows).items():
        accuracies = [rows[name]["accuracy"] for name in names]
        models[model] = rows[model] | {"seeds": format_seed_range(accuracies, translate)}
    return pd.DataFrame.from_dict(models, orient="index")


def compare_runs(run: Run, baseline: Run) -> PairedTest | None:
    """Run McNemar's test of `run` against `baseline`, unless their test sets differ."""
    if not (run.result and baseline.result) or run.test_digest != baseline.test_digest:
        return None
    first, second = (each.get_split_scores("test") for each in (run.result, baseline.result))
    return run_mcnemar_test(first.is_correct, second.is_correct)


def format_conclusion(test: PairedTest | None, translate: Translator) -> str:
    """State what `test` shows, or how many test pairs would settle it."""
    if test is None:
        return translate("run_comparison.other_test_set")
    if test.is_significant:
        return translate(f"run_comparison.{'better' if test.difference > 0 else 'worse'}")
    # The rule of three bounds the margin when almost no pair is discordant.
    margin = max(1.96 * math.sqrt(test.only_first + test.only_second), 3) / test.pair_count
    if abs(test.difference) + margin <= MIN_EFFECT:
        return translate("run_comparison.equivalent")
    count = estimate_required_pairs(test.difference, margin, test.pair_count)
    return translate("run_comparison.inconclusive", count=count)


def build_paired_table(runs: Iterable[Run], baseline: Run, translate: Translator) -> pd.DataFrame:
    """Tabulate the paired test of each of `runs` against `baseline`."""
    rows = []
    for run in runs:
        test = compare_runs(run, baseline)
        rows.append(
            {
                "run": get_model_title(run.name, translate.language),
                "conclusion": format_conclusion(test, translate),
                "difference": 100 * test.difference if test else np.nan,
                "p_value": test.p_value if test else np.nan,
                "fixed": test.only_first if test else np.nan,
                "broken": test.only_second if test else np.nan,
            }
        )
    return pd.DataFrame(rows)
