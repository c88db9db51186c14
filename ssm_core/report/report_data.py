"""The language-independent measurements behind a report."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ssm_core.analysis.cases import Cases, make_cases
from ssm_core.analysis.faq_judging import FaqEvaluation, judge_faq
from ssm_core.analysis.slices import Slice, weak_slices
from ssm_core.data import corpora
from ssm_core.data.bundled import read_challenge_set
from ssm_core.data.corpora import BENCHMARK_CORPORA
from ssm_core.data.faq import Faq, FaqQuery
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.datasets import RECORDED_DATASETS, read_dataset_notes, resolve_dataset
from ssm_core.evaluation.metrics import LabelledScores, Metrics
from ssm_core.evaluation.results import RecordedResults, filter_by_corpus
from ssm_core.evaluation.scoring import (
    DatasetPredictions,
    attach_labels,
    score_dataset,
)
from ssm_core.evaluation.switching import reweight_metrics
from ssm_core.locales.names import is_column_model
from ssm_core.locales.translator import Message
from ssm_core.matcher.matcher import Matcher, PairPredictions
from ssm_core.matcher.registry import (
    AUTO,
    AUTO_MODELS,
    DEFAULT_BASELINE,
    PAPER_MODELS,
    list_models,
    resolve_model,
    resolve_model_name,
)
from ssm_core.matcher.scorers.column import list_column_models
from ssm_core.progress import ProgressCallback, ignore_progress
from ssm_core.report.options import ReportOptions
from ssm_core.storage.notes import Note, read_notes

DEFAULT_DATASET = "lcqmc:test"
_MIN_MAIN_LANGUAGE_SHARE = 0.9  # below it, a report on `auto` names no single model

ScoreFunction = Callable[[str, pd.DataFrame], DatasetPredictions]


class Dataset(NamedTuple):
    name: str  # a name from `list_available_datasets`, or a file's
    pairs: pd.DataFrame | None  # None for a test split that is hidden or not installed
    is_user_data: bool
    has_reviews: bool = False  # False for a file, and for the original labels

    def read_notes(self) -> dict[str, Note]:
        """Return the notes, with the labels that the user reviewed in this data set."""
        if self.has_reviews:
            return read_dataset_notes(self.name)
        notes = {key: replace(note, label=None) for key, note in read_notes().items()}
        return {key: note for key, note in notes.items() if not note.is_empty}


class FaqDataset(NamedTuple):
    name: str
    faq: Faq
    queries: Sequence[FaqQuery] | None  # None to hold them out of the FAQ


@dataclass(frozen=True, eq=False)
class ModelEvaluation:
    name: str
    model: str  # as it was requested: also `auto`, or a checkpoint directory
    scores: LabelledScores
    threshold: float  # NaN where each language has its own
    digest: str = ""  # of the rows, where they may differ between models
    match_rate: float | None = None  # to which `metrics` are weighted

    @cached_property
    def metrics(self) -> Metrics:
        rate = self.match_rate
        return reweight_metrics(self.scores, rate) if rate else self.scores.metrics


@dataclass(frozen=True)
class ReportData:
    results: RecordedResults
    language: str  # of the data
    models: list[str]  # the first is the primary model
    primary_model: str  # its name, or its checkpoint directory

    @property
    def corpus(self) -> str:
        return BENCHMARK_CORPORA[self.language]

    @property
    def benchmark_results(self) -> RecordedResults:
        """Return the test records of `models`, or of the best model if none of them has one."""
        recorded = filter_by_corpus(self.results, self.corpus)
        selected = {name: recorded[name] for name in self.models if name in recorded}
        return selected or dict(list(recorded.items())[:1])


@dataclass(frozen=True)
class PairReportData(ReportData):
    dataset: Dataset
    evaluations: list[ModelEvaluation]
    load_cases: Callable[[], Cases]  # of the primary model
    cases_dataset: Dataset  # the challenge set, if `dataset` has no sentences
    other_language_rows: list[int]  # that `auto` scores with another model than the named one

    @cached_property
    def cases(self) -> Cases:
        return self.load_cases()

    @cached_property
    def slices(self) -> list[tuple[bool | None, Slice]]:
        """Return the weak slices, each with the label of its pairs, or None for both labels.

        Error rates over both labels depend on the match rate, so they are not used at another.
        """
        if not self.evaluations[0].match_rate and (slices := weak_slices(self.cases)):
            return [(None, each) for each in slices]
        by_label = [(label, s) for label in (True, False) for s in weak_slices(self.cases, label)]
        return sorted(by_label, key=lambda item: -item[1].excess_errors)


@dataclass(frozen=True)
class FaqReportData(ReportData):
    dataset: FaqDataset
    evaluation: FaqEvaluation


def load_report_dataset(name: str, *, allow_files: bool = False, **options: Any) -> Dataset:
    """Load what `resolve_dataset` finds. A recorded test split need not be installed."""
    info = resolve_dataset(name, allow_files=allow_files)
    if info.name in RECORDED_DATASETS and (
        info.is_hidden or not (info.path and info.path.exists())
    ):
        return Dataset(info.name, None, False)
    has_reviews = info.origin != "file" and not options.get("original_labels")
    return Dataset(info.name, info.read_visible_pairs(**options), info.is_user_data, has_reviews)


def get_display_name(model: str, results: RecordedResults) -> str:
    return model if model in results or is_column_model(model) else resolve_model_name(model)


def _is_record_only(model: str, results: RecordedResults) -> bool:
    return model in results and model not in list_models()[0]


def identify_model(model: str, predictions: PairPredictions) -> tuple[str, str]:
    """Return `model` and the main language. `auto` is replaced by that language's model."""
    predictions.raise_if_all_rejected()
    counts = Counter(filter(None, predictions.languages))
    [(language, count)] = counts.most_common(1)
    is_replaced = model == AUTO and count >= _MIN_MAIN_LANGUAGE_SHARE * counts.total()
    return AUTO_MODELS[language] if is_replaced else model, language


