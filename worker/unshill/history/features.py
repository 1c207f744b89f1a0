"""What the rows before a review say about it. NaN means unknown.

The same statistics are taken over the latest reviews of its author, of its product and of each link.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import (
    DATED,
    DECEPTIVE,
    NO_RATING,
    RATING_UNIT,
    TRUTHFUL,
    UNVERIFIED,
    USER,
    VERIFIED,
)
from unshill.history.settings import DAY, HOUR
from unshill.history.signatures import VALUES
from unshill.history.tables import LABELS_BY_DATE, OLDEST, Tables
from unshill.kernel import kernel

type Features = NDArray[np.float32]  # [reviews, names]

# Bits of `Tables.marks` for the user. Those for the product are these shifted by PRODUCT_SHIFT.
KNOWN, NEW, PRODUCT_SHIFT = 1, 2, 2

OWN = ("rating", "verified", "product_rank", "product_newcomers", "product_since", "product_pace")
COPY = ("copies", "copy_accounts", "copy_similarity", "copy_deceptive")
SITE = ("site_new_users", "site_new_products", "site_reviews", "site_hours")
RATINGS = (
    "reviews", "mean", "spread", "distance", "swing", "extreme", "agreeing", "verified",
    "new", "new_lately", "new_agreeing", "experience", "regulars_distance",
)  # fmt: skip
TIMES = ("hour", "day", "week", "month", "new_day", "new_week", "days_idle", "days_active", "surge")
LABELS = ("labelled", "deceptive", "truthful", "deceptive_share", "deceptive_lately", "deceptive_agreeing")

STATISTICS = RATINGS + TIMES + LABELS
FIRST_COPY = len(OWN)
FIRST_SITE = FIRST_COPY + len(COPY)
FIRST_STATISTIC = FIRST_SITE + len(SITE)
WIDTH, _FIRST_TIME, _FIRST_LABEL = len(STATISTICS), len(RATINGS), len(RATINGS) + len(TIMES)

SITE_WINDOW, PACE_WINDOW = 1_024, 512
LONGEST_WALK = 192
_OLDER = 64  # the walk ends at this many reviews from outside the last day
_LATELY = 10
_NO_GAP = -1


def sources(links: Sequence[str]) -> list[str]:
    """The prefix of each key column's features, from USER on."""
    return ["user", "product", *(f"link:{link}" for link in links)]


def feature_names(links: Sequence[str]) -> list[str]:
    return [*OWN, *COPY, *SITE, *(f"{source}_{name}" for source in sources(links) for name in STATISTICS)]


@kernel
def walk(tables: Tables, row: int, column: int, past: NDArray[np.int32]) -> int:
    """Put the latest earlier rows that share this key in `past`, newest first, and return how many."""
    key, oldest = tables.keys[row, column], tables.state[OLDEST]
    other, count, older = tables.previous[row, column], 0, 0
    while other >= oldest and count < LONGEST_WALK and older < _OLDER:
        if tables.keys[other, column] == key:
            past[count] = other
            count += 1
            older += not 0 <= gap(tables.rows[row], tables.rows[other]) < DAY
        other = tables.previous[other, column]
    return count


@kernel
def gap(own: np.void, other: np.void) -> int:
    """Seconds from the other review to this one. Negative if it is dated later, or either has no date."""
    if not own["flags"] & other["flags"] & DATED:
        return _NO_GAP
    seconds: int = np.int64(own["time"]) - other["time"]
    return seconds


@kernel
def measure(tables: Tables, row: int, past: NDArray[np.int32], out: NDArray[np.float32]) -> None:
    """Fill in all of a row's features but those of copies. `past` is scratch space."""
    own = tables.rows[row]
    if own["rating"] != NO_RATING:
        out[0] = own["rating"] / RATING_UNIT
    if own["flags"] & (VERIFIED | UNVERIFIED):
        out[1] = own["flags"] & VERIFIED != 0
    if tables.marks[row] >> PRODUCT_SHIFT & KNOWN:
        _product_life(own, out[2:])
    _site(tables, row, out[FIRST_SITE:])
    for column in range(USER, tables.keys.shape[1]):
        if tables.keys[row, column]:
            rows, first = past[: walk(tables, row, column, past)], FIRST_STATISTIC + (column - USER) * WIDTH
            _ratings(tables.rows, rows, own, out[first:])
            _times(tables.rows, rows, own, out[first + _FIRST_TIME :])
            _labels(tables.rows, rows, own, tables.state[LABELS_BY_DATE], out[first + _FIRST_LABEL :])


@kernel
def measure_copies(
    tables: Tables, row: int, texts: NDArray[np.int32], agreed: int, out: NDArray[np.float32]
) -> None:
    user, accounts, deceptive = tables.keys[row, USER], 0, 0
    for text in texts:
        other = tables.texts[text]["row"]
        accounts += user == 0 or tables.keys[other, USER] != user
        deceptive += (
            label_seen(tables.rows[row], tables.rows[other], tables.state[LABELS_BY_DATE]) == DECEPTIVE
        )
    out[FIRST_COPY], out[FIRST_COPY + 1] = len(texts), accounts
    out[FIRST_COPY + 2], out[FIRST_COPY + 3] = agreed / VALUES, deceptive


@kernel
def label_seen(own: np.void, other: np.void, by_date: int) -> int:
    """The other review's label, if this one may know it."""
    return 0 if by_date and other["labelled_at"] > own["time"] else other["label"]


