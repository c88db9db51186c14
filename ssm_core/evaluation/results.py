"""The recorded results of every model and baseline. None of it needs a corpus."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pandas as pd

from ssm_core.errors import InputError
from ssm_core.evaluation.challenge import compute_accuracy_by_kind
from ssm_core.evaluation.datasets import RECORDED_DATASETS, resolve_dataset
from ssm_core.evaluation.metrics import (
    LabelledScores,
    Metrics,
    compute_wilson_interval,
)
from ssm_core.evaluation.published import PAPER_ACCURACY, PUBLISHED_RESULTS, PublishedResult
from ssm_core.evaluation.seeds import group_seed_runs
from ssm_core.locales.names import METRIC_NAMES
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.storage.benchmarks import BenchmarkResults
from ssm_core.storage.catalogue import CheckpointEntry, list_recorded_checkpoints
from ssm_core.storage.config import translate_checkpoint_errors
from ssm_core.storage.history import History
from ssm_core.storage.record import EvaluationRecord, load_record


@dataclass(frozen=True)
class RecordedResult:
    entry: CheckpointEntry
    record: EvaluationRecord
    history: History | None  # None for a formula baseline
    cache_key: str = field(default_factory=lambda: uuid4().hex)  # unique to each load

    def get_split_scores(self, split: str) -> LabelledScores:
        (logits, labels), calibration = self.record[split], self.entry.config.calibration
        scores = compute_probabilities(logits, calibration)
        return LabelledScores(scores, labels, calibration.threshold, np.arange(len(labels)))

    @cached_property
    def test_metrics(self) -> Metrics:
        return self.get_split_scores("test").metrics

    def get_uncalibrated_scores(self, split: str) -> LabelledScores:
        """Return `split` as published figures threshold it: at 0.5 of the network's raw output.

        A formula baseline outputs no probability, so it keeps its dev threshold.
        """
        if not self.history:
            return self.get_split_scores(split)
        logits, labels = self.record[split]
        return LabelledScores(np.tanh(logits), labels, 0.0, np.arange(len(labels)))

    def compute_uncalibrated_accuracy(self, split: str) -> float:
        return float(self.get_uncalibrated_scores(split).is_correct.mean())

    @cached_property
    def uncalibrated_metrics(self) -> Metrics:
        """Return the test metrics at 0.5, for comparison with a published figure."""
        return self.get_uncalibrated_scores("test").metrics

    @cached_property
    def accuracy_by_kind(self) -> pd.Series:
        return compute_accuracy_by_kind(self.entry.config, self.record)


RecordedResults = dict[str, RecordedResult]


def load_results() -> tuple[RecordedResults, list[str]]:
    """Return the results by name in descending dev accuracy, and the errors of unreadable ones."""
    entries, errors = list_recorded_checkpoints()
    results = {}
    for entry in sorted(entries, key=lambda entry: -entry.config.accuracy["dev"]):
        try:
            with translate_checkpoint_errors(entry.directory):
                history = History.read_from(entry.directory) if entry.config.network else None
            results[entry.name] = RecordedResult(entry, load_record(entry.directory), history)
        except InputError as error:
            errors.append(str(error))
    return results, errors


def filter_by_corpus(results: RecordedResults, corpus: str) -> RecordedResults:
    return {name: each for name, each in results.items() if each.entry.config.corpus == corpus}


def get_recorded_dataset_titles(results: RecordedResults) -> dict[str, str]:
    """Return the title of each test split that has a record in `results`, by data set name."""
    corpora = {result.entry.config.corpus for result in results.values()}
    names = [name for name, corpus in RECORDED_DATASETS.items() if corpus in corpora]
    return {name: resolve_dataset(name).title for name in names}


class PublishedComparison(NamedTuple):
    """Our accuracy at 0.5 and a published accuracy on one split, as fractions."""

    measured: float
    published: float
    is_significant: bool  # whether `published` is outside the 95% interval of `measured`

    @property
    def gap(self) -> float:
        """Return the difference in percentage points between the values as displayed."""
        return round(100 * self.measured, 1) - round(100 * self.published, 1)


def compare_with_published(
    result: RecordedResult, published: PublishedResult
) -> dict[str, PublishedComparison]:
    """Compare `result` at 0.5 with `published` on dev and on test, which can disagree."""
    comparisons = {}
    for split, percent in ("dev", published.dev or np.nan), ("test", published.accuracy):
        is_correct, accuracy = result.get_uncalibrated_scores(split).is_correct, percent / 100
        low, high = compute_wilson_interval(int(is_correct.sum()), len(is_correct))
        is_significant = not low <= accuracy <= high
        comparisons[split] = PublishedComparison(float(is_correct.mean()), accuracy, is_significant)
    return comparisons


def build_metric_columns(metrics: Metrics) -> dict[str, float]:
    """Return each metric in per cent, and the larger half-width of its 95% interval."""
    columns = {}
    for name in METRIC_NAMES:
        value, (low, high) = getattr(metrics, name), metrics.intervals[name]
        columns[name] = round(100 * value, 2)
        columns[f"{name}_margin"] = round(100 * max(value - low, high - value), 2)
    return columns


def build_results_table(results: RecordedResults, benchmarks: BenchmarkResults) -> pd.DataFrame:
    """Tabulate each model's test metrics beside its paper's accuracy, indexed by model name.

    Another seed has no row. `seeds` lists the test accuracy of each of a model's runs.
    """
    rows = {}
    for name, runs in group_seed_runs(results).items():
        result, published = results[name], PAPER_ACCURACY.get(name, np.nan)
        uncalibrated = round(100 * result.uncalibrated_metrics.accuracy, 2)
        rows[name] = {
            **build_metric_columns(result.test_metrics),
            "dev": round(100 * result.entry.config.accuracy["dev"], 2),
            "seeds": [100 * results[run].test_metrics.accuracy for run in runs],
            "uncalibrated": uncalibrated,
            "published": published,
            "difference": round(uncalibrated - published, 2),
            "parameters": result.entry.config.parameters,
            "speed": benchmarks.pairs_per_second.get(name) if result.entry.is_shipped else None,
        }
    table = pd.DataFrame(list(rows.values()), list(rows)).astype({"speed": "Int64"})
    return table.sort_values("accuracy", ascending=False)


def select_shipped_networks(results: RecordedResults) -> RecordedResults:
    return {
        name: result
        for name, result in results.items()
        if result.entry.is_shipped and result.entry.config.has_weights
    }


def build_published_comparison(results: RecordedResults, corpus: str) -> pd.DataFrame:
    """Rank the published rows of `corpus` and `results`, at 0.5, by test accuracy.

    A row of `results` has a model name in `model`, and an empty `source`.
    """
    rows = [(title, test, dev, source) for title, source, test, dev in PUBLISHED_RESULTS[corpus]]
    for name, result in results.items():
        test, dev = (100 * result.compute_uncalibrated_accuracy(split) for split in ("test", "dev"))
        rows.append((name, round(test, 2), round(dev, 2), ""))
    table = pd.DataFrame(rows, columns=["model", "test", "dev", "source"]).astype({"dev": float})
    return table.sort_values("test", ascending=False, ignore_index=True)


def build_kind_table(results: RecordedResults) -> pd.DataFrame:
    """Tabulate the challenge set accuracy in per cent, by kind (rows) and model name."""
    columns = {
        name: result.accuracy_by_kind
        for name, result in results.items()
        if result.entry.config.has_weights and not result.accuracy_by_kind.empty
    }
    return (100 * pd.DataFrame(columns)).round(1)
