"""The first step of training: from a corpus to the arrays that the trainer reads."""

import shutil
import subprocess
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ssm_core.data import corpora
from ssm_core.files import write_directory_atomically, write_json
from ssm_core.storage.catalogue import find_checkpoint, get_runs_directory
from ssm_core.storage.checkpoint import load_checkpoint
from ssm_core.storage.config import VOCABULARY_FILE, read_config
from ssm_core.storage.runs import ARRAYS_FILE, JOB_FILE, ROWS_FILE, TrainingJob
from ssm_core.storage.tensors import quantise_tensors, save_tensors
from ssm_core.text.vocabulary import Vocabulary, make_vocabulary
from ssm_core.training.distillation.config import Source
from ssm_core.training.distillation.transfer_set import (
    compute_transfer_key,
    load_transfer_set,
    sample_epochs,
)
from ssm_core.training.preprocessing.corpus import (
    SENTENCE_COLUMNS,
    compute_cache_key,
    compute_corpus_key,
    load_embedding_table,
    read_normalised_splits,
)
from ssm_core.training.recipes import Recipe


def _get_commit() -> str:
    """Return the commit of a clone, or an empty string for an installed package."""
    root = Path(__file__).parents[3]
    if not ((root / ".git").exists() and shutil.which("git")):
        return ""
    command = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()


def build_pair_arrays(
    train: pd.DataFrame, dev: pd.DataFrame
) -> tuple[list[str], dict[str, Tensor]]:
    """Return the distinct sentences, and each split's labels and pairs of sentence indices.

    A row of `train` with `round` 0 is in every epoch. The other rounds take one epoch each.
    """
    rows, sizes = pd.concat([train, dev]), [len(train), len(dev)]
    indices, sentences = pd.factorize(rows[SENTENCE_COLUMNS].to_numpy().ravel())
    pairs = torch.from_numpy(indices).view(-1, 2).int()
    labels = torch.tensor(rows["label"].to_numpy(np.float32))
    arrays = {"train.rounds": torch.tensor(train["round"].to_numpy(np.int16))}
    arrays["train.pairs"], arrays["dev.pairs"] = pairs.split(sizes)
    arrays["train.labels"], arrays["dev.labels"] = labels.split(sizes)
    return sentences.tolist(), arrays


def encode_sentences(vocabulary: Vocabulary, sentences: list[str]) -> dict[str, Tensor]:
    """Return the arrays of token ids and lengths, encoded in chunks to bound the memory."""
    chunks = map(vocabulary.encode_texts, batched(sentences, 100_000, strict=False))
    ids, lengths = (np.concatenate(parts, dtype=np.int32) for parts in zip(*chunks, strict=True))
    return {
        f"{vocabulary.unit}.ids": torch.from_numpy(ids),
        f"{vocabulary.unit}.lengths": torch.from_numpy(lengths),
    }


def _load_initial_weights(recipe: Recipe) -> tuple[dict[str, list[str]], dict[str, Tensor]]:
    """Return the vocabularies and quantised weights of `recipe.base`, or else of its tables."""
    if recipe.base:
        _, vocabularies, arrays = load_checkpoint(find_checkpoint(recipe.base))
        return vocabularies, {name: torch.tensor(array) for name, array in arrays.items()}
    vocabularies = {}
    weights: dict[str, Tensor] = {}
    for unit in recipe.network.units:
        vocabularies[unit], table = load_embedding_table(recipe.corpus, unit, recipe.tables[unit])
        weights |= quantise_tensors(table)
    return vocabularies, weights


def _write_arrays(recipe: Recipe, output_directory: Path) -> None:
    splits = read_normalised_splits(recipe.corpus)
    train, corpus_row_count = splits["train"], len(corpora.read_split(recipe.corpus, "train"))
    row_counts = {"corpus": corpus_row_count, "used": len(train), "generated": 0}
    if recipe.distillation:
        train = load_transfer_set(recipe.corpus, recipe.distillation)
    sentences, arrays = build_pair_arrays(train.assign(round=0), splits["dev"])
    if recipe.distillation:
        samples = sample_epochs(train, recipe.distillation, recipe.schedule.epochs)
        rows = torch.from_numpy(samples.ravel())
        arrays |= {name: arrays[name][rows] for name in ("train.pairs", "train.labels")}
        rounds = torch.arange(1, len(samples) + 1, dtype=torch.int16)
        arrays["train.rounds"] = rounds.repeat_interleave(samples.shape[1])
        row_counts["generated"] = int((train["source"] != Source.TRAIN).to_numpy()[samples].sum())
    vocabularies, weights = _load_initial_weights(recipe)
    arrays |= weights
    for unit, entries in vocabularies.items():
        arrays |= encode_sentences(make_vocabulary(unit, entries), sentences)
    with write_directory_atomically(output_directory) as directory:
        save_tensors(directory / ARRAYS_FILE, {key: each.clone() for key, each in arrays.items()})
        write_json(directory / VOCABULARY_FILE, vocabularies)
        write_json(directory / ROWS_FILE, row_counts)


def prepare_run(recipe: Recipe) -> Path:
    """Return the run directory of `recipe`, ready to fit. A run of the same job resumes."""
    inputs: list[object] = [compute_corpus_key(recipe.corpus, [*recipe.tables.values()])]
    inputs.append(recipe.tables)
    if recipe.distillation:
        inputs += [compute_transfer_key(recipe.distillation), recipe.schedule.epochs]
        inputs.append(recipe.distillation.pairs_per_epoch)
    if recipe.base:
        inputs.append(read_config(find_checkpoint(recipe.base)).checksums)
    data = f"{recipe.corpus}-{compute_cache_key(*inputs)}"
    job = TrainingJob(recipe.network, recipe.loss, recipe.schedule, data, _get_commit())
    run_directory = get_runs_directory() / f"{recipe.name}-{job.compute_key()}"
    if not job.get_prepared_directory(run_directory).exists():
        _write_arrays(recipe, job.get_prepared_directory(run_directory))
    if not (run_directory / JOB_FILE).exists():
        job.write_to(run_directory)
    return run_directory