def override_threshold(
    predictions: DatasetPredictions, threshold: float | None
) -> DatasetPredictions:
    if threshold is None:
        return predictions
    if column := predictions.column:
        raise InputError(Message("report_errors.column_threshold", name=column.name))
    thresholds = np.where(np.isnan(predictions.scores), np.nan, threshold)
    return replace(predictions, thresholds=thresholds)


def make_evaluation(
    model: str, name: str, predictions: DatasetPredictions, pairs: pd.DataFrame
) -> ModelEvaluation:
    """Evaluate the `predictions` of `model`, which is reported as `name`."""
    scores = attach_labels(predictions, pairs)
    is_renamed = model == AUTO and name != AUTO and np.isnan(scores.threshold)
    threshold = Matcher.load(name).threshold if is_renamed else scores.threshold
    return ModelEvaluation(name, model, scores, threshold)


def list_other_language_rows(
    evaluation: ModelEvaluation, predictions: PairPredictions, language: str
) -> list[int]:
    """List the rows that `auto` scores with another model than the one it is reported as."""
    if evaluation.model != AUTO or evaluation.name == AUTO:
        return []
    rows = evaluation.scores.rows
    return list(rows[~np.isin(predictions.languages[rows], [language, ""])].tolist())


def _evaluate_record(
    model: str, dataset: str, results: RecordedResults, threshold: float | None = None
) -> ModelEvaluation:
    corpus = RECORDED_DATASETS.get(dataset, "")
    if model not in filter_by_corpus(results, corpus):
        if _is_record_only(model, results):
            raise InputError(Message("report_errors.no_weights", model=model, data=dataset))
        resolve_model(model)
        values = {"model": model, "data": dataset, "corpus": corpus}
        raise InputError(Message("report_errors.no_record", **values))
    scores, digests = results[model].get_split_scores("test"), results[model].entry.config.digests
    scores = replace(scores, thresholds=threshold) if threshold else scores
    return ModelEvaluation(model, model, scores, scores.threshold, digests["test"])


