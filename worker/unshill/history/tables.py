"""Fixed-width tables of past reviews, in the order in which they came.

There is no table of reviewers or products. Each row points to the previous row whose key fell in the same
hash bucket, so a reviewer's or product's past is a short walk. Editing, erasing or expiring a row therefore
needs no other change, and a batch is taken back by popping its rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import FIRST_LINK
from unshill.history.settings import DAY, MAX_TEXTS, HistorySettings
from unshill.history.signatures import BANDS, VALUES
from unshill.kernel import kernel

ROW = np.dtype(
    [
        ("time", "<u4"),
        ("labelled_at", "<u4"),
        ("digest", "<u4"),
        ("id_start", "<u4"),
        ("rating", "<i2"),
        ("product_rank", "<u2"),  # how many reviews the product had before
        ("product_new", "<u2"),  # how many of those were their author's first
        ("product_since", "<u2"),  # the day of its first dated review, or 0
        ("user_rank", "u1"),
        ("flags", "u1"),
        ("label", "u1"),
    ]
)
TEXT = np.dtype([("group", "<u8"), ("row", "<i4"), ("digest", "<u4")])  # stale if the row's digest differs

# Places in `Tables.state`. Rows before OLDEST have expired, and wait for `make_room` to drop them.
COUNT, OLDEST, TEXT_COUNT, ID_BYTES, CAPACITY, TEXT_CAPACITY, RETENTION, LABELS_BY_DATE = range(8)
NOWHERE = -1
_SMALLEST = 2_048


class Tables(NamedTuple):
    """Arrays are longer than what they hold: `state` says how much is in use."""

    state: NDArray[np.int64]
    rows: NDArray[np.void]
    marks: NDArray[np.uint8]  # apart from the rows, because a thousand are summed at a time
    keys: NDArray[np.uint64]  # [rows, columns]
    previous: NDArray[np.int32]  # [rows, columns]
    heads: NDArray[np.int32]  # [buckets, columns]
    ids: NDArray[np.uint8]
    texts: NDArray[np.void]
    signatures: NDArray[np.uint16]  # [texts, VALUES]
    bands: NDArray[np.uint32]  # the same memory, as the keys of texts
    text_previous: NDArray[np.int32]  # [texts, BANDS]
    text_heads: NDArray[np.int32]  # [buckets, BANDS]


def empty_tables(settings: HistorySettings) -> Tables:
    state = np.zeros(8, np.int64)
    state[CAPACITY], state[TEXT_CAPACITY] = settings.capacity, min(settings.capacity, MAX_TEXTS)
    state[RETENTION], state[LABELS_BY_DATE] = settings.retention_days * DAY, settings.labels_by_date
    columns = FIRST_LINK + len(settings.links)
    links, text_links = np.zeros((0, columns), np.int32), np.zeros((0, BANDS), np.int32)
    signatures = np.zeros((0, VALUES), np.uint16)
    return Tables(
        state, np.zeros(0, ROW), np.zeros(0, np.uint8), np.zeros((0, columns), np.uint64), links, links,
        np.zeros(0, np.uint8), np.zeros(0, TEXT), signatures, signatures.view(np.uint32),
        text_links, text_links,
    )  # fmt: skip


def make_room(tables: Tables, rows: int, id_bytes: int, texts: int) -> Tables:
    """Return tables that can take this much more. That may renumber rows, and spoils the old tables."""
    state = tables.state
    if state[COUNT] + rows >= len(tables.rows):
        tables = _renew_rows(tables, rows)
    if state[TEXT_COUNT] + texts >= len(tables.texts):
        tables = _renew_texts(tables, texts)
    if state[ID_BYTES] + id_bytes > len(tables.ids):
        # Sized for full tables at once, since pages cost nothing until they are written.
        size = 1.25 * (state[ID_BYTES] + id_bytes) * len(tables.rows) / (state[COUNT] + rows)
        tables = tables._replace(ids=_moved(tables.ids, 0, state[ID_BYTES], int(size)))
    return tables


def renumber(tables: Tables, rows: int, id_bytes: int) -> None:
    """Correct what points to rows and ids, once so many have been dropped from the front."""
    tables.rows["id_start"][: tables.state[COUNT]] -= id_bytes
    text_rows = tables.texts["row"][: tables.state[TEXT_COUNT]]
    np.maximum(text_rows - rows, NOWHERE, out=text_rows)


def relink(tables: Tables) -> None:
    """Rebuild every chain from the keys."""
    _relink(tables.keys, tables.previous, tables.heads, tables.state[COUNT])
    _relink(tables.bands, tables.text_previous, tables.text_heads, tables.state[TEXT_COUNT])


@kernel
def oldest_text(state: NDArray[np.int64]) -> int:
    return max(state[TEXT_COUNT] - state[TEXT_CAPACITY], 0)


@kernel
def id_span(tables: Tables, row: int) -> tuple[int, int]:
    last = row + 1 == tables.state[COUNT]
    end = tables.state[ID_BYTES] if last else np.int64(tables.rows[row + 1]["id_start"])
    return np.int64(tables.rows[row]["id_start"]), end  # type: ignore[return-value]


@kernel
def bucket(heads: NDArray[np.int32], key: np.unsignedinteger) -> int:
    return np.int64(key) & (len(heads) - 1)  # type: ignore[return-value]


@kernel
def link(
    keys: NDArray[np.unsignedinteger], previous: NDArray[np.int32], heads: NDArray[np.int32], row: int
) -> None:
    """Put the newest row at the head of each of its chains."""
    for column in range(heads.shape[1]):
        previous[row, column] = NOWHERE
        if keys[row, column]:
            place = bucket(heads, keys[row, column])
            previous[row, column], heads[place, column] = heads[place, column], row


@kernel
def unlink(
    keys: NDArray[np.unsignedinteger], previous: NDArray[np.int32], heads: NDArray[np.int32], row: int
) -> None:
    for column in range(heads.shape[1]):
        if keys[row, column]:
            heads[bucket(heads, keys[row, column]), column] = previous[row, column]


@kernel
def latest(tables: Tables, column: int, key: np.uint64) -> int:
    """The newest row with this key, or NOWHERE."""
    row = tables.heads[bucket(tables.heads, key), column] if key else NOWHERE
    while row >= tables.state[OLDEST] and tables.keys[row, column] != key:
        row = tables.previous[row, column]
    return row if row >= tables.state[OLDEST] else NOWHERE


@kernel
def _relink(
    keys: NDArray[np.unsignedinteger], previous: NDArray[np.int32], heads: NDArray[np.int32], count: int
) -> None:
    heads[:] = NOWHERE
    for row in range(count):
        link(keys, previous, heads, row)


def _renew_rows(tables: Tables, more: int) -> Tables:
    state = tables.state
    first, last = int(state[OLDEST]), int(state[COUNT])
    first_byte = int(tables.rows["id_start"][first]) if first < last else int(state[ID_BYTES])
    size = _size(last - first + more, int(state[CAPACITY]))
    tables = tables._replace(
        rows=_moved(tables.rows, first, last, size),
        marks=_moved(tables.marks, first, last, size),
        keys=_moved(tables.keys, first, last, size),
        previous=_moved(tables.previous, 0, 0, size),
        heads=_moved(tables.heads, 0, 0, _buckets(size)),
        ids=_moved(tables.ids, first_byte, state[ID_BYTES], len(tables.ids)),
    )
    state[COUNT], state[OLDEST], state[ID_BYTES] = last - first, 0, state[ID_BYTES] - first_byte
    renumber(tables, first, first_byte)
    _relink(tables.keys, tables.previous, tables.heads, state[COUNT])
    return tables


def _renew_texts(tables: Tables, more: int) -> Tables:
    state = tables.state
    first, last = oldest_text(state), int(state[TEXT_COUNT])
    size = _size(last - first + more, int(state[TEXT_CAPACITY]))
    signatures = _moved(tables.signatures, first, last, size)
    tables = tables._replace(
        texts=_moved(tables.texts, first, last, size),
        signatures=signatures,
        bands=signatures.view(np.uint32),
        text_previous=_moved(tables.text_previous, 0, 0, size),
        text_heads=_moved(tables.text_heads, 0, 0, _buckets(size)),
    )
    state[TEXT_COUNT] = last - first
    _relink(tables.bands, tables.text_previous, tables.text_heads, state[TEXT_COUNT])
    return tables


def _size(needed: int, capacity: int) -> int:
    """Sizes go up in fours to just over the capacity, so that no copy is made of nearly full tables."""
    size = capacity + max(capacity // 32, _SMALLEST)
    while size // 4 > max(needed + needed // 4, _SMALLEST):
        size //= 4
    return size if needed < size else needed + _SMALLEST


def _buckets(size: int) -> int:
    return 1 << (size // 3).bit_length()


def _moved[T: np.generic](array: NDArray[T], first: int, last: int, size: int) -> NDArray[T]:
    """An array of this size that starts with `array[first:last]`. It is the same array if that fits."""
    target = array if len(array) == size else np.zeros((size, *array.shape[1:]), array.dtype)
    kept = array[first:last].reshape(-1).view(np.uint8)  # as flat bytes, an overlap needs no temporary
    target.reshape(-1).view(np.uint8)[: len(kept)] = kept
    return target
