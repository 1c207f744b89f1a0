"""How Unshill compiles functions with numba."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import intrinsic

from unshill.kernel_cache import KernelCache


def kernel[F: Callable[..., object]](function: F) -> F:
    """Compile on first call and cache on disk. The GIL is released, because Kafka's heartbeats need it."""
    return _compiled(function, fastmath=False)


def vector_kernel[F: Callable[..., object]](function: F) -> F:
    """Like `kernel`, but sums may be reordered and fused so that they use SIMD."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def instruction(function: Callable[..., object]) -> Callable[..., Any]:
    """LLVM code for kernels to call. numba's own annotation expects the typing context as an argument."""
    return intrinsic(function)


def _compiled[F: Callable[..., object]](function: F, fastmath: set[str] | bool) -> F:
    dispatcher = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # What `cache=True` does, with our own cache.
    dispatcher._cache = KernelCache(function)  # type: ignore[attr-defined]
    return cast(F, dispatcher)
