"""How training reports its progress."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from rich.console import Console
from rich.progress import track


class Progress(Protocol):
    """Wraps the steps of a loop."""

    def __call__[T](self, steps: Sequence[T], description: str) -> Iterable[T]: ...


def silent[T](steps: Sequence[T], description: str) -> Iterable[T]:
    return steps


def bars[T](steps: Sequence[T], description: str) -> Iterator[T]:
    """A bar for each loop, on stderr."""
    yield from track(steps, f"{description:<24}", console=Console(stderr=True))
