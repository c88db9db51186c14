"""The evaluation record: each row's raw logit and label, and no text."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from ssm_core.arrays import BoolArray, FloatArray
from ssm_core.files import write_bytes
from ssm_core.storage.config import RECORD_FILE, translate_checkpoint_errors


class LabelledLogits(NamedTuple):
    logits: FloatArray  # infinite for equal sentences, NaN for a rejected row
    labels: BoolArray


EvaluationRecord = dict[str, LabelledLogits]  # by split


def save_record(directory: Path, record: EvaluationRecord) -> None:
    arrays: dict[str, NDArray[np.generic]] = {}
    for split, (logits, labels) in record.items():
        arrays |= {f"{split}.logits": logits.astype(np.float32), f"{split}.labels": labels}
    write_bytes(directory / RECORD_FILE, save(arrays))


def load_record(directory: Path) -> EvaluationRecord:
    with translate_checkpoint_errors(directory):
        arrays = load_file(directory / RECORD_FILE)
        record = {}
        for split in sorted({name.split(".")[0] for name in arrays}):
            logits, labels = arrays[f"{split}.logits"], arrays[f"{split}.labels"]
            record[split] = LabelledLogits(logits.astype(float), labels)
        return record
