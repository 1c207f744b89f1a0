"""What has come in since the last run, from the topics or from files."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from unshill.store.rows import Case, JoinedCase
from unshill.stream.labels import Ruling

type Offsets = dict[str, dict[int, int]]  # topic -> partition -> the next offset to read


@dataclass
class Arrivals:
    """`rulings` and then `cases` are each read once. Reading them moves `offsets` and counts `invalid`."""

    rulings: Iterable[Ruling] = ()
    cases: Iterable[Case] = ()
    exported: Iterable[JoinedCase] = ()
    offsets: Offsets = field(default_factory=dict)
    invalid: int = 0