@kernel
def _product_life(own: np.void, out: NDArray[np.float32]) -> None:
    out[0], out[1] = own["product_rank"], (own["product_new"] + 1) / (own["product_rank"] + 3)
    if own["flags"] & DATED:
        age = max(np.int64(own["time"] // DAY) - own["product_since"], 0)
        out[2], out[3] = own["product_since"], own["product_rank"] / (age + 30)


@kernel
def _site(tables: Tables, row: int, out: NDArray[np.float32]) -> None:
    """The shares of the site's latest reviews whose key was new, the history's size, and the site's pace."""
    own, oldest = tables.rows[row], tables.state[OLDEST]
    marks = tables.marks[max(oldest, row - SITE_WINDOW) : row]
    for side in range(2):
        shift, known, new = np.uint8(side * PRODUCT_SHIFT), np.int16(0), np.int16(0)
        for place in range(len(marks)):
            mark = np.uint8(marks[place] >> shift)
            known, new = np.int16(known + (mark & KNOWN != 0)), np.int16(new + (mark & NEW != 0))
        out[side] = (new + 20) / (known + 20)  # to an empty history, all are new
    out[2] = max(row - oldest, 0)
    if row - oldest >= PACE_WINDOW and own["time"] % DAY:
        seconds = gap(own, tables.rows[row - PACE_WINDOW])
        out[3] = seconds / HOUR if seconds >= 0 else np.nan


@kernel
def _ratings(rows: NDArray[np.void], past: NDArray[np.int32], own: np.void, out: NDArray[np.float32]) -> None:
    rated = rated_lately = extreme = agreeing = verified = checked = new = new_lately = new_agreeing = 0
    total = total_lately = squares = experience = regulars = total_regulars = 0
    for place, row in enumerate(past):
        other = rows[row]
        rating, is_new = other["rating"], other["user_rank"] == 0
        agrees = rating == own["rating"]
        agreeing, new, new_agreeing = agreeing + agrees, new + is_new, new_agreeing + (is_new & agrees)
        new_lately += is_new & (place < _LATELY)
        experience += min(other["user_rank"], 10)
        verified += other["flags"] & VERIFIED != 0
        checked += other["flags"] & (VERIFIED | UNVERIFIED) != 0
        if rating != NO_RATING:
            rated, total, squares = rated + 1, total + rating, squares + rating * rating
            extreme += (rating <= RATING_UNIT) | (rating >= 5 * RATING_UNIT)
            regulars, total_regulars = regulars + (not is_new), total_regulars + rating * (not is_new)
            if place < _LATELY:
                rated_lately, total_lately = rated, total
    count = out[0] = len(past)
    mean = total / rated  # like the ratios below, NaN when there is nothing to divide by
    out[1], out[2] = mean / RATING_UNIT, math.sqrt(abs(squares / rated - mean * mean)) / RATING_UNIT
    if own["rating"] != NO_RATING:
        out[3] = (own["rating"] - mean) / RATING_UNIT
        out[12] = (own["rating"] - total_regulars / regulars) / RATING_UNIT
    out[4], out[5] = (total_lately / rated_lately - mean) / RATING_UNIT, extreme / rated
    out[6], out[7], out[8] = agreeing / count, verified / checked, new / count
    out[9], out[10] = new_lately / min(count, _LATELY), (new_agreeing + new / count) / (agreeing + 1)
    out[11] = experience / count


@kernel
def _times(rows: NDArray[np.void], past: NDArray[np.int32], own: np.void, out: NDArray[np.float32]) -> None:
    dated = hour = day = week = month = new_day = new_week = longest = 0
    shortest = 2**32
    for row in past:
        seconds, is_new = gap(own, rows[row]), rows[row]["user_rank"] == 0
        if seconds >= 0:
            dated, shortest, longest = dated + 1, min(shortest, seconds), max(longest, seconds)
            hour, day = hour + (seconds < HOUR), day + (seconds < DAY)
            week, month = week + (seconds < 7 * DAY), month + (seconds < 30 * DAY)
            new_day, new_week = (
                new_day + (is_new & (seconds < DAY)),
                new_week + (is_new & (seconds < 7 * DAY)),
            )
    if not own["flags"] & DATED or (len(past) and not dated):
        return
    if own["time"] % DAY:  # at midnight sharp, it is most likely a date without a time
        out[0] = hour
    out[1], out[2], out[3], out[4], out[5] = day, week, month, new_day, new_week
    if dated:
        out[6], out[7] = shortest / DAY, longest / DAY
    if longest >= 7 * DAY or dated - day >= _OLDER // 2:
        usual = (dated - day) / max(longest / DAY - 1, 1 / 24)
        out[8] = (day + 1) / (usual + 1)


@kernel
def _labels(
    rows: NDArray[np.void], past: NDArray[np.int32], own: np.void, by_date: int, out: NDArray[np.float32]
) -> None:
    """Shares are of all reviews, not of the labelled: moderators mostly label what was flagged."""
    deceptive = truthful = lately = agreeing = deceptive_agreeing = 0
    for place, row in enumerate(past):
        label, agrees = label_seen(own, rows[row], by_date), rows[row]["rating"] == own["rating"]
        truthful, agreeing = truthful + (label == TRUTHFUL), agreeing + agrees
        if label == DECEPTIVE:
            deceptive, deceptive_agreeing = deceptive + 1, deceptive_agreeing + agrees
            lately += place < 2 * _LATELY
    out[0], out[1], out[2] = (deceptive + truthful) / (len(past) + 1), deceptive, truthful
    out[3], out[4], out[5] = deceptive / (len(past) + 1), lately, deceptive_agreeing / (agreeing + 2)
