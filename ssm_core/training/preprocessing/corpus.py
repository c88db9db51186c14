"""A corpus as training reads it, and the cache of its embedding tables."""

import hashlib
import json

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ssm_core.data import corpora
from ssm_core.files import write_directory_atomically, write_json
from ssm_core.models.config import get_embedding_key
from ssm_core.storage.catalogue import get_runs_directory
from ssm_core.storage.config import VOCABULARY_FILE
from ssm_core.storage.runs import ARRAYS_FILE
from ssm_core.storage.tensors import load_tensors, quantise_tensors, save_tensors
from ssm_core.text.normalise import normalise_texts
from ssm_core.training.preprocessing.embeddings import add_emoji, make_embedding_table
from ssm_core.training.preprocessing.pretrained_embeddings import build_pretrained_table

SENTENCE_COLUMNS = ["sentence1", "sentence2"]
_TABLE_VERSION = 2  # part of the cache key; raise it when the contents of tables change


def compute_cache_key(*parts: object) -> str:
    """Hash the JSON form of `parts`."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def compute_corpus_key(corpus: str, table_sources: list[str]) -> str:
    """Hash the rows of `corpus`, and its word vector file if one of `table_sources` reads it."""
    splits = [corpora.read_split(corpus, split) for split in corpora.SPLITS]
    digests = [corpora.compute_pairs_digest(pairs) for pairs in splits]
    size = corpora.find_vectors_file(corpus).stat().st_size if "file" in table_sources else 0
    return compute_cache_key(digests, size, table_sources, _TABLE_VERSION)


def drop_held_out_pairs(train: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `train` whose pair is not in `held_out`, in either order."""
    held_out_pairs = set(map(frozenset, held_out[SENTENCE_COLUMNS].to_numpy().tolist()))
    train_pairs = map(frozenset, train[SENTENCE_COLUMNS].to_numpy().tolist())
    return train[np.array([pair not in held_out_pairs for pair in train_pairs], bool)]


def read_normalised_splits(corpus: str) -> dict[str, pd.DataFrame]:
    """Read the splits of `corpus`, normalised, without the train rows that are also held out."""
    splits = {}
    for split in corpora.SPLITS:
        pairs = corpora.read_split(corpus, split)
        texts = {column: normalise_texts(pairs[column].tolist()) for column in SENTENCE_COLUMNS}
        pairs = pairs.assign(**texts)
        splits[split] = pairs[(pairs[SENTENCE_COLUMNS] != "").all(axis=1)]
    held_out = pd.concat([splits["dev"], splits["test"]])
    return splits | {"train": drop_held_out_pairs(splits["train"], held_out)}


def list_sentences(pairs: pd.DataFrame) -> list[str]:
    """List the distinct sentences of `pairs`, in order of first appearance."""
    return list(dict.fromkeys(pairs[SENTENCE_COLUMNS].to_numpy().ravel()))


def load_embedding_table(
    corpus: str, unit: str, source: str
) -> tuple[list[str], dict[str, Tensor]]:
    """Return the vocabulary and vectors of `unit`, made once for all recipes that use them."""
    name = f"{unit}-{source}-{compute_corpus_key(corpus, [source])}"
    directory = get_runs_directory() / ".tables" / name
    if not directory.exists():
        sentences = list_sentences(read_normalised_splits(corpus)["train"])
        if source == "pretrained":
            table = build_pretrained_table(unit, sentences)
        else:
            table = make_embedding_table(source, unit, sentences, corpus)
        if unit != "gram":  # its entries are limited to the Basic Multilingual Plane
            table = add_emoji(table)
        tensors = {}
        if table.vectors is not None:
            tensors[get_embedding_key(unit)] = torch.from_numpy(table.vectors)
        with write_directory_atomically(directory) as temporary_directory:
            write_json(temporary_directory / VOCABULARY_FILE, table.entries)
            # Quantised now, so that training sees a frozen table exactly as it is shipped.
            save_tensors(temporary_directory / ARRAYS_FILE, quantise_tensors(tensors))
    entries = json.loads((directory / VOCABULARY_FILE).read_bytes())
    return entries, load_tensors(directory / ARRAYS_FILE)
