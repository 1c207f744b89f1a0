"""The other reviews of a group of copies or of a burst."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import INTEGER_ID, LONGEST_ID
from unshill.history.copies import MOST_COPIES, find_copies, group_of
from unshill.history.features import LONGEST_WALK, gap, walk
from unshill.history.settings import DAY
from unshill.history.tables import Tables, id_span
from unshill.kernel import kernel

MOST_RELATED = 64


@dataclass(frozen=True)
class Group:
    """Its id stays the same as the group grows. `related` has its latest earlier reviews, oldest first."""

    group_id: str
    related: list[str | int]


def copy_group(
    tables: Tables, row: int, signature: NDArray[np.uint16], agreement: int, horizon: int
) -> Group:
    name, ids = _copies(tables, row, signature, agreement, horizon)
    return Group(_group_id("copies", int(name)), _decode(*ids))


def burst_group(tables: Tables, row: int, column: int, kind: str) -> Group:
    first_day, ids = _burst(tables, row, column)
    return Group(_group_id(kind, int(tables.keys[row, column]), first_day), _decode(*ids))


def _group_id(kind: str, *parts: int) -> str:
    return f"{kind}-{blake2b(repr(parts).encode(), digest_size=6).hexdigest()}"


def _decode(ids: NDArray[np.uint8], ends: NDArray[np.int64], integers: NDArray[np.bool_]) -> list[str | int]:
    joined, bounds = ids.tobytes(), ends.tolist()
    return [
        int(joined[start:end]) if integer else joined[start:end].decode(errors="ignore")
        for start, end, integer in zip(bounds, bounds[1:], integers.tolist(), strict=False)
    ]


type _Ids = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.bool_]]


@kernel
def _ids(tables: Tables, rows: NDArray[np.int32]) -> _Ids:
    ids, ends = np.empty(len(rows) * LONGEST_ID, np.uint8), np.zeros(len(rows) + 1, np.int64)
    integers = np.empty(len(rows), np.bool_)
    for place, row in enumerate(rows):
        start, end = id_span(tables, row)
        ends[place + 1] = ends[place] + end - start
        ids[ends[place] : ends[place + 1]] = tables.ids[start:end]
        integers[place] = tables.rows[row]["flags"] & INTEGER_ID
    return ids[: ends[-1]], ends, integers


@kernel
def _copies(
    tables: Tables, row: int, signature: NDArray[np.uint16], agreement: int, horizon: int
) -> tuple[np.uint64, _Ids]:
    found = np.empty(MOST_COPIES, np.int32)
    found = found[: find_copies(tables, row, signature, agreement, horizon, found)[0]]
    rows = np.empty(len(found), np.int32)
    for place, text in enumerate(found):
        later = place  # an insertion sort: there are few, and numba takes seconds to compile its own
        while later and rows[later - 1] > tables.texts[text]["row"]:
            rows[later], later = rows[later - 1], later - 1
        rows[later] = tables.texts[text]["row"]
    return group_of(tables, row, found), _ids(tables, rows)


@kernel
def _burst(tables: Tables, row: int, column: int) -> tuple[int, _Ids]:
    """The day on which the burst began, and the reviews of the last day that share the key."""
    past, members = np.empty(LONGEST_WALK, np.int32), np.empty(MOST_RELATED, np.int32)
    first, count = row, 0
    for other in past[: walk(tables, row, column, past)]:
        if 0 <= gap(tables.rows[row], tables.rows[other]) < DAY and count < MOST_RELATED:
            count += 1
            members[-count] = other
            first = other if tables.rows[other]["time"] < tables.rows[first]["time"] else first
    return tables.rows[first]["time"] // DAY, _ids(tables, members[MOST_RELATED - count :])
