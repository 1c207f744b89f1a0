"""What history keeps of a batch of reviews: keyed hashes, rating, time and a signature, but no text."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from unshill.history import signatures
from unshill.history.settings import DAY
from unshill.records import LabelledReview, Review
from unshill.text.tokeniser import Tokens

REVIEW, USER, PRODUCT, FIRST_LINK = range(4)  # columns of keys; a key of 0 is a missing id
DATED, VERIFIED, UNVERIFIED, INTEGER_ID = 1, 2, 4, 8
EDITED = 16  # a flag of the tables' rows: `labelled_at` is when the text last changed
UNLABELLED, DECEPTIVE, TRUTHFUL = range(3)
LABELS = {"deceptive": DECEPTIVE, "truthful": TRUTHFUL}
NO_RATING, RATING_UNIT = -32_768, 100
LONGEST_ID = 128  # bytes; a longer review id is listed cut short

FACTS = np.dtype(
    [
        ("time", "<u4"),  # `created_at` if DATED, or else `recorded_at`
        ("recorded_at", "<u4"),
        ("labelled_at", "<u4"),
        ("digest", "<u4"),
        ("rating", "<i2"),
        ("flags", "u1"),
        ("label", "u1"),
        ("id_length", "u1"),
        ("agreement", "u1"),
    ]
)

_EARLIEST = datetime(1995, 1, 1, tzinfo=UTC).timestamp()
_CLOCK_SKEW = 2 * DAY
# What sites write where there is no id. Counted as one account, these would be the greatest burst of all.
_PLACEHOLDERS = frozenset(
    spelling
    for word in ("", "-", "0", "-1", "anonymous", "guest", "n/a", "nan", "none", "null", "unknown")
    for spelling in (word, word.upper(), word.title())
)
_NO_KEY = bytes(8)


class Activity(NamedTuple):
    """A batch, a row a review."""

    keys: NDArray[np.uint64]  # [reviews, FIRST_LINK + links]
    facts: NDArray[np.void]
    signatures: NDArray[np.uint16]
    ids: NDArray[np.uint8]  # the review ids in UTF-8, end to end

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(parts) for parts in zip(*batches, strict=True)))

    def take(self, rows: NDArray[np.int64]) -> Self:
        lengths = self.facts["id_length"].astype(np.int64)
        shifts = (np.cumsum(lengths) - lengths)[rows] - (np.cumsum(lengths[rows]) - lengths[rows])
        ids = self.ids[np.repeat(shifts, lengths[rows]) + np.arange(lengths[rows].sum())]
        return type(self)(self.keys[rows], self.facts[rows], self.signatures[rows], ids)


class Hasher:
    """Turns ids into keys that only a holder of the secret can match to them."""

    def __init__(self, secret: bytes = b"") -> None:
        self._start = blake2b(digest_size=8, key=blake2b(secret).digest())

    @property
    def fingerprint(self) -> int:
        """Tells one secret from another."""
        return self.key("fingerprint")

    def key(self, name: object) -> int:
        return int.from_bytes(self._digest(_encode(name)), "little")

    def keys(self, names: Sequence[bytes]) -> NDArray[np.uint64]:
        return np.frombuffer(b"".join(map(self._digest, names)), "<u8")

    def optional_keys(self, names: Sequence[object]) -> NDArray[np.uint64]:
        digests = [
            _NO_KEY if name is None or str(name) in _PLACEHOLDERS else self._digest(_encode(name))
            for name in names
        ]
        return np.frombuffer(b"".join(digests), "<u8")

    def _digest(self, name: bytes) -> bytes:
        state = self._start.copy()
        state.update(name)
        return state.digest()


def describe(reviews: Sequence[Review], tokens: Tokens, hasher: Hasher, links: Sequence[str]) -> Activity:
    """The reviews' activity. Labels that they carry are left out: see `add_labels`."""
    ids = [_encode(review.review_id) for review in reviews]
    keys = np.empty((len(reviews), FIRST_LINK + len(links)), np.uint64)
    keys[:, REVIEW] = hasher.keys(ids)
    keys[:, USER] = hasher.optional_keys([review.user_id for review in reviews])
    keys[:, PRODUCT] = hasher.optional_keys([review.product_id for review in reviews])
    for column, link in enumerate(links, FIRST_LINK):
        keys[:, column] = hasher.optional_keys([linked_id(review, link) for review in reviews])

    facts = np.zeros(len(reviews), FACTS)
    now = int(time.time())
    times = written_at(reviews)
    dated = np.isfinite(times)
    facts["time"], facts["recorded_at"] = np.where(dated, times, now), now
    ratings = np.array([review.rating for review in reviews], np.float64)
    facts["rating"] = np.where(
        np.abs(ratings) < 300, np.rint(ratings.clip(-300, 300) * RATING_UNIT), NO_RATING
    )
    verified = {None: 0, True: VERIFIED, False: UNVERIFIED}
    facts["flags"] = dated * DATED + [
        verified[review.verified_purchase] + INTEGER_ID * isinstance(review.review_id, int)
        for review in reviews
    ]
    ids = [review_id[:LONGEST_ID] for review_id in ids]
    facts["id_length"] = list(map(len, ids))
    signed, facts["digest"], facts["agreement"] = signatures.sign(tokens)
    return Activity(keys, facts, signed, np.frombuffer(bytearray().join(ids), np.uint8))


def add_labels(activity: Activity, reviews: Sequence[Review]) -> None:
    """Take over the labels that say when they were given. Any other could leak from the future."""
    labels, times = activity.facts["label"], activity.facts["labelled_at"]
    for row, review in enumerate(reviews):
        if isinstance(review, LabelledReview) and review.labelled_at is not None:
            labels[row], times[row] = LABELS[review.label], label_time(review.labelled_at.timestamp())


def label_time(seconds: float) -> int:
    return int(min(max(seconds, 1), 2**32 - 1))


def written_at(reviews: Sequence[Review]) -> NDArray[np.float64]:
    """Each `created_at` in seconds, or infinity where it is missing or absurd, so that those sort last."""
    times = np.array([review.created_at.timestamp() if review.created_at else 0.0 for review in reviews])
    return np.where((times >= _EARLIEST) & (times <= time.time() + _CLOCK_SKEW), times, np.inf)


def linked_id(review: Review, link: str) -> object:
    """The value of one of the review's own fields. A dotted name reaches into nested objects."""
    value: object = review.model_extra or {}
    for step in [link] if link in (review.model_extra or ()) else link.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _encode(name: object) -> bytes:
    return str(name).encode("utf-8", "backslashreplace")
