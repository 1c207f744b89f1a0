"""Feed training rows to the worker's own tables, as they came and as a new deployment would have met them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from unshill.errors import InputError
from unshill.history.activity import Activity, linked_id
from unshill.history.conditions import STAGES, Mask
from unshill.history.features import Features
from unshill.history.settings import HistorySettings
from unshill.history.store import History
from unshill.records import Review

_HELD_OUT_ROWS, _OTHER_ROWS = 60_000, 20_000  # to replay for each stage


class Variant(NamedTuple):
    """The features that some of the training rows have, or would have had."""

    rows: NDArray[np.int64]
    features: Features

    @classmethod
    def join(cls, variants: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*variants, strict=True)))

    def where(self, chosen: Mask) -> Self:
        return type(self)(self.rows[chosen], self.features[chosen])


class Past:
    """The training rows among the other reviews of `export`, in order of time."""

    def __init__(
        self, rows: Sequence[Review], export: Sequence[Review], links: tuple[str, ...], seed: int
    ) -> None:
        self._settings, self._random = HistorySettings(links=links), np.random.default_rng(seed)
        for link in links:
            if all(linked_id(row, link) is None for row in rows):
                raise InputError(f"--links: no review has a field {link!r}")
        # Shuffled, because files are often sorted by label, and many reviews share a date or have none.
        shuffled = self._random.permutation(len(rows) + len(export))
        reviews = [*rows, *export]
        shuffled_reviews = [reviews[place] for place in shuffled.tolist()]
        places, batches = zip(*History(self._settings).describe_export(shuffled_reviews), strict=True)
        self._activity, self._sources = Activity.join(batches), shuffled[np.concatenate(places)]
        self._is_row = self._sources < len(rows)

    @property
    def order(self) -> NDArray[np.int64]:
        """The training rows, earliest first."""
        return np.asarray(self._sources[self._is_row])

    def features(self) -> Features:
        """Those of every training row, in the order in which they were given."""
        whole = self._replay(self._activity, 0, 0)
        return whole.features[np.argsort(whole.rows)]

    def cold_starts(self, held_out: Mask, stages: int) -> Iterator[Variant]:
        """For each stage, rows from its colder part, in replays that each began with no history."""
        held = np.flatnonzero(self._is_row)[held_out[self.order]]
        for stage in range(stages):
            warming = int(STAGES[stage])
            length = 2 * warming or int(STAGES[1])
            ends = np.arange(len(self._sources), length - 1, -length)
            late, early = ends[ends > held[0]], ends[ends <= held[0]]
            chosen = chain(
                self._random.permutation(late)[: 1 + _HELD_OUT_ROWS // length],
                self._random.permutation(early)[: 1 + _OTHER_ROWS // length],
            )
            if runs := [self._run(int(end) - length, int(end), warming) for end in chosen]:
                yield Variant.join(runs)

    def _run(self, start: int, end: int, warming: int) -> Variant:
        facts, id_start = self._activity.facts[start:end], int(self._id_ends[start])
        ids = self._activity.ids[id_start : self._id_ends[end]]
        part = Activity(self._activity.keys[start:end], facts, self._activity.signatures[start:end], ids)
        return self._replay(part, start, warming)

    @cached_property
    def _id_ends(self) -> NDArray[np.int64]:
        return np.cumulative_sum(self._activity.facts["id_length"], dtype=np.int64, include_initial=True)

    def _replay(self, activity: Activity, start: int, warming: int) -> Variant:
        places = warming + np.flatnonzero(self._is_row[start + warming : start + len(activity.facts)])
        with History(self._settings).observe(activity, places) as observation:
            return Variant(self._sources[start + places], observation.features)
