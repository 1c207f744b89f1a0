"""Rows that were sampled with unequal chances, for code that takes no weights."""

import numpy as np
from numpy.typing import NDArray

_ENOUGH_REPEATS = 200_000


def repeated(rows: NDArray[np.int64], weights: NDArray[np.float64]) -> NDArray[np.int64]:
    """Each of `rows` as often as its weight asks, and at least once."""
    own = weights[rows]
    unit = max(own.min(), own.sum() / _ENOUGH_REPEATS)
    return np.repeat(rows, np.rint(own / unit).clip(1).astype(np.int64))
