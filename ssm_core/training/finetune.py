"""Training on a user's labelled pairs, from a checkpoint or from scratch."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ssm_core.data.bundled import read_challenge_set
from ssm_core.errors import InputError
from ssm_core.evaluation.leakage import has_unknown_training_pairs
from ssm_core.evaluation.metrics import compute_correct_mask, compute_metrics, get_metric_estimates
from ssm_core.evaluation.scoring import evaluate_model
from ssm_core.evaluation.significance import compute_accuracy_gain
from ssm_core.evaluation.thresholds import fit_calibration
from ssm_core.files import (
    create_temporary_directory,
    remove_stale_temporary_files,
    write_directory_atomically,
    write_json,
)
from ssm_core.locales.translator import Message, Translator
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.registry import (
    get_model_title,
    load_scorer,
    resolve_model,
    validate_new_model_name,
)
from ssm_core.models.config import NetworkConfig, Schedule, get_embedding_key
from ssm_core.storage.catalogue import CheckpointEntry, get_user_models_directory
from ssm_core.storage.checkpoint import load_checkpoint, save_weights
from ssm_core.storage.config import (
    USER_DATA_CORPUS,
    VOCABULARY_FILE,
    Calibration,
    ModelConfig,
    TrainingConfig,
)
from ssm_core.storage.finetuning import FinetuningResult, read_finetuning_result
from ssm_core.storage.history import History
from ssm_core.storage.record import LabelledLogits
from ssm_core.storage.runs import ARRAYS_FILE, TrainingJob
from ssm_core.storage.seen_pairs import SeenPairs, hash_pairs, hash_sentences
from ssm_core.storage.tensors import quantise_tensors, save_tensors
from ssm_core.text.vocabulary import make_vocabulary
from ssm_core.training.export import evaluate_run, write_results
from ssm_core.training.fit import fit_run
from ssm_core.training.hyperparameters import Hyperparameters
from ssm_core.training.lesson import FinetuningDataset
from ssm_core.training.model_card import render_model_card
from ssm_core.training.preprocessing.corpus import drop_held_out_pairs
from ssm_core.training.preprocessing.prepare import build_pair_arrays, encode_sentences
from ssm_core.training.preprocessing.rehearsal import generate_rehearsal_pairs
from ssm_core.training.preprocessing.shipped_tables import adapt_table, load_shipped_table
from ssm_core.training.preprocessing.splitting import DEV, TEST, TRAIN
from ssm_core.training.recipes import Recipe
from ssm_core.training.retrieval import record_thresholds

_REHEARSAL_RATIO = 0.7  # generated pairs per training pair, in each epoch
_MAX_REHEARSAL_PAIRS = 50_000
_SCRATCH_NOTE = (
    "The shipped word vectors are extended with the tokens of the train split that they lack. "
    "Every other weight starts untrained."
)


def get_new_model_directory(name: str, replace: bool = False) -> Path:
    """Return the directory for a new model. `name` must be valid, and unused unless `replace`."""
    directory = get_user_models_directory() / validate_new_model_name(name)
    remove_stale_temporary_files(directory.parent)
    if directory.exists() and not replace:
        raise InputError(Message("training_errors.model_exists", name=name))
    return directory


class _InitialState(NamedTuple):
    network: NetworkConfig
    vocabularies: dict[str, list[str]]
    tensors: dict[str, Tensor]  # every weight of a base model, or only the embedding tables


def _load_initial_state(dataset: FinetuningDataset) -> _InitialState:
    """Load the base model, or adapt the shipped embedding tables to the train split."""
    if isinstance(dataset.start, CheckpointEntry):
        config, vocabularies, weights = load_checkpoint(dataset.start.directory)
        assert config.network
        tensors = {name: torch.from_numpy(values) for name, values in weights.items()}
        return _InitialState(config.network, vocabularies, tensors)
    indices = np.unique(dataset.sentence_indices[dataset.rows["split"] == TRAIN])
    sentences = [dataset.sentences[index] for index in indices]
    state = _InitialState(dataset.start.network, {}, {})
    for unit in state.network.units:
        state.vocabularies[unit], vectors = adapt_table(load_shipped_table(unit), unit, sentences)
        state.tensors.update(quantise_tensors({get_embedding_key(unit): torch.from_numpy(vectors)}))
    return state


def _prepare_run(
    dataset: FinetuningDataset, state: _InitialState, job: TrainingJob, run_directory: Path
) -> int:
    """Write a run that starts from `state`, and return the number of generated pairs."""
    texts = np.array(dataset.sentences, object)[dataset.sentence_indices]
    rows = dataset.rows.assign(sentence1=texts[:, 0], sentence2=texts[:, 1], round=0)
    train, dev = (rows[rows["split"] == split] for split in (TRAIN, DEV))
    base = dataset.start.config.training if isinstance(dataset.start, CheckpointEntry) else None
    if base and base.rows["generated"]:
        # Rehearsal limits forgetting of the generated pairs that the base model was trained on.
        count = min(int(len(train) * _REHEARSAL_RATIO), _MAX_REHEARSAL_PAIRS)
        pairs = generate_rehearsal_pairs(train, dataset.language, count, job.schedule.epochs)
        train = pd.concat([train, drop_held_out_pairs(pairs, rows)])
    sentences, arrays = build_pair_arrays(train, dev)
    for unit in state.network.units:
        arrays |= encode_sentences(make_vocabulary(unit, state.vocabularies[unit]), sentences)
    arrays = {name: array.clone() for name, array in arrays.items()} | state.tensors
    directory = job.get_prepared_directory(run_directory)
    save_tensors(directory / ARRAYS_FILE, arrays)
    write_json(directory / VOCABULARY_FILE, state.vocabularies)
    job.write_to(run_directory)
    return len(train) - dataset.split_sizes.train


def _check_convergence(history: History, schedule: Schedule) -> None:
    losses = [history.losses[-1].loss, *(epoch.dev_log_loss for epoch in history.epochs)]
    if not np.isfinite(losses).all():
        raise InputError(Message("training_errors.diverged", learning_rate=schedule.learning_rate))


def _calibrate_with_pseudocounts(dev: LabelledLogits) -> Calibration:
    """Add one mislabelled example per class, so that a separable `dev` gives no extreme scores."""
    medians = [np.median(dev.logits[dev.labels == label]) for label in (True, False)]
    return fit_calibration(
        LabelledLogits(np.append(dev.logits, medians), np.append(dev.labels, [False, True]))
    )


def _get_base_corpus(start: CheckpointEntry | Recipe) -> str:
    """Return the public corpus whose labelled pairs the weights have seen, if any."""
    if isinstance(start, Recipe):
        return ""
    result = read_finetuning_result(start.directory)
    return result.base_corpus if result else start.config.corpus


def _compare_with_reference(
    dataset: FinetuningDataset, config: ModelConfig, test: LabelledLogits
) -> FinetuningResult:
    """Compare the `test` logits of the new model, described by `config`, with the reference."""
    info = resolve_model(dataset.reference)[dataset.language]
    pairs, matcher = dataset.get_split(TEST), Matcher.from_scorer(load_scorer(info))
    reference_scores = matcher.judge(pairs["sentence1"], pairs["sentence2"]).scores
    new_scores = compute_probabilities(test.logits, config.calibration)
    before = reference_scores, test.labels, info.calibration.threshold
    after = new_scores, test.labels, config.calibration.threshold
    correct_masks = compute_correct_mask(*before), compute_correct_mask(*after)
    challenge = evaluate_model(dataset.reference, read_challenge_set(config.language))
    return FinetuningResult(
        config.name,
        info.name,
        _get_base_corpus(dataset.start),
        dataset.digest,
        dataset.split_sizes,
        compute_accuracy_gain(*correct_masks, test.labels, pairs["group"].to_numpy()),
        get_metric_estimates(compute_metrics(*before)),
        get_metric_estimates(compute_metrics(*after)),
        (challenge.metrics.accuracy, config.accuracy["challenge"]),
        dataset.start.name if isinstance(dataset.start, Recipe) else "",
    )


def _hash_seen_pairs(dataset: FinetuningDataset) -> SeenPairs:
    """Hash the train and dev pairs and their sentences, and add the hashes of the base model."""
    rows = dataset.rows[dataset.rows["split"].isin([TRAIN, DEV])]
    first, second = rows["sentence1"].tolist(), rows["sentence2"].tolist()
    hashes = np.union1d(hash_pairs(first, second), hash_sentences(first + second))
    if isinstance(dataset.start, Recipe):
        return SeenPairs(hashes)
    if inherited := SeenPairs.read_from(dataset.start.directory):
        hashes = np.union1d(hashes, inherited.hashes)
    return SeenPairs(hashes, not has_unknown_training_pairs(str(dataset.start.directory)))


def _build_config(
    dataset: FinetuningDataset, name: str, job: TrainingJob, generated_count: int
) -> ModelConfig:
    start, sizes, translate = dataset.start, dataset.split_sizes, Translator("en")
    if isinstance(start, Recipe):
        summary = translate("finetuning.scratch_summary", recipe=start.name, count=sizes.train)
        notes = [_SCRATCH_NOTE]
    else:
        title = get_model_title(start.name)
        summary, notes = translate("finetuning.model_summary", base=title, count=sizes.train), []
    held_out_count = sizes.dev + (0 if sizes.test_source else sizes.test)
    row_count = sizes.train + held_out_count + sum(map(len, sizes.left_out.values()))
    rows = {"corpus": row_count, "used": sizes.train, "generated": generated_count}
    training = TrainingConfig(job.loss, job.schedule, rows, job.commit, notes)
    return ModelConfig(name, summary, USER_DATA_CORPUS, dataset.language, job.network, training)


def finetune(
    dataset: FinetuningDataset,
    name: str,
    *,
    replace: bool = False,
    epochs: int | None = None,
    learning_rate: float | None = None,
    loss: str | None = None,
    loss_parameters: Mapping[str, float] | None = None,
    seed: int | None = None,
    on_log: Callable[[History], None] = lambda history: None,
    temporary_root: Path | None = None,
) -> FinetuningResult:
    """Train on `dataset`, calibrate on dev, compare on test, and save the user model `name`.

    The model is written atomically. Temporary files go under `temporary_root`.
    """
    get_new_model_directory(name, replace)
    overrides = Hyperparameters(epochs, learning_rate, loss, dict(loss_parameters or {}), seed)
    loss_config, schedule = dataset.resolve_settings(overrides)
    state, seen_pairs = _load_initial_state(dataset), _hash_seen_pairs(dataset)
    job = TrainingJob(state.network, loss_config, schedule, data="pairs", commit="")

    def report_progress(history: History) -> None:
        _check_convergence(history, schedule)
        on_log(history)

    with create_temporary_directory(temporary_root or get_user_models_directory()) as parent:
        run = parent / "run"
        config = _build_config(dataset, name, job, _prepare_run(dataset, state, job, run))
        fit_run(run, report_progress)
        held_out = {"dev": dataset.get_split(DEV), "test": dataset.get_split(TEST)}
        checkpoint, record = evaluate_run(config, run, held_out, _calibrate_with_pseudocounts)
        result = _compare_with_reference(dataset, checkpoint.config, record["test"])
        if dataset.split_sizes.test_source:  # a fixed test set selects no retrieval threshold
            del held_out["test"]
        # Checked again: another process may have used the name during training.
        with write_directory_atomically(
            get_new_model_directory(name, replace), replace
        ) as directory:
            config = save_weights(directory, checkpoint, embeddings_directory=None)
            card = render_model_card(config, History.read_from(run), record, result)
            write_results(directory, config, record, run, card)
            result.write_to(directory)
            seen_pairs.write_to(directory)
            record_thresholds(directory, pd.concat(held_out.values()), use_all_pairs=True)
    return result
