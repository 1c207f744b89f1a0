"""Find the earlier texts that a text nearly repeats."""

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import PRODUCT, REVIEW, USER
from unshill.history.features import gap
from unshill.history.settings import HOUR
from unshill.history.signatures import BANDS, VALUES
from unshill.history.tables import OLDEST, Tables, bucket, oldest_text
from unshill.kernel import kernel

MOST_COPIES = 64
_CANDIDATES = 32  # for each band: a stock phrase can be under millions of texts
_STEPS = 4_096


@kernel
def find_copies(
    tables: Tables,
    row: int,
    signature: NDArray[np.uint16],
    agreement: int,
    before: int,
    found: NDArray[np.int32],
) -> tuple[int, int]:
    """Put the matching texts of rows below `before` in `found`. Return how many, and the best agreement."""
    bands, oldest = signature.view(np.uint32), oldest_text(tables.state)
    count = best = 0
    for band in range(BANDS if agreement else 0):
        text = tables.text_heads[bucket(tables.text_heads, bands[band]), band]
        candidates = steps = 0
        while text >= oldest and candidates < _CANDIDATES and steps < _STEPS and count < len(found):
            steps += 1
            if tables.bands[text, band] == bands[band] and tables.texts[text]["row"] < before:
                candidates += 1
                agreed = 0
                for value in range(VALUES):
                    agreed += tables.signatures[text, value] == signature[value]
                if agreed >= agreement and _is_new(found, count, text) and _is_copied(tables, row, text):
                    found[count] = text
                    count, best = count + 1, max(best, agreed)
            text = tables.text_previous[text, band]
    return count, best


@kernel
def group_of(tables: Tables, row: int, found: NDArray[np.int32]) -> np.uint64:
    """A group is named after its first review, and a copy joins the group of the oldest text it matches."""
    return tables.texts[found.min()]["group"] if len(found) else tables.keys[row, REVIEW]  # type: ignore[no-any-return]


@kernel
def _is_new(found: NDArray[np.int32], count: int, text: int) -> bool:
    seen = False
    for place in range(count):
        seen |= found[place] == text
    return not seen


@kernel
def _is_copied(tables: Tables, row: int, text: int) -> bool:
    other, keys = tables.texts[text]["row"], tables.keys
    if other < tables.state[OLDEST] or tables.rows[other]["digest"] != tables.texts[text]["digest"]:
        return False
    if keys[other, REVIEW] == keys[row, REVIEW]:
        return False
    if other > row and tables.texts[text]["group"] == keys[row, REVIEW]:
        return False  # an original that is edited does not become a copy of its own copies
    if other < row and gap(tables.rows[other], tables.rows[row]) > HOUR:
        return False  # nor does one that a backlog's partitions deliver after them
    same_user = keys[row, USER] != 0 and keys[other, USER] == keys[row, USER]
    return not (same_user and keys[other, PRODUCT] == keys[row, PRODUCT])
