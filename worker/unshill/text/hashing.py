"""64-bit hashes of tokens and n-grams. Bundles and stored history depend on them, so they never change."""

import numpy as np

from unshill.kernel import kernel

EMPTY_HASH = np.uint64(0xCBF29CE484222325)


@kernel
def extend(state: np.uint64, value: np.unsignedinteger) -> np.uint64:
    """One step of FNV-1a."""
    return (state ^ np.uint64(value)) * np.uint64(0x100000001B3)


@kernel
def finish(state: np.uint64) -> np.uint64:
    """Spread the state over all bits, so that any of them can index a table."""
    state = (state ^ (state >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))
