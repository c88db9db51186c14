"""The measurements behind a report on a user's pairs: every system on equal terms."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ssm_core.analysis.cases import make_cases
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.data.score_columns import get_score_columns, name_score_columns, resolve_score_column
from ssm_core.errors import InputError
from ssm_core.evaluation.decision_rules import RuleOutcome, ThresholdGoal
from ssm_core.evaluation.leakage import has_unknown_training_pairs
from ssm_core.evaluation.results import RecordedResults
from ssm_core.evaluation.scoring import (
    USER_DATA_BASELINES,
    DatasetPredictions,
    attach_labels,
    cross_validate_predictions,
    list_default_added_models,
    score_dataset,
)
from ssm_core.evaluation.speed import Speed, measure_speed
from ssm_core.evaluation.switching import Decision, PairedSample, compute_automation, decide_switch
from ssm_core.locales.names import COLUMN_PREFIX, is_column_model
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import (
    AUTO,
    get_model_fingerprint,
    list_models,
    resolve_model,
)
from ssm_core.matcher.scorers.column import list_column_models
from ssm_core.report.options import ReportOptions
from ssm_core.report.report_data import (
    Dataset,
    ModelEvaluation,
    PairReportData,
    ScoreFunction,
    get_display_name,
    identify_model,
    list_other_language_rows,
    make_evaluation,
    override_threshold,
)
from ssm_core.storage.finetuning import FINETUNING_FILE, FinetuningResult, read_finetuning_result


class Training(NamedTuple):
    result: FinetuningResult
    before: ModelEvaluation | None  # of `result.base`, if that model is still available
    after: ModelEvaluation


@dataclass(frozen=True)
class DecisionReportData(PairReportData):
    """Every one of `evaluations` has the rows of `sample`."""

    sample: PairedSample
    decision: Decision  # its keys are `ModelEvaluation.model`
    current: ModelEvaluation
    is_stand_in: bool  # `current` is the better baseline, as the user has named no system
    retuned: ModelEvaluation | None  # `current` at a cross-validated threshold, if that is better
    trainings: list[Training]
    seen_count: int  # the labelled rows that any system was trained on

    @property
    def best(self) -> ModelEvaluation:
        return next(each for each in self.evaluations if each.model == self.decision.best)

    def get_speed(self, evaluation: ModelEvaluation) -> Speed | None:
        """Return the speed on the pairs that `evaluation` scored, or None for a score column."""
        assert self.dataset.pairs is not None
        scores = evaluation.scores
        if scores.column or not len(rows := scores.rows[~np.isnan(scores.scores)]):
            return None
        return measure_speed(evaluation.model, self.dataset.pairs.iloc[rows])

    @cached_property
    def _automations(self) -> dict[tuple[ModelEvaluation, ThresholdGoal], RuleOutcome]:
        return {}

    def get_automation(self, evaluation: ModelEvaluation, options: ReportOptions) -> RuleOutcome:
        goal = ThresholdGoal(options.precision, options.recall, match_rate=options.match_rate)
        if (evaluation, goal) not in self._automations:
            self._automations[evaluation, goal] = compute_automation(evaluation.scores, goal)
        return self._automations[evaluation, goal]


class _System(NamedTuple):
    model: str
    name: str
    language: str
    predictions: DatasetPredictions


class _SystemSet:
    """The systems of a report, each scored once, and the labelled rows that none has seen."""

    def __init__(
        self, pairs: pd.DataFrame, results: RecordedResults, score_pairs: ScoreFunction
    ) -> None:
        self.pairs, self.results, self.score_pairs = pairs, results, score_pairs
        self.by_fingerprint: dict[str, _System] = {}
        self.is_common = pairs["label"].notna().to_numpy()

    def add_model(self, model: str) -> _System:
        fingerprint = get_model_fingerprint(model)
        if system := self.by_fingerprint.get(fingerprint):
            return system
        predictions = self.score_pairs(model, self.pairs)
        name, language = identify_model(model, predictions)
        attach_labels(predictions, self.pairs)  # raises if it has seen every row
        if not (is_common := self.is_common & ~predictions.is_seen).any():
            raise InputError(Message("report_errors.no_common_pairs"))
        self.is_common = is_common
        system = _System(model, get_display_name(name, self.results), language, predictions)
        system = self.by_fingerprint.setdefault(get_model_fingerprint(name), system)
        return self.by_fingerprint.setdefault(fingerprint, system)  # `auto` has two keys

    def get_systems(self) -> dict[str, _System]:
        return {system.model: system for system in self.by_fingerprint.values()}

    def add_optional_models(self, models: Sequence[str]) -> list[_System]:
        """Add those of `models` that can be evaluated, so that none stops the report."""
        systems = []
        for model in models:
            with suppress(InputError):
                systems.append(self.add_model(model))
        return systems


def _resolve_current(pairs: pd.DataFrame, current: str) -> tuple[pd.DataFrame, str]:
    """Return `pairs` with `current` among its score columns if it is one, and its model name."""
    if not current:
        return pairs, next(iter(list_column_models(pairs)), "")
    try:
        column = resolve_score_column(pairs, current.removeprefix(COLUMN_PREFIX))
    except InputError:
        return pairs, current
    columns = get_score_columns(pairs) | {column.name: column}
    return name_score_columns(pairs, columns.values()), COLUMN_PREFIX + column.name


def _read_training_result(model: str) -> FinetuningResult | None:
    if is_column_model(model):
        return None
    entry = next(iter(resolve_model(model).values())).checkpoint
    return read_finetuning_result(entry.directory) if entry else None


def _list_default_models(system: _System, dataset_name: str) -> list[str]:
    """List the default candidates beside `auto`, which is `system`.

    They include one trained model, because each removes its training pairs from the comparison:
    the latest one that was trained on `dataset_name`, or else the latest of all.
    """
    ranks = {}
    for name, info in list_models(system.language)[0].items():
        with suppress(InputError):
            if info.checkpoint and (result := read_finetuning_result(info.checkpoint.directory)):
                time = (info.checkpoint.directory / FINETUNING_FILE).stat().st_mtime
                if not has_unknown_training_pairs(name):
                    ranks[name] = result.parts.source.name == dataset_name, time
    latest = [] if system.name == AUTO else sorted(ranks, key=ranks.__getitem__)[-1:]
    return [*latest, *list_default_added_models(system.language)]


def _has_chosen_threshold(system: _System) -> bool:
    if column := system.predictions.column:
        return column.threshold is not None
    return any(info.operating_point for info in resolve_model(system.model).values())


def _tune_threshold(
    predictions: DatasetPredictions, pairs: pd.DataFrame, options: ReportOptions
) -> DatasetPredictions:
    """Cross-validate the threshold. With too few pairs, keep it unless the user insists."""
    try:
        untuned = replace(predictions, selected_threshold=None)
        return cross_validate_predictions(untuned, pairs, options.match_rate)
    except InputError:
        if options.cross_validate:
            raise
        return predictions


def _select_threshold(
    system: _System, pairs: pd.DataFrame, options: ReportOptions
) -> DatasetPredictions:
    is_tuned = options.cross_validate
    if is_tuned is None:
        is_tuned = not _has_chosen_threshold(system)
    if is_tuned or system.predictions.selected_threshold is not None:
        return _tune_threshold(system.predictions, pairs, options)
    return system.predictions


def collect_decision_data(
    dataset: Dataset,
    results: RecordedResults,
    options: ReportOptions,
    score_pairs: ScoreFunction = score_dataset,
) -> DecisionReportData:
    """Evaluate the current system and the candidates on the labelled rows that none has seen."""
    assert dataset.pairs is not None
    pairs, current_model = _resolve_current(dataset.pairs.reset_index(drop=True), options.current)
    labelled_count = len(select_labelled_rows(pairs))
    systems = _SystemSet(pairs, results, score_pairs)
    requested = [systems.add_model(model) for model in options.models or [AUTO]]
    first, named = requested[0], systems.add_model(current_model) if current_model else None
    if not options.models or all(system is named for system in requested):
        systems.add_optional_models(_list_default_models(systems.add_model(AUTO), dataset.name))
    for model in list_column_models(pairs):
        systems.add_model(model)
    trained = [
        (result, systems.add_optional_models([result.base]), system)
        for system in systems.get_systems().values()
        if (result := _read_training_result(system.model))
    ]
    baselines = systems.add_optional_models(USER_DATA_BASELINES)
    common_pairs = pairs[systems.is_common]
    if options.match_rate and common_pairs["label"].nunique() == 1:
        raise InputError(Message("report_errors.one_class", rate=options.match_rate))

    def evaluate_system(system: _System, predictions: DatasetPredictions) -> ModelEvaluation:
        common = replace(predictions, is_seen=~systems.is_common)
        evaluation = make_evaluation(system.model, system.name, common, pairs)
        seen_count = int((predictions.is_seen & pairs["label"].notna()).sum())
        scores = replace(evaluation.scores, seen_count=seen_count)
        return replace(evaluation, scores=scores, match_rate=options.match_rate)

    all_systems = systems.get_systems()
    predictions = {
        model: override_threshold(system.predictions, options.threshold)
        if system is first and options.threshold
        else _select_threshold(system, pairs, options)
        for model, system in all_systems.items()
    }
    evaluations = {
        model: evaluate_system(system, predictions[model]) for model, system in all_systems.items()
    }
    stand_ins = [] if named else [system.model for system in baselines if system is not first]
    current_model = (
        named.model if named else max(stand_ins, key=lambda m: evaluations[m].metrics.accuracy)
    )
    current, system = evaluations[current_model], all_systems[current_model]
    tuned = evaluate_system(system, _tune_threshold(system.predictions, pairs, options))
    retuned = tuned if tuned.metrics.accuracy > current.metrics.accuracy else None
    sample = PairedSample.from_pairs(common_pairs, options.match_rate)
    decision = decide_switch(
        sample,
        {
            model: each.scores.is_correct
            for model, each in evaluations.items()
            if model not in (current_model, *stand_ins)
        },
        current.scores.is_correct,
        retuned.scores.is_correct if retuned else None,
        ~np.isnan(current.scores.scores),
    )
    primary = first if options.models or options.threshold else all_systems[decision.best]
    ordered = list(dict.fromkeys([evaluations[primary.model], *evaluations.values()]))
    primary_predictions = replace(predictions[primary.model], is_seen=~systems.is_common)
    return DecisionReportData(
        results,
        primary.language,
        [each.name for each in ordered],
        primary.model,
        dataset,
        ordered,
        lambda: make_cases(primary.model, pairs, primary_predictions),
        dataset,
        list_other_language_rows(ordered[0], primary_predictions, primary.language),
        sample,
        decision,
        current,
        named is None,
        retuned,
        [
            Training(result, evaluations[bases[0].model] if bases else None, evaluations[new.model])
            for result, bases, new in trained
        ],
        labelled_count - len(common_pairs),
    )