def _list_baseline_models(dataset: Dataset, language: str, results: RecordedResults) -> list[str]:
    names = [*PAPER_MODELS[language]]
    if dataset.name in RECORDED_DATASETS:
        names.append(DEFAULT_BASELINE)
    recorded = filter_by_corpus(results, BENCHMARK_CORPORA[language])
    return [name for name in names if name in recorded]


def collect_benchmark_data(
    dataset: Dataset,
    results: RecordedResults,
    options: ReportOptions,
    score_pairs: ScoreFunction = score_dataset,
) -> PairReportData:
    """Evaluate models on the public `dataset`: by default, `auto` and the papers' models."""
    for name in "cross_validate", "current", "volume":
        if getattr(options, name):
            raise InputError(Message("report_errors.public_data", name=name, data=dataset.name))

    def evaluate_model(
        model: str, threshold: float | None = None
    ) -> tuple[ModelEvaluation, DatasetPredictions, str]:
        predictions = override_threshold(score_pairs(model, pairs), threshold)
        name, language = identify_model(model, predictions)
        evaluation = make_evaluation(model, get_display_name(name, results), predictions, pairs)
        return replace(evaluation, digest=digest), predictions, language

    selected = list(options.models or [AUTO])
    if corpus := RECORDED_DATASETS.get(dataset.name, ""):
        auto_model = AUTO_MODELS[corpora.CORPORA[corpus].language]
        selected = [auto_model if model == AUTO else model for model in selected]
    primary, *others = selected
    if _is_record_only(primary, results):
        raise InputError(Message("report_errors.record_first", model=primary))
    if dataset.pairs is None:
        first = _evaluate_record(primary, dataset.name, results, options.threshold)
        language = results[primary].entry.config.language
        pairs = read_challenge_set(language)
        cases_dataset = Dataset(f"challenge:{language}", pairs, False)
        predictions = override_threshold(score_dataset(primary, pairs), options.threshold)
    else:
        cases_dataset, pairs = dataset, dataset.pairs.reset_index(drop=True)
        digest = corpora.compute_pairs_digest(select_labelled_rows(pairs))
        first, predictions, language = evaluate_model(primary, options.threshold)
    if not options.models:
        others = _list_baseline_models(dataset, language, results)
    evaluations, recorded = [first], filter_by_corpus(results, corpus)
    others += list_column_models(pairs)
    for model in dict.fromkeys(other for other in others if other not in (primary, first.name)):
        is_recorded_baseline = model in recorded and not recorded[model].entry.config.has_weights
        if dataset.pairs is None or is_recorded_baseline or _is_record_only(model, results):
            evaluations.append(_evaluate_record(model, dataset.name, results))
        else:
            evaluations.append(evaluate_model(model)[0])
    return PairReportData(
        results,
        language,
        [each.name for each in evaluations],
        primary,
        dataset,
        evaluations,
        lambda: make_cases(primary, pairs, predictions),
        cases_dataset,
        list_other_language_rows(first, predictions, language),
    )


def collect_faq_report_data(
    dataset: FaqDataset,
    results: RecordedResults,
    models: Sequence[str] = (),
    threshold: float | None = None,
    progress: ProgressCallback = ignore_progress,
) -> FaqReportData:
    """Evaluate search in `dataset` with the first of `models`. The others are only benchmarks."""
    primary = models[0] if models else AUTO
    evaluation = judge_faq(dataset.faq, dataset.queries, primary, threshold, progress)
    queries = evaluation.queries["query"][evaluation.queries["note"] == ""]
    name, language = identify_model(primary, Matcher.load(primary).judge(queries, queries))
    others = models[1:] if models else [name for name in PAPER_MODELS[language] if name in results]
    names = list(dict.fromkeys(get_display_name(model, results) for model in [name, *others]))
    return FaqReportData(results, language, names, primary, dataset, evaluation)
