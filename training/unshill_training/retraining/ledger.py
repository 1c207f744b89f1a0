"""Keep what arrives in the store, where it outlasts Kafka's retention.

Rows are written before the offsets that they came from, and reading a message twice changes nothing, so
a crash at any point loses nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched, chain, filterfalse
from operator import attrgetter
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from unshill.records import Moment
from unshill.store.erasure import Erased, scrub
from unshill.store.files import Files, StoreError, numbered
from unshill.store.report import LabelCounts
from unshill.store.rows import JOINED, SUFFIX, WAITING, Case, JoinedCase, Origin, pack, unpack
from unshill.stream.labels import Ruling
from unshill_training.retraining.arrivals import Arrivals, Offsets
from unshill_training.retraining.joining import Join

MOST_ROWS = 250_000  # the newest; about 1 GB in memory with history features
_MOST_UNMATCHED = 500_000
_ROWS_A_FILE = 20_000
_BOOKMARK = "rows/bookmark.json"
_DAY_FORMAT = "%Y%m%d"


class Bookmark(BaseModel):
    """Where the last run left off."""

    offsets: Offsets = {}
    unmatched: list[Ruling] = []
    trained_at: Moment | None = None


@dataclass(frozen=True)
class Collected:
    """Every labelled row, oldest first, and the share of each origin's cases that moderators labelled."""

    rows: list[JoinedCase]
    labelled_shares: dict[Origin, float]
    counts: LabelCounts


class Ledger:
    """One run's view of the store's rows. Cases `wait` for a label, and labelled rows are `kept`."""

    def __init__(self, files: Files, now: datetime, wait: timedelta, kept: timedelta) -> None:
        self._files, self._now, self._wait, self._kept = files, now, wait, kept
        self._generations = files.numbers(JOINED, SUFFIX)
        try:
            self.bookmark = Bookmark.model_validate_json(files.read(_BOOKMARK) or b"{}")
        except ValidationError:
            raise StoreError(
                f"{files.location}/{_BOOKMARK} is damaged. Delete it to read the topics from their start."
            ) from None

    def collect(self, arrivals: Arrivals) -> Collected:
        erased = Erased.read(self._files)
        # Labels first: a flag is older than its label, so it cannot then be missed.
        rulings = sorted(chain(self.bookmark.unmatched, arrivals.rulings), key=attrgetter("labelled_at"))
        self._store_cases(filterfalse(erased.wrote, arrivals.cases))
        exported = list(filterfalse(erased.wrote, arrivals.exported))

        stored = self._stored_rows()
        join = Join((row for row in stored if not erased.wrote(row)), self._now)
        wanted = {ruling.review_id for ruling in rulings} | {str(row.review_id) for row in exported}
        waiting: dict[str, Origin] = {}
        has_leftovers = False  # from an erasure that was interrupted
        for case in self._waiting_cases():
            if erased.wrote(case):
                has_leftovers = True
                continue
            waiting[str(case.review_id)] = case.origin
            if str(case.review_id) in wanted:
                join.know(case)
        for row in exported:
            join.add_export(row)
        unmatched = [ruling for ruling in rulings if not join.add_ruling(ruling)]

        rows = [row for row in join.rows if row.joined_at > self._now - self._kept][-MOST_ROWS:]
        self._save(rows, rows != stored, unmatched, arrivals.offsets)
        if (latest := Erased.read(self._files)) != erased or has_leftovers:
            scrub(self._files, latest)
            rows = list(filterfalse(latest.wrote, rows))
        trained_at = self.bookmark.trained_at
        counts = LabelCounts(
            joined=len(rows),
            new=sum(not trained_at or row.joined_at > trained_at for row in rows),
            unmatched=len({ruling.review_id for ruling in unmatched}),
            invalid=arrivals.invalid,
        )
        return Collected(rows, _labelled_shares(waiting, rows), counts)

    def mark_trained(self) -> None:
        """The labels so far are no longer new."""
        self.bookmark.trained_at = self._now
        self._files.write(_BOOKMARK, self.bookmark.model_dump_json().encode())

    def _stored_rows(self) -> list[JoinedCase]:
        if not self._generations:
            return []
        return list(unpack(self._files, numbered(JOINED, self._generations[0], SUFFIX), JoinedCase))

    def _store_cases(self, cases: Iterable[Case]) -> None:
        for part in batched(cases, _ROWS_A_FILE, strict=False):
            self._files.write(f"{WAITING}/{self._now:{_DAY_FORMAT}}-{uuid4().hex}{SUFFIX}", pack(part))

    def _waiting_cases(self) -> Iterator[Case]:
        for name in self._files.names(WAITING):
            yield from unpack(self._files, f"{WAITING}/{name}", Case)

    def _save(
        self, rows: list[JoinedCase], have_changed: bool, unmatched: list[Ruling], offsets: Offsets
    ) -> None:
        files, oldest = self._files, self._now - self._wait
        if have_changed:
            files.create(numbered(JOINED, max(self._generations, default=0) + 1, SUFFIX), pack(rows))
        self.bookmark.offsets |= offsets
        self.bookmark.unmatched = [each for each in unmatched if each.labelled_at > oldest][-_MOST_UNMATCHED:]
        files.write(_BOOKMARK, self.bookmark.model_dump_json().encode())
        for number in self._generations[not have_changed :]:
            files.delete(numbered(JOINED, number, SUFFIX))
        for name in files.names(WAITING):
            if name < f"{oldest:{_DAY_FORMAT}}":
                files.delete(f"{WAITING}/{name}")


def _labelled_shares(waiting: dict[str, Origin], rows: list[JoinedCase]) -> dict[Origin, float]:
    ids = {str(row.review_id) for row in rows} & waiting.keys()
    labelled, published = Counter(waiting[review_id] for review_id in ids), Counter(waiting.values())
    return {origin: count / published[origin] for origin, count in labelled.items()}
