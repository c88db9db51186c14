"""The data set resolver: a file, a corpus split, a challenge set or a saved data set."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from ssm_core.access import are_corpora_hidden
from ssm_core.data import corpora
from ssm_core.data.bundled import read_challenge_set
from ssm_core.data.pairs import read_pairs
from ssm_core.data.score_columns import name_score_columns
from ssm_core.data.summary import NoticeKind, ReadSummary
from ssm_core.errors import InputError
from ssm_core.evaluation.corrections import (
    SourcePairs,
    apply_decisions,
    count_corrections,
    merge_reviews,
)
from ssm_core.locales.translator import Message
from ssm_core.storage import datasets
from ssm_core.storage.labels import get_decisions_path, list_decisions
from ssm_core.storage.notes import Note, read_notes
from ssm_core.text.language import LANGUAGE_NAMES

# The splits that shipped records cover, with their corpus.
RECORDED_DATASETS = {f"{corpus}:test": corpus for corpus in corpora.BENCHMARK_CORPORA.values()}


class DatasetInfo(NamedTuple):
    name: str  # `challenge:zh`, `lcqmc:test`, or the name of a saved data set or file
    title: str  # a `Message` for a public data set
    origin: Literal["challenge", "corpus", "saved", "file"]
    language: str | None = None  # unknown for the user's data
    path: Path | None = None  # None for a challenge set

    @property
    def is_user_data(self) -> bool:
        return self.origin in ("saved", "file")

    @property
    def is_hidden(self) -> bool:
        """Return whether the rows must not be shown. Train splits contain explicit text."""
        return self.origin == "corpus" and (self.name.endswith(":train") or are_corpora_hidden())

    def read_visible_pairs(self, **options: Any) -> pd.DataFrame:
        """Apply `read_pairs` for a caller that outputs sentences. Raise if the rows are hidden."""
        if not self.is_hidden:
            return self.read_pairs(**options)
        if self.name.endswith(":train"):
            raise InputError(Message("evaluation_errors.train_rows_hidden", name=self.name))
        raise InputError(Message("evaluation_errors.rows_hidden", name=self.name))

    def read_pairs(
        self, score_columns: Sequence[str] = (), original_labels: bool = False, **options: Any
    ) -> pd.DataFrame:
        """Return the columns of `read_pairs`, whose `options` apply to a file.

        Any `score_columns` replace those that are saved with the data set. A saved data set has
        the user's label decisions applied, but no corrections with `original_labels`.
        """
        source, _, split = self.name.partition(":")
        match self.origin:
            case "challenge":
                pairs = read_challenge_set(split)
            case "corpus":
                pairs = corpora.read_split(source, split).reset_index(drop=True)
            case "saved":
                pairs = _read_saved_pairs(self.name, original_labels, options.get("summary"))
            case _:
                return read_pairs(str(self.path), score_columns=score_columns, **options)
        return name_score_columns(pairs, score_columns) if score_columns else pairs


@lru_cache(maxsize=2)
def _load_source(name: str, version: str) -> SourcePairs:
    return SourcePairs(datasets.load_dataset(name).reset_index(drop=True))


def _get_source(name: str) -> SourcePairs:
    """Return the saved data set `name`, cached so that a decision costs no reading or hashing."""
    return _load_source(name, _get_file_version(datasets.get_dataset_path(name)))


def _read_saved_pairs(
    name: str, original_labels: bool, summary: ReadSummary | None
) -> pd.DataFrame:
    source, decisions, notes = _get_source(name), list_decisions(name), read_notes()
    pairs = apply_decisions(source, decisions, notes, original_labels)
    if summary and count_corrections(pairs):
        original = apply_decisions(source, decisions, notes, original_labels=True)
        is_corrected = (pairs["label"] != original["label"]).fillna(False)
        summary.add_data_rows(NoticeKind.CORRECTED_LABELS, pairs.index[is_corrected])
    return pairs


def _resolve_public_dataset(source: str, split: str) -> DatasetInfo:
    name = f"{source}:{split}"
    if source != "challenge":
        path = corpora.get_corpus_directory(source) / f"{split}.parquet"
        corpus = corpora.CORPORA[source]
        split_title = Message(f"split_titles.{split}") if split in corpora.SPLITS else split
        title = Message("dataset_titles.corpus", corpus=corpus.title, split=split_title)
        return DatasetInfo(name, title, "corpus", corpus.language, path)
    if split not in LANGUAGE_NAMES:
        raise InputError(Message("evaluation_errors.unknown_challenge_set", name=name))
    title = Message("dataset_titles.challenge", language=Message(f"languages.{split}"))
    return DatasetInfo(name, title, "challenge", split)


def resolve_dataset(name: str, *, allow_files: bool = False) -> DatasetInfo:
    """Resolve `name` without reading its rows. A corpus split need not be installed.

    With `allow_files`, an existing file takes precedence. It must be false for untrusted input,
    so that a URL cannot name a file on the server.
    """
    path = Path(name)
    if not (allow_files and path.is_file()):
        if match := re.fullmatch(r"(\w{2,}):(\w+)", name.lower()):
            return _resolve_public_dataset(*match.groups())
        saved_names = datasets.list_datasets()
        if name in saved_names or not allow_files:
            return DatasetInfo(name, name, "saved", path=datasets.get_dataset_path(name))
        if not path.suffix:
            choices = ", ".join([*RECORDED_DATASETS, "challenge:zh", *saved_names])
            raise InputError(
                Message("evaluation_errors.unknown_file_or_dataset", name=name, choices=choices)
            )
    return DatasetInfo(path.name, path.name, "file", path=path)


def list_available_datasets() -> list[DatasetInfo]:
    """List the challenge sets, the visible corpus splits, then the saved data sets."""
    names = [f"challenge:{language}" for language in LANGUAGE_NAMES]
    for corpus in corpora.CORPORA:
        names += [f"{corpus}:{split}" for split in reversed(corpora.list_installed_splits(corpus))]
    infos = map(resolve_dataset, names + datasets.list_datasets())
    return [info for info in infos if not info.is_hidden]


def load_dataset_pairs(name: str, original_labels: bool = False) -> pd.DataFrame:
    return resolve_dataset(name).read_visible_pairs(original_labels=original_labels)


def get_pair_keys(name: str) -> pd.Series:
    """Return `compute_pair_key` of each row of the saved data set `name`."""
    return _get_source(name).keys


def read_dataset_notes(name: str) -> dict[str, Note]:
    """Return `read_notes`, with each label that the user reviewed in the data set `name`."""
    decisions = list_decisions(name)
    is_saved = bool(decisions) and resolve_dataset(name).origin == "saved"
    return merge_reviews(read_notes(), decisions, _get_source(name) if is_saved else None)


def _get_file_version(path: Path) -> str:
    try:
        file_stat = path.stat()
    except OSError:
        return "missing"
    return f"{path}:{file_stat.st_ino}:{file_stat.st_mtime_ns}:{file_stat.st_size}"


def get_source_version(name: str) -> str:
    """Return a cache key that changes with the rows of the data set, but with no label decision."""
    info = resolve_dataset(name)
    if info.path is None:
        return "bundled"
    return "hidden" if info.is_hidden else _get_file_version(info.path)


def get_dataset_version(name: str) -> str:
    """Return a cache key that changes whenever the data set or one of its labels does."""
    version = get_source_version(name)
    if resolve_dataset(name).origin != "saved":
        return version
    return f"{version} {_get_file_version(get_decisions_path(name))}"
