"""The stored form of a matrix: int8 values, and a scale for each row. It imports no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SCALE_SUFFIX = ":scale"

type Weights = dict[str, NDArray[np.generic]]  # as stored: large matrices are quantised


def dequantise_tensors(quantised: dict[str, Any]) -> dict[str, Any]:
    """Multiply each matrix of `quantised`, a dict of arrays or of tensors, by its scales."""
    return {
        name: values if (scale := quantised.get(name + SCALE_SUFFIX)) is None else values * scale
        for name, values in quantised.items()
        if not name.endswith(SCALE_SUFFIX)
    }
