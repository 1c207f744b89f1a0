"""Every change to the tables: new reviews, edits, labels and expiry, and taking a batch back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import (
    DATED,
    DECEPTIVE,
    EDITED,
    PRODUCT,
    REVIEW,
    TRUTHFUL,
    UNLABELLED,
    UNVERIFIED,
    USER,
    VERIFIED,
    Activity,
)
from unshill.history.copies import MOST_COPIES, find_copies, group_of
from unshill.history.features import KNOWN, LONGEST_WALK, NEW, PRODUCT_SHIFT, measure, measure_copies
from unshill.history.settings import DAY
from unshill.history.tables import (
    CAPACITY,
    COUNT,
    ID_BYTES,
    LABELS_BY_DATE,
    NOWHERE,
    OLDEST,
    RETENTION,
    TEXT_COUNT,
    Tables,
    latest,
    link,
    unlink,
)
from unshill.kernel import kernel

UNKNOWN_USER_RANK = 1  # a review without an author is not by a first-time reviewer
_WITNESSES = 16  # so many reviews in a row must agree that time has passed, so one wrong date expires nothing
_STRAY_SECONDS = 365 * DAY
_VERIFICATION = VERIFIED | UNVERIFIED


class Outcome(NamedTuple):
    """What became of each review of a batch."""

    rows: NDArray[np.int32]
    horizons: NDArray[np.int32]  # its text was compared with those of the rows below this
    cleared: NDArray[np.bool_]  # a moderator has called this very text truthful
    replaced: NDArray[np.void]  # the row as it was, if the review was known


@kernel
def record(
    tables: Tables, batch: Activity, slots: NDArray[np.int64], out: NDArray[np.float32], outcome: Outcome
) -> None:
    """Enter a batch, one review at a time. Each review's features go to its slot in `out`, if it has one.

    A known review keeps its place and its time. It is judged by what came before it the first time.
    """
    found, past = np.empty(MOST_COPIES, np.int32), np.empty(LONGEST_WALK, np.int32)
    id_start, by_date = 0, tables.state[LABELS_BY_DATE]
    for review in range(len(batch.facts)):
        facts, signature = batch.facts[review], batch.signatures[review]
        row = _known_row(tables, batch.keys[review])
        if row == NOWHERE:
            row = _append(
                tables, batch.keys[review], facts, batch.ids[id_start : id_start + facts["id_length"]]
            )
            new_text, horizon = True, row
        else:
            outcome.replaced[review] = tables.rows[row]
            new_text = _edit(tables.rows[row], facts, by_date)
            horizon = tables.state[COUNT] if new_text else row
        id_start += facts["id_length"]
        if facts["label"]:
            set_label(tables.rows[row], facts["label"], facts["labelled_at"], by_date)

        measured = slots[review] != NOWHERE
        if facts["agreement"] and (new_text or measured):
            count, agreed = find_copies(tables, row, signature, facts["agreement"], horizon, found)
            if measured:
                measure_copies(tables, row, found[:count], agreed, out[slots[review]])
            if new_text:
                _append_text(tables, row, signature, group_of(tables, row, found[:count]))
        if measured:
            measure(tables, row, past, out[slots[review]])
        outcome.rows[review], outcome.horizons[review] = row, horizon
        # Offline, the label that a review comes with was given after it was judged.
        is_foreseen = by_date and facts["label"]
        outcome.cleared[review] = tables.rows[row]["label"] == TRUTHFUL and not is_foreseen


@kernel
def take_back(tables: Tables, state: NDArray[np.int64], outcome: Outcome) -> None:
    """Undo `record`, given a copy of the state from before it."""
    for review in range(len(outcome.rows) - 1, -1, -1):
        if outcome.rows[review] < state[COUNT]:
            tables.rows[outcome.rows[review]] = outcome.replaced[review]
    for row in range(tables.state[COUNT] - 1, state[COUNT] - 1, -1):
        unlink(tables.keys, tables.previous, tables.heads, row)
    for text in range(tables.state[TEXT_COUNT] - 1, state[TEXT_COUNT] - 1, -1):
        unlink(tables.bands, tables.text_previous, tables.text_heads, text)
    tables.state[:] = state


@kernel
def label_review(tables: Tables, key: np.uint64, label: int, labelled_at: int) -> bool:
    """Return whether the review is known."""
    row = latest(tables, REVIEW, key)
    if row != NOWHERE:
        set_label(tables.rows[row], label, labelled_at, tables.state[LABELS_BY_DATE])
    return row != NOWHERE


@kernel
def set_label(row: np.void, label: int, labelled_at: int, by_date: int) -> None:
    """The latest label wins. An edit undoes an earlier acquittal, but no conviction."""
    # Offline, a conviction keeps its own date, since later reviews see it from then on.
    if labelled_at >= row["labelled_at"] or (by_date and row["flags"] & EDITED and label == DECEPTIVE):
        row["label"], row["labelled_at"], row["flags"] = label, labelled_at, row["flags"] & ~EDITED
    elif row["flags"] & EDITED:  # a rebuild meets the edit first
        row["label"] = DECEPTIVE if label == DECEPTIVE else UNLABELLED


@kernel
def _known_row(tables: Tables, keys: NDArray[np.uint64]) -> int:
    """An id that comes back with another author or product is another review: files number rows alike."""
    row = latest(tables, REVIEW, keys[REVIEW])
    if row == NOWHERE or tables.keys[row, USER] != keys[USER] or tables.keys[row, PRODUCT] != keys[PRODUCT]:
        return NOWHERE
    return row


@kernel
def _edit(row: np.void, facts: np.void, by_date: int) -> bool:
    """Return whether the text changed."""
    changed: bool = row["digest"] != facts["digest"]
    row["digest"], row["rating"] = facts["digest"], facts["rating"]
    row["flags"] = (row["flags"] & ~_VERIFICATION) | (facts["flags"] & _VERIFICATION)
    is_convicted = row["label"] == DECEPTIVE
    if changed and facts["recorded_at"] >= row["labelled_at"] and not (by_date and is_convicted):
        row["label"], row["labelled_at"] = DECEPTIVE if is_convicted else UNLABELLED, facts["recorded_at"]
        row["flags"] |= EDITED
    return changed


@kernel
def _append(tables: Tables, keys: NDArray[np.uint64], facts: np.void, review_id: NDArray[np.uint8]) -> int:
    state = tables.state
    place, id_start = state[COUNT], state[ID_BYTES]
    row = tables.rows[place]
    row["time"], row["digest"], row["rating"] = facts["time"], facts["digest"], facts["rating"]
    row["flags"], row["id_start"], row["label"], row["labelled_at"] = facts["flags"], id_start, 0, 0
    for byte in range(len(review_id)):
        tables.ids[id_start + byte] = review_id[byte]
    for column in range(len(keys)):
        tables.keys[place, column] = keys[column]
    _expire(tables, place)
    if _is_stray(tables, place):
        row["flags"] &= ~DATED

    user, product = latest(tables, USER, keys[USER]), latest(tables, PRODUCT, keys[PRODUCT])
    row["user_rank"] = 0 if keys[USER] else UNKNOWN_USER_RANK
    if user != NOWHERE:
        row["user_rank"] = min(tables.rows[user]["user_rank"] + 1, 0xFF)
    _carry_product(tables.rows, place, product)
    user_marks = KNOWN | NEW * (user == NOWHERE) if keys[USER] else 0
    product_marks = KNOWN | NEW * (product == NOWHERE) if keys[PRODUCT] else 0
    tables.marks[place] = user_marks | product_marks << PRODUCT_SHIFT

    link(tables.keys, tables.previous, tables.heads, place)
    state[COUNT], state[ID_BYTES] = place + 1, id_start + len(review_id)
    return place  # type: ignore[no-any-return]


@kernel
def _is_stray(tables: Tables, place: int) -> bool:
    """Whether the row alone is dated long before its neighbours. An older backlog soon has witnesses."""
    later = near = 0
    for other in range(max(place - _WITNESSES // 2, tables.state[OLDEST]), place):
        ahead = np.int64(tables.rows[other]["time"]) - tables.rows[place]["time"]
        later += (ahead > _STRAY_SECONDS) & (tables.rows[other]["flags"] & DATED != 0)
        near += abs(ahead) <= _STRAY_SECONDS
    return later >= _WITNESSES // 4 and near < 2


@kernel
def _carry_product(rows: NDArray[np.void], place: int, last: int) -> None:
    """Hand the product's lifelong figures on from its last review."""
    row = rows[place]
    rank = new = since = 0
    if last != NOWHERE:
        before = rows[last]
        rank, new, since = before["product_rank"], before["product_new"], before["product_since"]
        if rank < 0xFFFF:
            rank, new = rank + 1, new + (before["user_rank"] == 0)
        # It takes two reviews in a row to make a product older, so one wrong date does not.
        since = min(since, max(before["time"], row["time"]) // DAY)
    if row["flags"] & DATED and not since:
        since = row["time"] // DAY
    row["product_rank"], row["product_new"], row["product_since"] = rank, new, since


@kernel
def _append_text(tables: Tables, row: int, signature: NDArray[np.uint16], group: np.uint64) -> None:
    place = tables.state[TEXT_COUNT]
    text = tables.texts[place]
    text["row"], text["digest"], text["group"] = row, tables.rows[row]["digest"], group
    for value in range(len(signature)):
        tables.signatures[place, value] = signature[value]
    link(tables.bands, tables.text_previous, tables.text_heads, place)
    tables.state[TEXT_COUNT] = place + 1


@kernel
def _expire(tables: Tables, newest: int) -> None:
    """The clock is the reviews' own, so a backlog ages as it did when it was written."""
    state, rows = tables.state, tables.rows
    oldest = max(state[OLDEST], newest + 1 - state[CAPACITY])
    now = np.int64(rows[newest]["time"])
    if newest - oldest >= _WITNESSES and now - rows[oldest]["time"] > state[RETENTION]:
        for witness in range(newest - _WITNESSES + 1, newest):
            now = min(now, np.int64(rows[witness]["time"]))
        while now - rows[oldest]["time"] > state[RETENTION]:
            oldest += 1
    state[OLDEST] = oldest
