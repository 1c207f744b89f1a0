"""The audit sample: a few of the reviews that were not flagged, so that labels are not only of flags."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from unshill.records import Review


def audited(reviews: Sequence[Review], flagged: NDArray[np.bool_], rate: float) -> list[int]:
    """The rows to audit. The id alone decides, so every replica and every redelivery agrees."""
    if not rate:
        return []
    ids = (str(review.review_id).encode() for review in reviews)
    draws = np.frombuffer(b"".join([blake2b(each, digest_size=4).digest() for each in ids]), "<u4")
    rows: list[int] = np.flatnonzero((draws < rate * 2.0**32) & ~flagged).tolist()
    return rows
