"""Generated pairs that keep a fine-tuned model from forgetting the kinds it was trained on."""

import pandas as pd

from ssm_core.training.preprocessing.augmentation import LABELLED_COLUMNS, PairGenerator
from ssm_core.training.preprocessing.surface_pairs import SurfacePairGenerator

_SURFACE_FRACTION = 0.2


def generate_rehearsal_pairs(
    train: pd.DataFrame, language: str, count: int, round_count: int
) -> pd.DataFrame:
    """Return up to `count` normalised pairs for each `round` from 1 to `round_count`."""
    generator = PairGenerator(train, language)
    surface_generator = SurfacePairGenerator(generator)
    surface_count = int(count * _SURFACE_FRACTION)
    rows = [
        (*pair, round_number)
        for round_number in range(1, round_count + 1)
        for pair in generator.generate_pairs(count - surface_count)
        + surface_generator.generate_pairs(surface_count)
    ]
    return pd.DataFrame(rows, columns=[*LABELLED_COLUMNS, "round"])
