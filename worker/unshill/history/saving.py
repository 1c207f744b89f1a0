"""A history as flat bytes, and back. Expired rows are left out, and so are the chains, which are rebuilt."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshill.history.store import History
from unshill.history.tables import (
    COUNT,
    ID_BYTES,
    OLDEST,
    TEXT_COUNT,
    Tables,
    make_room,
    oldest_text,
    relink,
    renumber,
)

_EARLY_LABEL = np.dtype([("key", "<u8"), ("labelled_at", "<u4"), ("label", "u1")])

type Bytes = NDArray[np.uint8]


class Extent(NamedTuple):
    """How much a saved history holds, and how many rows and bytes of ids were left out before that."""

    rows: int
    id_bytes: int
    texts: int
    early_labels: int
    first_row: int = 0
    first_byte: int = 0


def contents(history: History) -> tuple[Extent, list[Bytes]]:
    """Views of the tables, which hold until they next change."""
    tables, state = history.tables, history.tables.state.tolist()
    first_byte = int(tables.rows["id_start"][state[OLDEST]]) if len(history) else state[ID_BYTES]
    first_text = oldest_text(tables.state)
    is_alive = tables.texts["row"][first_text : state[TEXT_COUNT]] >= state[OLDEST]
    first_text += int(np.append(is_alive, True).argmax())
    early = np.array([(key, *label) for key, label in history.early_labels.items()], _EARLY_LABEL)
    extent = Extent(
        len(history), state[ID_BYTES] - first_byte, state[TEXT_COUNT] - first_text, len(early), state[OLDEST],
        first_byte,
    )  # fmt: skip
    return extent, _views(tables, extent, early, state[OLDEST], first_byte, first_text)


class Loading:
    """Fills an empty history, straight into its tables. It must not be used unless `finish` succeeds."""

    def __init__(self, history: History, extent: Extent) -> None:
        self._history, self._extent = history, extent
        self._early = np.zeros(extent.early_labels, _EARLY_LABEL)
        history.tables = make_room(history.tables, extent.rows, extent.id_bytes, extent.texts)
        self._unfilled = [view for view in _views(history.tables, extent, self._early, 0, 0, 0) if len(view)]

    def write(self, chunk: bytes) -> None:
        rest = np.frombuffer(chunk, np.uint8)
        while len(rest) and self._unfilled:
            view = self._unfilled.pop(0)
            view[: len(rest)] = rest[: len(view)]
            if len(view) > len(rest):
                self._unfilled.insert(0, view[len(rest) :])
            rest = rest[len(view) :]

    def finish(self) -> bool:
        """Return whether every byte has come."""
        if self._unfilled:
            return False
        tables, extent = self._history.tables, self._extent
        tables.state[[COUNT, ID_BYTES, TEXT_COUNT]] = extent.rows, extent.id_bytes, extent.texts
        renumber(tables, extent.first_row, extent.first_byte)
        relink(tables)
        self._history.early_labels = {key: (time, label) for key, time, label in self._early.tolist()}
        return True


def _views(
    tables: Tables, extent: Extent, early: NDArray[np.void], row: int, byte: int, text: int
) -> list[Bytes]:
    arrays = (
        *(array[row : row + extent.rows] for array in (tables.rows, tables.marks, tables.keys)),
        *(array[text : text + extent.texts] for array in (tables.texts, tables.signatures)),
        tables.ids[byte : byte + extent.id_bytes],
        early,
    )
    return [array.reshape(-1).view(np.uint8) for array in arrays]
