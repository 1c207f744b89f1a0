"""Weigh the labelled rows so that they stand for all reviews, and hold some out."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from unshill.store.rows import JoinedCase, Origin
from unshill.text.passages import review_texts
from unshill_training.fingerprints import NO_WORDS, fingerprints

FEWEST_AUDIT_ROWS = 50


def weigh(rows: Sequence[JoinedCase], labelled_shares: Mapping[Origin, float]) -> NDArray[np.float64]:
    """One over each row's chance of having been published and then labelled, or NaN where that is unknown.

    Moderators may label every flag and a tenth of the audit rows, and the second factor makes up for that.
    """
    chances = np.array([row.sampling_probability for row in rows], np.float64)
    chances *= [labelled_shares.get(row.origin, 1) for row in rows]
    if sum(row.origin == "audit" for row in rows) < FEWEST_AUDIT_ROWS:
        # Without the audit rows, flags stand only for what the model in use already suspects.
        chances[[row.origin != "export" for row in rows]] = np.nan
    return 1 / chances


def hold_out(
    rows: Sequence[JoinedCase], weights: NDArray[np.float64], trained_on: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Of the newer half of the weighed rows, those of every second reviewer. `rows` are oldest first.

    The other reviewers' rows are for training, so a candidate can learn from this morning's spam. Nothing
    is held out that the model in use was `trained_on`, or whose text the candidate will see.
    """
    weighed = np.flatnonzero(~np.isnan(weights))
    held = np.zeros(len(rows), bool)
    for row in weighed[len(weighed) // 2 :].tolist():
        author = rows[row].review_id if rows[row].user_id is None else rows[row].user_id
        held[row] = blake2b(str(author).encode(), digest_size=1).digest()[0] % 2
    held &= ~trained_on
    prints = fingerprints(review_texts(rows))
    held &= (prints == NO_WORDS) | ~np.isin(prints, prints[~held])
    return held


def effective_count(weights: NDArray[np.float64]) -> float:
    """As many equal rows as would tell as much (Kish). Rows of unknown weight tell nothing."""
    known = weights[~np.isnan(weights)]
    return float(known.sum() ** 2 / (known**2).sum()) if len(known) else 0
