"""Synthetic evaluation records, for tests that must not depend on a shipped model."""

from dataclasses import replace

import numpy as np

from ssm_core.data.bundled import read_challenge_set
from ssm_core.data.corpora import compute_pairs_digest
from ssm_core.evaluation.results import RecordedResult
from ssm_core.models.config import LossConfig, Schedule
from ssm_core.storage.catalogue import CheckpointEntry, get_shipped_directory
from ssm_core.storage.config import ModelConfig, TrainingConfig
from ssm_core.storage.record import LabelledLogits

CHALLENGE_PAIRS = read_challenge_set("zh")
_CHALLENGE_DIGEST = compute_pairs_digest(CHALLENGE_PAIRS)


def _make_logits(is_correct, labels):
    signs = np.where(is_correct == labels, 1, -1)
    return LabelledLogits(signs * np.linspace(1, 3, len(labels)), labels)


def _make_split(accuracy, match_rate=0.5):
    indices = np.arange(10_000)
    return _make_logits(indices < round(accuracy * len(indices)), indices % 100 < 100 * match_rate)


def make_result(
    name="align-zh", test=0.88, dev=0.87, errors=None, root=None, match_rate=0.5, **config_fields
):
    """Make a result with accuracies `test` and `dev`, and `errors` by challenge set kind."""
    kinds = CHALLENGE_PAIRS["kind"]
    is_correct = kinds.groupby(kinds).cumcount() >= kinds.map(errors or {}).fillna(0)
    challenge = _make_logits(is_correct.to_numpy(), CHALLENGE_PAIRS["label"].to_numpy(bool))
    config = ModelConfig(
        name,
        "",
        "lcqmc",
        "zh",
        training=TrainingConfig(LossConfig(), Schedule(1, 0.1), {"generated": 9}, "", []),
        accuracy={"dev": dev},
        digests={"challenge": _CHALLENGE_DIGEST, "test": "0"},
        checksums={"weights": "0"},
    )
    directory = (root or get_shipped_directory()) / name
    entry = CheckpointEntry(name, directory, replace(config, **config_fields))
    record = {
        "test": _make_split(test, match_rate),
        "dev": _make_split(dev),
        "challenge": challenge,
    }
    return RecordedResult(entry, record, None)


def index_by_name(*results):
    return {result.entry.name: result for result in results}
