"""What a format yields: each record or the reason that it cannot be read, with its place in the file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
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


def as_json_types(value: Any) -> Any:  # noqa: ANN401
    """Replace a library's decimals and bytes, so that a record validates and can be sent on as JSON."""
    match value:
        case dict():
            return {key: as_json_types(inner) for key, inner in value.items()}
        case list() | tuple():
            return [as_json_types(inner) for inner in value]
        case Decimal():
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case bytes():
            # Older Parquet writers do not mark their strings as text. Other bytes are mostly ids.
            try:
                return value.decode()
            except UnicodeDecodeError:
                return value.hex()
    return value


def quoted(name: object) -> str:
    """A column's name or a label, cut short and made safe for a terminal."""
    text = str(name)
    return repr(text if len(text) <= 40 else text[:40] + "…")
