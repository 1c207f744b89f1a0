"""The records of the activity topic: a batch of reviews, or the erasure of a reviewer."""

import json
import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from unshill.history.activity import FACTS, FIRST_LINK, LONGEST_ID, Activity
from unshill.history.signatures import VALUES
from unshill.history.store import History

_BATCH, _ERASURE = b"ACT1", b"ERA1"
_HEAD = struct.Struct("<4sQII")  # kind, the key's fingerprint, reviews, bytes of link names
_KEY_BYTES, _SIGNATURE_BYTES = 8, 2 * VALUES
_ID_LENGTH = FACTS.fields["id_length"][1]  # type: ignore[index]
_FRAMING_BYTES = 200  # that Kafka adds to a record


class Packed(NamedTuple):
    """A batch that is still bytes, so that thousands of small ones can be joined cheaply."""

    links: bytes
    sections: list[bytes]  # one for each field of `Activity`


class Erasure(NamedTuple):
    """The hashed id of a reviewer."""

    user: int


class ForeignKeyError(ValueError):
    """A record's ids were hashed with another secret."""


def encode_batch(history: History, activity: Activity, max_bytes: int) -> Iterator[tuple[Activity, bytes]]:
    """The batch in parts whose records are sure to fit, each with its record's value."""
    links = json.dumps(history.settings.links).encode()
    widest = activity.keys.shape[1] * _KEY_BYTES + FACTS.itemsize + _SIGNATURE_BYTES + LONGEST_ID
    count, step = (
        len(activity.facts),
        max(1, (max_bytes - _FRAMING_BYTES - _HEAD.size - len(links)) // widest),
    )
    for start in range(0, count, step):
        part = activity if count <= step else activity.take(np.arange(start, min(start + step, count)))
        head = _HEAD.pack(_BATCH, history.hasher.fingerprint, len(part.facts), len(links))
        yield part, b"".join([head, links, *(array.tobytes() for array in part)])


def encode_erasure(history: History, user_id: str) -> bytes:
    head = _HEAD.pack(_ERASURE, history.hasher.fingerprint, 0, 0)
    return head + history.hasher.key(user_id).to_bytes(_KEY_BYTES, "little")


def decode(value: bytes | None, fingerprint: int) -> Packed | Erasure:
    """Raises ValueError unless the record is whole: the kernels check no bounds."""
    if not value or len(value) < _HEAD.size or not value.startswith((_BATCH, _ERASURE)):
        raise ValueError("not an activity record")
    kind, hashed_with, count, link_bytes = _HEAD.unpack_from(value)
    if hashed_with != fingerprint:
        raise ForeignKeyError
    if kind == _ERASURE:
        if len(value) != _HEAD.size + _KEY_BYTES:
            raise ValueError("an erasure is cut short")
        return Erasure(int.from_bytes(value[_HEAD.size :], "little"))
    keys = _HEAD.size + link_bytes
    links = value[_HEAD.size : keys]
    facts = keys + count * _KEY_BYTES * (FIRST_LINK + len(_link_names(links)))
    signatures = facts + count * FACTS.itemsize
    ids = signatures + count * _SIGNATURE_BYTES
    lengths = value[facts + _ID_LENGTH : signatures : FACTS.itemsize]
    if ids + sum(lengths) != len(value) or max(lengths, default=0) > LONGEST_ID:
        raise ValueError("a batch is not of the size that it states")
    return Packed(links, [value[start:end] for start, end in pairwise((keys, facts, signatures, ids, None))])


def unpack(batches: Sequence[Packed], links: Sequence[str]) -> Activity:
    """Join batches that have the same links, and give them these. A link that they lack is missing."""
    theirs = _link_names(batches[0].links)
    keys, facts, signatures, ids = map(
        bytearray().join, zip(*(each.sections for each in batches), strict=True)
    )
    written = np.frombuffer(keys, np.uint64).reshape(-1, FIRST_LINK + len(theirs))
    wanted = np.zeros((len(written), FIRST_LINK + len(links)), np.uint64)
    wanted[:, :FIRST_LINK] = written[:, :FIRST_LINK]
    for column, link in enumerate(links, FIRST_LINK):
        if link in theirs:
            wanted[:, column] = written[:, FIRST_LINK + theirs.index(link)]
    return Activity(
        wanted,
        np.frombuffer(facts, FACTS),
        np.frombuffer(signatures, np.uint16).reshape(-1, VALUES),
        np.frombuffer(ids, np.uint8),
    )


@lru_cache(maxsize=16)
def _link_names(links: bytes) -> list[str]:
    return TypeAdapter(list[str]).validate_json(links)
