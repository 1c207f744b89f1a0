"""Take a reviewer's rows out of the store, and keep them out."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple, Self

from unshill.records import Review
from unshill.store.files import Files
from unshill.store.rows import JOINED, WAITING, Case, JoinedCase, pack, unpack

_MARKERS = "rows/erased"


class Erased(NamedTuple):
    """The reviewers who have been erased. Their flags may still be in Kafka, or their rows in an export."""

    digests: frozenset[str]

    @classmethod
    def read(cls, files: Files) -> Self:
        return cls(frozenset(files.names(_MARKERS)))

    def wrote(self, review: Review) -> bool:
        return bool(self.digests) and review.user_id is not None and _digest(review.user_id) in self.digests


def erase_reviewers(files: Files, user_ids: Iterable[str]) -> int:
    """Return how many reviews went. Markers come first, so that a running `retrain` cannot miss them."""
    for user_id in user_ids:
        files.write(f"{_MARKERS}/{_digest(user_id)}", b"")
    return scrub(files, Erased.read(files))


def scrub(files: Files, erased: Erased) -> int:
    gone: set[str] = set()
    for folder, kind in ((WAITING, Case), (JOINED, JoinedCase)):
        files.delete_drafts(folder)
        for path in (f"{folder}/{name}" for name in files.names(folder)):
            if theirs := {str(row.review_id) for row in unpack(files, path, kind) if erased.wrote(row)}:
                files.write(path, pack(row for row in unpack(files, path, kind) if not erased.wrote(row)))
                gone |= theirs
    return len(gone)


def _digest(user_id: str | int) -> str:
    return sha256(f"unshill erased {user_id}".encode(errors="backslashreplace")).hexdigest()[:32]
