"""The public corpora. Their terms do not allow bundling them, so users add or fetch them."""

import hashlib
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from ssm_core.access import check_writable
from ssm_core.data.columns import PAIR_COLUMNS
from ssm_core.data.pairs import read_pairs
from ssm_core.errors import InputError
from ssm_core.files import (
    create_temporary_directory,
    remove_stale_temporary_files,
    write_directory_atomically,
)
from ssm_core.locales.translator import Message
from ssm_core.paths import get_data_directory

SPLITS = ("train", "dev", "test")
VECTORS_FILE_STEM = "vectors"
BENCHMARK_CORPORA = {"zh": "lcqmc", "en": "quora"}


@dataclass(frozen=True)
class Corpus:
    title: str
    language: str
    licence_terms: str
    urls: dict[str, str]  # by split


HUB_URL = "https://huggingface.co"
_LCQMC = (
    f"{HUB_URL}/datasets/C-MTEB/LCQMC/resolve/"
    "17f9b096f80380fce5ed12a9be8be7784b337daf/data/{}-00000-of-00001-{}.parquet"
)
_QUORA = "datasets/quora-question-paraphrase"
CORPORA = {
    "lcqmc": Corpus(
        "LCQMC",
        "zh",
        Message("licence_terms.lcqmc"),
        {
            "train": _LCQMC.format("train", "83493a6b9e29a4d0"),
            "dev": _LCQMC.format("validation", "ae04bea7d65ea894"),
            "test": _LCQMC.format("test", "cb3f2553acbb3663"),
        },
    ),
    "quora": Corpus(
        "Quora",
        "en",
        Message("licence_terms.quora"),
        {
            "train": f"https://allennlp.s3.amazonaws.com/{_QUORA}/train.tsv",
            "dev": f"https://allennlp.s3.amazonaws.com/{_QUORA}/dev.tsv",
            "test": f"https://s3-us-west-2.amazonaws.com/allennlp/{_QUORA}/test.tsv",
        },
    ),
    "bq": Corpus("BQ", "zh", Message("licence_terms.bq"), {}),
}


def get_corpus_directory(name: str) -> Path:
    if name not in CORPORA:
        raise InputError(
            Message("data_errors.unknown_corpus", name=name, choices=", ".join(CORPORA))
        )
    return get_data_directory() / "corpora" / name


def list_installed_splits(name: str) -> list[str]:
    remove_stale_temporary_files(get_corpus_directory(name).parent)
    return [split for split in SPLITS if (get_corpus_directory(name) / f"{split}.parquet").exists()]


def read_split(name: str, split: str) -> pd.DataFrame:
    if split not in SPLITS:
        raise InputError(
            Message(
                "data_errors.unknown_split",
                split=Message(f"split_titles.{split}"),
                choices=", ".join(SPLITS),
            )
        )
    key = "fetch_or_add_corpus" if name in CORPORA and CORPORA[name].urls else "add_corpus"
    remedy = Message(f"data_errors.{key}", name=name)
    if split not in list_installed_splits(name):
        raise InputError(
            Message(
                "data_errors.split_not_installed",
                split=Message(f"split_titles.{split}"),
                name=name,
                remedy=remedy,
            )
        )
    try:
        return pd.read_parquet(get_corpus_directory(name) / f"{split}.parquet")
    except (OSError, ValueError) as error:
        raise InputError(
            Message(
                "data_errors.split_damaged",
                split=Message(f"split_titles.{split}"),
                name=name,
                remedy=remedy,
            )
        ) from error


def compute_pairs_digest(pairs: pd.DataFrame) -> str:
    """Hash the rows of `pairs` and their order, independently of the file format."""
    rows = zip(*(pairs[column].tolist() for column in PAIR_COLUMNS), strict=True)
    # Reading a text file drops stray byte-order marks, which a Parquet file keeps.
    cells = ((str(cell).replace("\ufeff", "").strip() for cell in row) for row in rows)
    return hashlib.sha256("\n".join(map("\t".join, cells)).encode()).hexdigest()[:16]


def find_vectors_file(name: str) -> Path:
    """Return the GloVe-format word vectors that were installed with the corpus `name`."""
    if path := next(get_corpus_directory(name).glob(f"{VECTORS_FILE_STEM}.*"), None):
        return path
    raise InputError(Message("data_errors.no_word_vectors", name=name))


def _read_labelled_pairs(path: Path, encoding: str | None) -> pd.DataFrame:
    # The published Parquet files call the label `score`.
    try:
        has_score_column = path.suffix == ".parquet" and "score" in pq.read_schema(path).names
    except (OSError, ValueError) as error:
        raise InputError(Message("data_errors.corpus_file_damaged", name=path.name)) from error
    pairs = read_pairs(path, label="score" if has_score_column else None, encoding=encoding)
    if "label" not in pairs or pairs["label"].isna().any():
        raise InputError(Message("data_errors.corpus_rows_unlabelled", name=path.name))
    return pairs[PAIR_COLUMNS].astype({"label": "int8"})


def _get_file_role(file: str) -> str:
    """Return the split in a `file` name like `dev.tsv` or `validation-00000-of-00001.parquet`."""
    stem = re.sub(r"-0+-of-0+1\b.*", "", file.lower().split(".")[0])
    return "dev" if stem == "validation" else stem


def install_corpus(
    name: str, source: Path, expected: dict[str, str] | None = None, encoding: str | None = None
) -> None:
    """Install the splits and vectors in `source`, keeping those that it does not replace."""
    check_writable()
    target = get_corpus_directory(name)
    files = sorted(source.iterdir()) if source.is_dir() else []
    paths_by_role = {}
    for role in (*SPLITS, VECTORS_FILE_STEM):
        paths = [path for path in files if _get_file_role(path.name) == role]
        if len(paths) > 1:
            raise InputError(
                Message(
                    "data_errors.duplicate_split_files",
                    source=source,
                    first=paths[0].name,
                    second=paths[1].name,
                )
            )
        if paths:
            paths_by_role[role] = paths[0]
    if not paths_by_role:
        raise InputError(Message("data_errors.no_split_files", source=source))
    with write_directory_atomically(target) as staging:
        for path in target.glob("*"):
            if path.name.split(".")[0] not in paths_by_role:
                shutil.copyfile(path, staging / path.name)
        if vectors := paths_by_role.pop(VECTORS_FILE_STEM, None):
            shutil.copyfile(vectors, staging / vectors.name.lower())
        for split, path in paths_by_role.items():
            pairs = _read_labelled_pairs(path, encoding)
            if expected and split in expected and compute_pairs_digest(pairs) != expected[split]:
                raise InputError(
                    Message(
                        "data_errors.split_differs",
                        split=Message(f"split_titles.{split}"),
                        name=name,
                    )
                )
            pairs.to_parquet(staging / f"{split}.parquet")


def install_corpus_files(name: str, files: Mapping[str, bytes]) -> None:
    """Install the corpus `name` from `files`, which maps file names to their contents."""
    check_writable()
    roles = [_get_file_role(Path(file).name) for file in files]
    if not roles or len(set(roles)) < len(roles) or not set(roles) <= set(SPLITS):
        raise InputError(Message("data_errors.unclear_splits"))
    with create_temporary_directory(get_corpus_directory(name).parent) as directory:
        for file, content in files.items():
            (directory / Path(file).name).write_bytes(content)
        install_corpus(name, directory)
