"""The model-labelled pairs that are bundled with the package."""

from pathlib import Path

import pandas as pd

from ssm_core.text.rules.rule import MEANING_CHANGING_KINDS, MEANING_PRESERVING_KINDS

# Kinds that a training rule covers. The challenge set has two more, with no target.
TARGET_KINDS = (*MEANING_CHANGING_KINDS, "unrelated", *MEANING_PRESERVING_KINDS, "identical")
_DIRECTORY = Path(__file__).parent


def _read_set(name: str) -> pd.DataFrame:
    return pd.read_csv(_DIRECTORY / "sets" / f"{name}.tsv", sep="\t", quoting=3, na_filter=False)


def read_challenge_set(language: str) -> pd.DataFrame:
    """Read the challenge set for `language`. Nothing is trained or tuned on it."""
    return _read_set(f"challenge-{language}")


def read_tuning_set(language: str) -> pd.DataFrame:
    """Read the tuning set for `language`: other pairs of the same kinds, for model selection."""
    return _read_set(f"tuning-{language}")


def read_phrasebook(language: str) -> list[list[list[str]]]:
    """Read the training phrases for `language`, nested as family, meaning, phrasing."""
    paths = sorted((_DIRECTORY / "phrasebook").glob(f"{language}-*.txt"))
    return [
        [line.split(" | ") for line in family.strip().splitlines()]
        for path in paths
        for family in path.read_text("utf-8").strip().split("\n\n")
    ]
