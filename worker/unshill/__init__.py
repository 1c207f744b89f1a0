"""Catch deceptive reviews: `Scorer.load(path).score(reviews)`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unshill.errors import UnshillError
    from unshill.records import Reason, Review, Verdict
    from unshill.scorer import Scorer

__all__ = ["Reason", "Review", "Scorer", "UnshillError", "Verdict"]

_MODULES = {
    "Reason": "records",
    "Review": "records",
    "Scorer": "scorer",
    "UnshillError": "errors",
    "Verdict": "records",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `unshill --help` does not wait for numba.
    if name not in _MODULES:
        raise AttributeError(f"module 'unshill' has no attribute {name!r}")
    return getattr(import_module(f"unshill.{_MODULES[name]}"), name)
