"""Where compiled kernels are kept: numba's disk cache, made fit for a read-only image that runs on any CPU.

numba keys its cache on the exact CPU model, so one filled in an image build would miss on nearly every node.
Instead `UNSHILL_KERNELS` names a folder with a subfolder for each instruction set level. We compile for, and
load from, the best level that is there and that this CPU has. Without it, code is tuned to this very CPU.
"""
# numba's caching classes have no annotations.
# mypy: disable-error-code="no-untyped-call, attr-defined, method-assign"

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self, override
from uuid import uuid4

import numpy as np
from numba.core import caching, config
from numba.core.dispatcher import Dispatcher

# LLVM's name for each level, best first, and numpy's. "generic" is the baseline of any architecture.
_LEVELS = {"x86-64-v4": "X86_V4", "x86-64-v3": "X86_V3"}
_VERSION = version("unshill")


def supported_levels() -> list[str]:
    """The levels that this CPU can run, best first."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    present = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return [*(level for level, extension in _LEVELS.items() if extension in present), "generic"]


def _choose_level() -> Path | None:
    if root := os.environ.get("UNSHILL_KERNELS"):
        for level in supported_levels():
            if (folder := Path(root, level)).is_dir():
                os.environ.update(NUMBA_CPU_NAME=level, NUMBA_CPU_FEATURES="")
                config.reload_config()
                return folder
    return None


_LEVEL_FOLDER = _choose_level()


class _ReadOnly(caching.InTreeCacheLocator):
    """Beside the source. numba's own locators refuse a folder that they cannot write to."""

    @classmethod
    @override
    def from_function(cls, py_func: Callable[..., object], py_file: str) -> Self:
        return cls(py_func, py_file)


class _Precompiled(_ReadOnly):
    def __init__(self, py_func: Callable[..., object], py_file: str) -> None:
        super().__init__(py_func, py_file)
        self._cache_path = f"{_LEVEL_FOLDER}/{py_func.__module__}"


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_Precompiled] if _LEVEL_FOLDER else [*caching.CacheImpl._locator_classes, _ReadOnly]


class KernelCache(caching.FunctionCache):
    """A cache that cannot be written costs a compilation, never a crash."""

    _impl_class = _Storage

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        # numba numbers its files from 1, so two processes that compile at once can load each other's code.
        self._cache_file._data_name = lambda _: f"{function.__name__}-{uuid4().hex}.nbc"
        self._callees = _digest_of_callees(function.__module__)

    @override
    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)

    @override
    def _index_key(self, sig: object, codegen: object) -> tuple[object, ...]:
        # numba notices a change only in a kernel's own file, though its code holds that of all it calls.
        return *super()._index_key(sig, codegen), self._callees, _VERSION, config.BOUNDSCHECK


@cache
def _digest_of_callees(module: str) -> str:
    """Covers every other file whose kernels this module imports, at any remove."""
    names = vars(sys.modules[module]).values()
    digest = hashlib.sha256()
    for other in sorted({name.__module__ for name in names if isinstance(name, Dispatcher)} - {module}):
        digest.update(Path(sys.modules[other].__file__ or "").read_bytes())
        digest.update(_digest_of_callees(other).encode())
    return digest.hexdigest()
