"""The one way in which Unshill compiles a function with numba."""

from collections.abc import Callable
from typing import cast

import numba


def kernel[F: Callable[..., object]](function: F) -> F:
    """Compile on first call and cache on disk. The GIL is released, because Kafka's heartbeats need it."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel[F: Callable[..., object]](function: F) -> F:
    """Like `kernel`, but sums may be reordered and fused so that they use SIMD."""
    fastmath = {"reassoc", "contract", "nsz", "arcp"}
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)(function))
