"""What a format yields: each record or the reason that it cannot be read, with its place in the file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

type Record = dict[str, Any]
type Say = Callable[[str], None]


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be used. Neither field holds review text."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


type Rows = Iterator[tuple[str, Record] | BadRow]


def quoted(name: object) -> str:
    """A column's name or a label, cut short and made safe for a terminal."""
    text = str(name)
    return repr(text if len(text) <= 40 else text[:40] + "…")
