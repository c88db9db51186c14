"""The user's own data sets: a Parquet file each, with the columns that `read_pairs` gives."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from ssm_core.access import is_read_only
from ssm_core.data.score_columns import ScoreColumn, name_score_columns
from ssm_core.errors import InputError
from ssm_core.files import retry_file_operation, write_bytes
from ssm_core.locales.translator import Message
from ssm_core.paths import get_user_data_path, is_device_name, validate_name
from ssm_core.storage.labels import (
    get_decisions_path,
    list_decisions,
    lock_datasets,
    record_decision,
)
from ssm_core.tables.frames import decode_cell_types, encode_cell_types
from ssm_core.tables.writer import serialise_table
from ssm_core.text.normalise import normalise_texts


def get_dataset_path(name: str) -> Path:
    """Return the path for `name`, which is validated unless the data set already exists."""
    stem = name if name in list_datasets() else validate_name(name)
    return get_user_data_path("datasets") / f"{stem}.parquet"


def list_datasets() -> list[str]:
    if is_read_only():
        return []
    return sorted(path.stem for path in get_user_data_path("datasets").glob("[!.]*.parquet"))


def suggest_dataset_name(file_name: str) -> str:
    """Derive a valid, unused data set name from `file_name`."""
    stem = re.sub(r"\W+", "-", Path(file_name).stem)[:60].strip("-") or "pairs"
    name, number = stem, 1
    while is_device_name(name) or get_dataset_path(name).exists():
        number += 1
        name = f"{stem}-{number}"
    return name


def has_labels(name: str) -> bool:
    """Return whether the data set `name` has a label column or decision. False if it is damaged."""
    try:
        return "label" in pq.read_schema(get_dataset_path(name)).names or any(
            decision.label is not None for decision in list_decisions(name)
        )
    except OSError, ValueError, InputError:
        return False


def _get_existing_path(name: str) -> Path:
    if not get_dataset_path(name).exists():
        raise InputError(Message("storage_errors.unknown_dataset", name=name))
    return get_dataset_path(name)


def get_unused_dataset_path(name: str) -> Path:
    """Return the path for a new data set. Raise an `InputError` if `name` is invalid or in use."""
    if get_dataset_path(name).exists():
        raise InputError(Message("storage_errors.dataset_exists", name=name))
    return get_dataset_path(name)


def load_dataset(name: str) -> pd.DataFrame:
    """Return the rows as they were saved. The data set resolver applies the label decisions."""
    path = _get_existing_path(name)
    try:
        return decode_cell_types(retry_file_operation(pd.read_parquet, path))
    except (OSError, ValueError) as error:
        raise InputError(Message("storage_errors.dataset_damaged", name=name)) from error


def _delete_decisions(name: str) -> None:
    retry_file_operation(get_decisions_path(name).unlink, missing_ok=True)


def _write_pairs(pairs: pd.DataFrame, path: Path) -> None:
    if not path.exists():
        _delete_decisions(path.stem)  # of an earlier data set with this name
    encoded = encode_cell_types(pairs)
    encoded.attrs = pairs.attrs  # the score columns
    write_bytes(path, serialise_table(encoded, ".parquet"))


def save_dataset(name: str, pairs: pd.DataFrame, replace: bool = False) -> None:
    with lock_datasets():
        _write_pairs(pairs, get_dataset_path(name) if replace else get_unused_dataset_path(name))


def save_score_columns(name: str, columns: Iterable[str | ScoreColumn]) -> None:
    """Name exactly `columns` of the data set `name` as systems."""
    with lock_datasets():
        _write_pairs(name_score_columns(load_dataset(name), columns), get_dataset_path(name))


def add_pair(name: str, first: str, second: str, label: bool) -> None:
    """Add a pair to the new or existing data set `name`, or update its `label` if present.

    A pair is present if a row has the same normalised sentences, in either order.
    """
    row = pd.DataFrame({"sentence1": [first], "sentence2": [second], "label": [int(label)]})
    sentences = set(normalise_texts([first, second]))
    with lock_datasets():
        path = get_dataset_path(name)
        pairs = load_dataset(name) if path.exists() else row
        columns = (normalise_texts(pairs[side].tolist()) for side in ("sentence1", "sentence2"))
        is_same_pair = [set(pair) == sentences for pair in zip(*columns, strict=True)]
        if any(is_same_pair):
            pairs.loc[is_same_pair, "label"] = int(label)
        else:
            text_columns = [
                key for key in pairs.columns if key not in row and pairs[key].dtype == "str"
            ]
            row = row.assign(**dict.fromkeys(text_columns, ""))
            row.attrs = pairs.attrs  # `concat` keeps only equal attributes
            pairs = pd.concat([pairs, row], ignore_index=True)
        _write_pairs(pairs.astype({"label": "Int8"}), path)
        is_update = pairs is not row and any(is_same_pair)
    if is_update:
        record_decision(name, first, second, None)  # so that no correction overrides `label`


def rename_dataset(name: str, new_name: str) -> None:
    with lock_datasets():
        path, new_path = _get_existing_path(name), get_unused_dataset_path(new_name)
        # Both names have the decisions during the rename, so a kill at any point loses none.
        _delete_decisions(new_name)
        if (decisions_path := get_decisions_path(name)).exists():
            write_bytes(get_decisions_path(new_name), decisions_path.read_bytes())
        retry_file_operation(path.rename, new_path)
        _delete_decisions(name)


def delete_dataset(name: str) -> None:
    with lock_datasets():
        retry_file_operation(_get_existing_path(name).unlink)
        _delete_decisions(name)
