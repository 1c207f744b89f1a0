"""Recognise a training row again: by its text, or in a bundle with history by its ids."""

from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unshill.records import Review
from unshill.text.passages import review_texts
from unshill_training.fingerprints import was_trained_on

_FILE = "trained-on-ids.npy"


def remember_rows(folder: Path, rows: Sequence[Review]) -> None:
    """For a bundle that has learnt from history, which a row needs no text to teach."""
    np.save(folder / _FILE, np.unique(_id_prints(rows)))


def rows_trained_on(bundle: Path, rows: Sequence[Review]) -> NDArray[np.bool_]:
    seen = was_trained_on(bundle, review_texts(rows))
    if (bundle / _FILE).exists():
        seen |= np.isin(_id_prints(rows), np.load(bundle / _FILE))
    return seen


def _id_prints(rows: Sequence[Review]) -> NDArray[np.uint64]:
    """More than `review_id`, since files without ids are all numbered alike."""
    ids = (f"{row.review_id}\0{row.user_id}\0{row.product_id}".encode(errors="replace") for row in rows)
    return np.frombuffer(b"".join(blake2b(own, digest_size=8).digest() for own in ids), "<u8")
