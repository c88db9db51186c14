"""The plan of a run on a user's pairs: its starting point, and its train, dev and test splits."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ssm_core.arrays import BoolArray, IntArray
from ssm_core.data.columns import PAIR_COLUMNS
from ssm_core.data.corpora import CORPORA, compute_pairs_digest
from ssm_core.data.pairs import select_labelled_rows
from ssm_core.errors import InputError
from ssm_core.evaluation.corrections import count_corrections
from ssm_core.evaluation.datasets import resolve_dataset
from ssm_core.evaluation.leakage import find_seen_pairs
from ssm_core.locales.translator import Message, Translator
from ssm_core.matcher.registry import AUTO, AUTO_MODELS, DEFAULT_BASELINE, resolve_model
from ssm_core.matcher.validation import detect_main_language, format_notes, validate_pairs
from ssm_core.models.config import LossConfig, Schedule
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.finetuning import DataSource, SplitSizes, restore_exclusion_reason
from ssm_core.storage.seen_pairs import SeenPairs, hash_pairs
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.preprocessing.splitting import (
    DEV,
    EXCLUDED,
    TEST,
    TRAIN,
    group_dependent_rows,
    merge_held_out_splits,
    split_pairs,
)
from ssm_core.training.recipes import RECIPES, Recipe

MIN_PAIRS, MIN_PAIRS_PER_LABEL = 100, 20
MIN_TEST_PAIRS_PER_LABEL = 3
SCRATCH_RECIPES = {
    name: recipe
    for name, recipe in RECIPES.items()
    if recipe.network.architecture in ("dff", "mgfsn") and not recipe.distillation
}
_FINETUNING_SCHEDULE = Schedule(epochs=4, learning_rate=0.001, batch_size=128, weight_decay=0.05)
# A recipe's epochs suit a large corpus. On fewer pairs they are extended to these step counts.
_MIN_STEPS, _MIN_LSTM_STEPS, _MAX_EXTENDED_EPOCHS = 1_000, 250, 24
_translate = Translator("en")


class NamedPairs(NamedTuple):
    pairs: pd.DataFrame  # in the format of `read_pairs`
    source: DataSource


type PairsInput = pd.DataFrame | NamedPairs | str | Path


def read_named_pairs(data: PairsInput, *, allow_files: bool = True, **options: Any) -> NamedPairs:
    """Read a file, a saved data set or a corpus split. `options` are those of `read_pairs`."""
    if isinstance(data, NamedPairs):
        return data
    if isinstance(data, pd.DataFrame):
        return NamedPairs(data, DataSource(correction_count=count_corrections(data)))
    info = resolve_dataset(str(data), allow_files=allow_files)
    pairs = info.read_pairs(**options)
    return NamedPairs(pairs, DataSource(info.name, count_corrections(pairs)))


@dataclass(frozen=True)
class FinetuningDataset:
    start: CheckpointEntry | Recipe  # the base model, or the recipe to train from scratch
    reference: str  # the model that the new one is compared with: a name or a directory
    language: str
    digest: str  # of all the labelled rows
    rows: pd.DataFrame  # sentence1, sentence2, label, split and group
    sentences: list[str]  # normalised
    sentence_indices: IntArray  # [rows, 2] in `sentences`
    split_sizes: SplitSizes

    def get_split(self, split: int) -> pd.DataFrame:
        return self.rows[self.rows["split"] == split]

    def resolve_settings(self, overrides: Hyperparameters) -> tuple[LossConfig, Schedule]:
        """Return the loss and schedule of this run: the defaults for its size, with `overrides`."""
        if isinstance(self.start, Recipe):
            loss, schedule = self.start.loss, self.start.user_data_schedule or self.start.schedule
        else:
            training = self.start.config.training
            loss, schedule = training.loss if training else LossConfig(), _FINETUNING_SCHEDULE
        row_count = self.split_sizes.train
        batch_size = min(max(row_count // 100, 16), schedule.batch_size)  # 100 steps an epoch
        # Muon's cost is per step, so it would dominate the time of smaller batches.
        use_muon = schedule.muon and batch_size == schedule.batch_size
        schedule = replace(schedule, batch_size=batch_size, muon=use_muon)
        if isinstance(self.start, Recipe):
            schedule = _extend_schedule(schedule, math.ceil(row_count / batch_size))
        return overrides.override_loss(loss), overrides.override_schedule(schedule)


def _extend_schedule(schedule: Schedule, steps_per_epoch: int) -> Schedule:
    min_epochs = min(math.ceil(_MIN_STEPS / steps_per_epoch), _MAX_EXTENDED_EPOCHS)
    schedule = replace(schedule, epochs=max(schedule.epochs, min_epochs))
    if schedule.whole_epochs is None:
        return schedule
    lstm_epochs = round(_MIN_LSTM_STEPS / steps_per_epoch, 1)
    return replace(schedule, whole_epochs=max(schedule.whole_epochs, lstm_epochs))


def _check_pair_counts(indices: IntArray, labels: np.ndarray, reasons: np.ndarray) -> None:
    """Raise an `InputError` for too few distinct pairs, with the most frequent of `reasons`."""
    distinct = np.unique(np.column_stack([np.sort(indices, axis=1), labels]), axis=0)
    negative_count, positive_count = np.bincount(distinct[:, 2], minlength=2)
    if len(distinct) >= MIN_PAIRS and min(positive_count, negative_count) >= MIN_PAIRS_PER_LABEL:
        return
    message = Message(
        "training_errors.too_few_pairs",
        positive_count=positive_count,
        negative_count=negative_count,
        per_label=MIN_PAIRS_PER_LABEL,
        minimum=MIN_PAIRS,
    )
    if len(excluded := reasons[reasons != ""]):
        reason = restore_exclusion_reason(pd.Series(excluded).mode()[0])
        message = Message(
            "training_errors.unusable_rows", error=message, count=len(excluded), reason=reason
        )
    raise InputError(message)


def _find_base(base: str | Path, language: str) -> CheckpointEntry:
    models = resolve_model(base)
    info = models.get(language) or next(iter(models.values()))
    if info.checkpoint is None:
        raise InputError(Message("training_errors.no_weights", name=info.name))
    return info.checkpoint


def list_scratch_recipes(language: str) -> list[str]:
    return [
        name
        for name, recipe in SCRATCH_RECIPES.items()
        if CORPORA[recipe.corpus].language == language
    ]


def _find_scratch_recipe(name: str, language: str) -> Recipe:
    choices = list_scratch_recipes(language)
    if name.lower() not in choices:
        raise InputError(
            Message(
                "training_errors.unknown_scratch_recipe",
                language=Message(f"languages.{language}"),
                choices=", ".join(choices),
                name=name,
            )
        )
    return SCRATCH_RECIPES[name.lower()]


def _choose_reference(language: str, pairs: pd.DataFrame) -> str:
    """Return the default model, or the lexical baseline if the former was trained on `pairs`."""
    model = AUTO_MODELS[language]
    return DEFAULT_BASELINE if find_seen_pairs(model, pairs).mean() > 0.5 else model


def _select_test_rows(test: pd.DataFrame, reference: str, language: str) -> pd.DataFrame:
    """Return the rows of a fixed test set that count in an evaluation of `reference`."""
    test = select_labelled_rows(test)
    if (test_language := detect_main_language(test["sentence1"].tolist())) != language:
        raise InputError(
            Message(
                "training_errors.test_language",
                language=Message(f"languages.{language}"),
                test_language=Message(f"languages.{test_language}"),
            )
        )
    is_seen = find_seen_pairs(reference, test)
    rows = test[~is_seen][PAIR_COLUMNS].astype({"label": int})
    negative_count, positive_count = np.bincount(rows["label"], minlength=2)
    if min(negative_count, positive_count) < MIN_TEST_PAIRS_PER_LABEL:
        seen = (
            Message("training_errors.seen_test_pairs", count=is_seen.sum()) if is_seen.any() else ""
        )
        raise InputError(
            Message(
                "training_errors.too_few_test_pairs",
                minimum=MIN_TEST_PAIRS_PER_LABEL,
                positive_count=positive_count,
                negative_count=negative_count,
                seen=seen,
            )
        )
    return rows


def _find_shared_pairs(pairs: pd.DataFrame, others: pd.DataFrame) -> BoolArray:
    """Return whether each row of `pairs` is in `others`, by the hashes that evaluations use."""
    hashes, other_hashes = (
        hash_pairs(each["sentence1"].tolist(), each["sentence2"].tolist())
        for each in (pairs, others)
    )
    return SeenPairs(np.unique(other_hashes)).contains(hashes)


def plan_lesson(
    pairs: PairsInput,
    base: str | Path = AUTO,
    *,
    test: PairsInput | None = None,
    from_scratch: bool = False,
) -> FinetuningDataset:
    """Validate and split `pairs`, without training or writing anything.

    A `base` of `auto` is the best shipped model for the language of most pairs. With
    `from_scratch`, `base` names a recipe. `test` replaces the held-out test split.
    """
    pairs, source = read_named_pairs(pairs)
    if source.name.startswith("challenge:"):
        raise InputError(Message("training_errors.evaluation_only", name=source.name))
    digest = compute_pairs_digest(select_labelled_rows(pairs))
    test_pairs, test_source = (None, None) if test is None else read_named_pairs(test)
    language = detect_main_language(pairs["sentence1"].tolist())
    start: CheckpointEntry | Recipe
    if from_scratch:
        start = _find_scratch_recipe(str(base), language)
        reference = _choose_reference(language, pairs if test_pairs is None else test_pairs)
    else:
        start = _find_base(base, language)
        reference, language = str(start.directory), start.config.language

    table = pairs[PAIR_COLUMNS]
    if test_pairs is not None:  # validated together, so that both index the same sentences
        table = pd.concat([table, _select_test_rows(test_pairs, reference, language)])
    first, second = table["sentence1"].tolist(), table["sentence2"].tolist()
    sentences, indices, _, rejections = validate_pairs(first, second, start.name, [language])
    labels = table["label"].fillna(0).to_numpy(bool)
    reasons = format_notes(rejections[: len(pairs)])
    is_identical = np.equal(*indices[: len(pairs)].T) & (reasons == "")
    reasons[is_identical] = _translate("finetuning_splits.identical")
    if test_pairs is not None:
        reasons[_find_shared_pairs(pairs, test_pairs)] = _translate("finetuning_splits.in_test")
    reasons[pairs["label"].isna().to_numpy()] = _translate("finetuning_splits.unlabelled")
    valid_rows, test_rows = np.flatnonzero(reasons == ""), np.arange(len(pairs), len(table))
    _check_pair_counts(indices[valid_rows], labels[valid_rows], reasons)

    # From scratch, only the test split must be new to the reference model.
    may_hold_out_seen = from_scratch and test_pairs is not None
    is_seen = None if may_hold_out_seen else find_seen_pairs(reference, pairs)[valid_rows]
    splits, groups = split_pairs(indices[valid_rows], labels[valid_rows], is_seen)
    if len(test_rows):
        splits = merge_held_out_splits(splits, indices[valid_rows])
        groups = np.append(groups, group_dependent_rows(indices[test_rows], labels[test_rows]))
    reasons[valid_rows[splits == EXCLUDED]] = _translate("finetuning_splits.crosses_splits")
    selected_rows = np.append(valid_rows, test_rows)
    splits, indices = np.append(splits, np.full_like(test_rows, TEST)), indices[selected_rows]

    excluded_rows = {
        reason: (np.flatnonzero(reasons == reason) + 1).tolist()
        for reason in dict.fromkeys(reasons[reasons != ""])
    }
    counts = np.bincount(splits).tolist()
    sizes = SplitSizes(
        train=counts[TRAIN],
        dev=counts[DEV],
        test=counts[TEST],
        shared=int(np.isin(indices[splits == TEST], indices[splits == TRAIN]).any(1).sum()),
        left_out=excluded_rows,
        source=source,
        test_source=test_source,
        seen_test_count=0
        if test_pairs is None
        else int(test_pairs["label"].count()) - len(test_rows),
    )
    rows = table.iloc[selected_rows].astype({"label": int}).assign(split=splits, group=groups)
    return FinetuningDataset(start, reference, language, digest, rows, sentences, indices, sizes)
