"""Train-test leakage: which rows a model has seen in training or calibration."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ssm_core.arrays import BoolArray
from ssm_core.data.corpora import compute_pairs_digest
from ssm_core.errors import InputError
from ssm_core.evaluation.datasets import DatasetInfo
from ssm_core.locales.names import is_column_model
from ssm_core.locales.translator import Message
from ssm_core.matcher.registry import resolve_model
from ssm_core.storage.catalogue import CheckpointEntry
from ssm_core.storage.config import USER_DATA_CORPUS
from ssm_core.storage.finetuning import read_finetuning_result
from ssm_core.storage.result_cache import get_cached_table
from ssm_core.storage.seen_pairs import SeenPairs, hash_pairs, hash_sentences, read_corpus_hashes


def _list_checkpoints(model: str) -> list[CheckpointEntry]:
    """List the checkpoints of `model`, including the members of an ensemble."""
    if is_column_model(model):
        return []
    infos = (each for info in resolve_model(model).values() for each in (info, *info.members))
    return [info.checkpoint for info in infos if info.checkpoint]


def has_unknown_training_pairs(model: str) -> bool:
    """Return whether `model`, or a base of it, was fine-tuned without storing hashes."""
    return any(
        not (seen := SeenPairs.read_from(entry.directory)) or not seen.is_complete
        for entry in _list_checkpoints(model)
        if entry.config.corpus == USER_DATA_CORPUS
    )


def _tabulate_hashes(pairs: pd.DataFrame) -> pd.DataFrame:
    hashes = hash_pairs(pairs["sentence1"].tolist(), pairs["sentence2"].tolist())
    return pd.DataFrame(hashes.T, columns=["raw", "normalised"])


def find_seen_pairs(model: str, pairs: pd.DataFrame) -> BoolArray:
    """Return whether `model` has seen each row of `pairs`, in either order and with any label."""
    is_seen = np.zeros(len(pairs), bool)
    directories = {info.registration_directory for info in resolve_model(model).values()}
    sources = [SeenPairs.read_from(directory) for directory in directories if directory]
    for entry in _list_checkpoints(model):
        result, seen = read_finetuning_result(entry.directory), SeenPairs.read_from(entry.directory)
        sources += [seen, read_corpus_hashes(result.base_corpus if result else entry.config.corpus)]
        if result and not seen and "label" in pairs:  # only the unedited input is recognised
            is_seen |= result.digest == compute_pairs_digest(pairs[pairs["label"].notna()])
    if any(sources):
        hashes = get_cached_table("hashes", pairs, lambda: _tabulate_hashes(pairs)).to_numpy().T
        for source in filter(None, sources):
            is_seen |= source.contains(hashes)
    return is_seen


def find_seen_sentences(model: str, sentences: Sequence[str]) -> BoolArray:
    """Return whether each of `sentences` is in a pair that `model` was fine-tuned on."""
    is_seen = np.zeros(len(sentences), bool)
    for entry in _list_checkpoints(model):
        if seen := SeenPairs.read_from(entry.directory):
            is_seen |= seen.contains(hash_sentences(sentences))
    return is_seen


def check_held_out_split(model: str, dataset: DatasetInfo) -> None:
    """Raise an `InputError` if `dataset` is the train split of the corpus of `model`."""
    for corpus in (entry.config.corpus for entry in _list_checkpoints(model)):
        if dataset.name == f"{corpus}:train":
            raise InputError(
                Message(
                    "evaluation_errors.trained_on_dataset",
                    model=model,
                    dataset=dataset.name,
                    corpus=corpus,
                )
            )
