"""Compare recent traffic with the reviews that the model was calibrated on."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The index has a logarithm, so an empty bin counts as this share.
_LEAST_SHARE = 1e-4


class Window:
    """The latest values, in no order."""

    def __init__(self, size: int) -> None:
        self._values, self._added = np.zeros(size), 0

    def add(self, values: ArrayLike) -> None:
        latest = np.asarray(values)[-len(self._values) :]
        self._values.put(np.arange(self._added, self._added + len(latest)), latest, mode="wrap")
        self._added += len(latest)

    @property
    def values(self) -> NDArray[np.float64]:
        return self._values[: self._added]


def stability_index(scores: NDArray[np.float64], edges: ArrayLike, expected_shares: ArrayLike) -> float:
    """The population stability index, Σ (p − q) ln(p / q), over the bins between the inner `edges`."""
    expected = np.maximum(expected_shares, _LEAST_SHARE)
    counts = np.bincount(np.searchsorted(edges, scores, side="right"), minlength=len(expected))
    seen = np.maximum(counts / len(scores), _LEAST_SHARE)
    return float(np.sum((seen - expected) * np.log(seen / expected)))
