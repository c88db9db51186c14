"""The third step of training: evaluate the quantised weights, calibrate, and write them."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from safetensors.numpy import load_file

from ssm_core.arrays import FloatArray
from ssm_core.data.bundled import read_challenge_set
from ssm_core.data.corpora import CORPORA, compute_pairs_digest, read_split
from ssm_core.evaluation.metrics import compute_correct_mask
from ssm_core.evaluation.thresholds import fit_calibration
from ssm_core.files import write_bytes, write_directory_atomically
from ssm_core.matcher.calibration import compute_probabilities
from ssm_core.matcher.matcher import Matcher
from ssm_core.matcher.protocol import SupportsEmbedding
from ssm_core.matcher.scorers.checkpoint import CheckpointScorer
from ssm_core.models.torch_backend import load_network
from ssm_core.storage.catalogue import (
    EMBEDDINGS_DIRECTORY,
    RECORDS_DIRECTORY,
    get_user_models_directory,
)
from ssm_core.storage.checkpoint import Checkpoint, save_weights
from ssm_core.storage.config import (
    CARD_FILE,
    VOCABULARY_FILE,
    Calibration,
    ModelConfig,
    TrainingConfig,
    write_config,
)
from ssm_core.storage.history import HISTORY_FILE, History
from ssm_core.storage.record import EvaluationRecord, LabelledLogits, save_record
from ssm_core.storage.runs import FITTED_FILE, ROWS_FILE, TrainingJob
from ssm_core.training.model_card import render_model_card
from ssm_core.training.recipes import Recipe
from ssm_core.training.retrieval import record_thresholds


def evaluate_and_calibrate(
    config: ModelConfig,
    compute_logits: Callable[[pd.DataFrame], FloatArray],
    held_out: dict[str, pd.DataFrame] | None = None,
    calibrator: Callable[[LabelledLogits], Calibration] = fit_calibration,
) -> tuple[ModelConfig, EvaluationRecord]:
    """Record dev, test and the challenge set, and complete `config` with a calibration on dev.

    `held_out` has the dev and test pairs. By default they are those of `config.corpus`.
    """
    held_out = held_out or {name: read_split(config.corpus, name) for name in ("dev", "test")}
    splits = held_out | {"challenge": read_challenge_set(config.language)}
    record = {
        split: LabelledLogits(compute_logits(pairs), pairs["label"].to_numpy(bool))
        for split, pairs in splits.items()
    }
    calibration, accuracy = calibrator(record["dev"]), {}
    for split, (logits, labels) in record.items():
        scores = compute_probabilities(logits, calibration)
        accuracy[split] = float(compute_correct_mask(scores, labels, calibration.threshold).mean())
    digests = {split: compute_pairs_digest(pairs) for split, pairs in splits.items()}
    return replace(config, calibration=calibration, accuracy=accuracy, digests=digests), record


def evaluate_run(
    config: ModelConfig,
    run_directory: Path,
    held_out: dict[str, pd.DataFrame] | None = None,
    calibrator: Callable[[LabelledLogits], Calibration] = fit_calibration,
) -> tuple[Checkpoint, EvaluationRecord]:
    """Apply `evaluate_and_calibrate` to the quantised weights in `run_directory`."""
    prepared_directory = TrainingJob.read_from(run_directory).get_prepared_directory(run_directory)
    vocabularies = json.loads((prepared_directory / VOCABULARY_FILE).read_bytes())
    checkpoint = Checkpoint(config, vocabularies, load_file(run_directory / FITTED_FILE))
    scorer = CheckpointScorer(config.name, checkpoint)
    judge = Matcher.from_scorer(scorer).judge
    config, record = evaluate_and_calibrate(
        config, lambda pairs: judge(pairs.sentence1, pairs.sentence2).logits, held_out, calibrator
    )
    network = load_network(scorer.network_config, checkpoint.quantised_tensors)
    config = replace(config, parameters=sum(p.numel() for p in network.parameters()))
    return checkpoint._replace(config=config), record


def write_results(
    directory: Path, config: ModelConfig, record: EvaluationRecord, run_directory: Path, card: str
) -> None:
    """Write every file of a checkpoint but its weights and vocabularies to `directory`."""
    write_config(directory, config)
    save_record(directory, record)
    write_bytes(directory / HISTORY_FILE, (run_directory / HISTORY_FILE).read_bytes())
    write_bytes(directory / CARD_FILE, card.encode())


def export_checkpoint(
    recipe: Recipe, run_directory: Path, output_directory: Path | None = None
) -> Path:
    """Write the checkpoint of a fitted run as a complete directory among the user's models.

    In `output_directory`, frozen tables are shared and extra seeds leave only their records.
    """
    job = TrainingJob.read_from(run_directory)
    row_counts = json.loads((job.get_prepared_directory(run_directory) / ROWS_FILE).read_bytes())
    training = TrainingConfig(job.loss, job.schedule, row_counts, job.commit, recipe.list_notes())
    language = CORPORA[recipe.corpus].language
    config = ModelConfig(
        recipe.name, recipe.summary, recipe.corpus, language, job.network, training
    )
    checkpoint, record = evaluate_run(config, run_directory)
    config = checkpoint.config
    root = output_directory or get_user_models_directory()
    record_only = recipe.record_only or (output_directory is not None and job.schedule.seed != 1)
    directory = (root / RECORDS_DIRECTORY if record_only else root) / recipe.name
    with write_directory_atomically(directory) as temporary_directory:
        if not record_only:
            tables_directory = root / EMBEDDINGS_DIRECTORY if output_directory else None
            config = save_weights(temporary_directory, checkpoint, tables_directory)
        card = render_model_card(config, History.read_from(run_directory), record)
        write_results(temporary_directory, config, record, run_directory, card)
    if not record_only:
        scorer = Matcher.load(directory).get_scorer(language)
        if isinstance(scorer, SupportsEmbedding):
            record_thresholds(directory, read_split(recipe.corpus, "dev"))
    return directory
