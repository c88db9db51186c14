"""Saving and loading a model's weights and vocabularies. It imports no torch."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import safetensors.numpy

from ssm_core.errors import InputError
from ssm_core.files import write_bytes, write_directory_atomically, write_json
from ssm_core.locales.translator import Message
from ssm_core.models.config import get_embedding_key
from ssm_core.models.quantisation import Weights
from ssm_core.storage.catalogue import EMBEDDINGS_DIRECTORY, get_shipped_directory
from ssm_core.storage.config import (
    VOCABULARY_FILE,
    WEIGHTS_FILE,
    ModelConfig,
    read_config,
    translate_checkpoint_errors,
)


class Checkpoint(NamedTuple):
    config: ModelConfig
    vocabularies: dict[str, list[str]]
    quantised_tensors: Weights


def _compute_checksum(weights: bytes, vocabularies: dict[str, list[str]]) -> str:
    return hashlib.sha256(weights + json.dumps(vocabularies).encode()).hexdigest()[:16]


def _write_files(directory: Path, weights: bytes, vocabularies: dict[str, list[str]]) -> None:
    write_bytes(directory / WEIGHTS_FILE, weights)
    write_json(directory / VOCABULARY_FILE, vocabularies)


def save_weights(
    directory: Path, checkpoint: Checkpoint, embeddings_directory: Path | None
) -> ModelConfig:
    """Write the weights, and return the config that finds and checks them.

    Frozen tables go once into `embeddings_directory`, if given; otherwise into `directory`.
    """
    config = checkpoint.config
    vocabularies, tensors = dict(checkpoint.vocabularies), dict(checkpoint.quantised_tensors)
    shared_tables, checksums = {}, {}
    if embeddings_directory and config.network:
        for unit in config.network.frozen:
            names = [name for name in tensors if name.startswith(get_embedding_key(unit))]
            weights = safetensors.numpy.save({name: tensors.pop(name) for name in names})
            entries = {unit: vocabularies.pop(unit)}
            checksums[unit] = _compute_checksum(weights, entries)
            shared_tables[unit] = f"{config.corpus}-{unit}-{checksums[unit][:6]}"
            with write_directory_atomically(embeddings_directory / shared_tables[unit]) as staging:
                _write_files(staging, weights, entries)
    weights = safetensors.numpy.save(tensors)
    _write_files(directory, weights, vocabularies)
    checksums["weights"] = _compute_checksum(weights, vocabularies)
    return replace(config, shared_tables=shared_tables, checksums=checksums)


def load_checkpoint(directory: Path) -> Checkpoint:
    config = read_config(directory)
    if not config.has_weights:
        raise InputError(Message("storage_errors.no_weights", directory=directory))
    parts = {"weights": directory}
    for unit, name in config.shared_tables.items():
        parts[unit] = directory.parent / EMBEDDINGS_DIRECTORY / name
        if not parts[unit].exists():
            parts[unit] = get_shipped_directory() / EMBEDDINGS_DIRECTORY / name
    checkpoint = Checkpoint(config, {}, {})
    for part, path in parts.items():
        with translate_checkpoint_errors(path):
            weights = (path / WEIGHTS_FILE).read_bytes()
            vocabularies = json.loads((path / VOCABULARY_FILE).read_bytes())
            if _compute_checksum(weights, vocabularies) != config.checksums[part]:
                raise ValueError("the checksum differs")
            checkpoint.vocabularies.update(vocabularies)
            checkpoint.quantised_tensors.update(safetensors.numpy.load(weights))
    return checkpoint
