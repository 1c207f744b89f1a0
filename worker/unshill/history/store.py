"""The history that a scorer consults."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unshill.history import groups, updates
from unshill.history.activity import REVIEW, USER, Activity, Hasher, add_labels, describe, written_at
from unshill.history.features import feature_names
from unshill.history.groups import Group
from unshill.history.settings import HistorySettings
from unshill.history.tables import (
    COUNT,
    NOWHERE,
    OLDEST,
    ROW,
    TEXT_COUNT,
    Tables,
    empty_tables,
    id_span,
    make_room,
)
from unshill.records import Review
from unshill.text.passages import review_texts
from unshill.text.tokeniser import Tokens, tokenise

type Places = NDArray[np.int64]

MOST_EARLY_LABELS = 200_000
_BATCH = 4_096


@dataclass(frozen=True)
class Observation:
    """What history knows of each review of a batch. Its groups can be read until the tables next change."""

    features: NDArray[np.float32]  # [reviews, len(names)]
    names: list[str]
    links: Sequence[str]
    cleared: NDArray[np.bool_]
    _tables: Tables
    _activity: Activity
    _outcome: updates.Outcome
    _places: Places  # in the activity and the outcome

    def copy_group(self, review: int) -> Group:
        place = self._places[review]
        signature, agreement = self._activity.signatures[place], int(self._activity.facts["agreement"][place])
        row, horizon = int(self._outcome.rows[place]), int(self._outcome.horizons[place])
        return groups.copy_group(self._tables, row, signature, agreement, horizon)

    def burst_group(self, review: int, column: int, kind: str) -> Group:
        return groups.burst_group(self._tables, int(self._outcome.rows[self._places[review]]), column, kind)


class Memory(Protocol):
    """What a scorer needs of a history."""

    def describe(self, reviews: Sequence[Review], tokens: Tokens) -> Activity: ...

    def observe(self, activity: Activity) -> AbstractContextManager[Observation]: ...


class History:
    """Past reviews and moderators' labels. It is for one thread at a time."""

    def __init__(self, settings: HistorySettings | None = None, secret: bytes = b"") -> None:
        self.settings = settings or HistorySettings()
        self.hasher = Hasher(secret)
        self.names = feature_names(self.settings.links)
        self.tables = make_room(empty_tables(self.settings), 0, 0, 0)
        # Labels and activity travel apart, so a label can come before its review: key -> (time, label).
        self.early_labels: dict[int, tuple[int, int]] = {}

    def __len__(self) -> int:
        return int(self.tables.state[COUNT] - self.tables.state[OLDEST])

    def describe(self, reviews: Sequence[Review], tokens: Tokens | None = None) -> Activity:
        tokens = tokenise(review_texts(reviews)) if tokens is None else tokens
        return describe(reviews, tokens, self.hasher, self.settings.links)

    def describe_export(self, reviews: Sequence[Review]) -> Iterator[tuple[Places, Activity]]:
        """Batches in order of time, with their dated labels, each after the places of its reviews."""
        order = np.argsort(written_at(reviews), kind="stable")
        for start in range(0, len(order), _BATCH):
            places = order[start : start + _BATCH]
            batch = [reviews[place] for place in places.tolist()]
            activity = self.describe(batch)
            add_labels(activity, batch)
            yield places, activity

    def seed(self, reviews: Sequence[Review]) -> None:
        """Remember an export."""
        for _, activity in self.describe_export(reviews):
            self.add(activity)

    def add(self, activity: Activity) -> None:
        """Remember a batch."""
        self._make_room(activity)
        self._record(activity, np.arange(0), keep=True)

    @contextmanager
    def observe(self, activity: Activity, places: Places | None = None) -> Iterator[Observation]:
        """Remember a batch, and tell what came before each of its reviews, or those at these places."""
        self._make_room(activity)
        yield self._record(activity, np.arange(len(activity.facts)) if places is None else places, keep=True)

    @contextmanager
    def preview(self, activity: Activity, after: Sequence[Activity] = ()) -> Iterator[Observation]:
        """Tell what `observe` would, had the batches `after` been added. Afterwards nothing has changed."""
        whole = Activity.join([*after, activity]) if after else activity
        self._make_room(whole)
        state, count = self.tables.state.copy(), len(whole.facts)
        observation = self._record(whole, np.arange(count - len(activity.facts), count), keep=False)
        try:
            yield observation
        finally:
            updates.take_back(self.tables, state, observation._outcome)

    def label(self, key: int, label: int, labelled_at: int) -> bool:
        """Note a moderator's decision on the review whose id hashes to `key`. Return whether it is known."""
        if updates.label_review(self.tables, np.uint64(key), label, labelled_at):
            return True
        if labelled_at >= self.early_labels.get(key, (0, 0))[0]:
            self.early_labels[key] = labelled_at, label
        if len(self.early_labels) > MOST_EARLY_LABELS:
            self.early_labels = dict(list(self.early_labels.items())[MOST_EARLY_LABELS // 4 :])
        return False

    def erase(self, key: int) -> None:
        """Blank every review of the user whose id hashes to `key`."""
        tables, rows = self.tables, []
        row = int(tables.heads[key % len(tables.heads), USER])
        while row != NOWHERE:
            if tables.keys[row, USER] == key:
                rows.append(row)
            row = int(tables.previous[row, USER])
        if not rows:
            return
        texts = np.flatnonzero(np.isin(tables.texts["row"][: tables.state[TEXT_COUNT]], rows))
        tables.texts[texts], tables.signatures[texts] = (0, -1, 0), 0
        for row in rows:
            tables.ids[slice(*id_span(tables, row))] = 0
        blanks = np.zeros(len(rows), ROW)
        blanks["id_start"] = tables.rows["id_start"][rows]
        tables.rows[rows], tables.marks[rows], tables.keys[rows] = blanks, 0, 0

    def _make_room(self, activity: Activity) -> None:
        self.tables = make_room(self.tables, len(activity.facts), len(activity.ids), len(activity.facts))

    def _record(self, activity: Activity, places: Places, keep: bool) -> Observation:
        count = len(activity.facts)
        slots = np.full(count, NOWHERE)
        slots[places] = np.arange(len(places))
        features = np.full((len(places), len(self.names)), np.nan, np.float32)
        rows, horizons = np.empty(count, np.int32), np.empty(count, np.int32)
        outcome = updates.Outcome(rows, horizons, np.empty(count, np.bool_), np.empty(count, ROW))
        updates.record(self.tables, self._with_early_labels(activity, keep), slots, features, outcome)
        links, cleared = self.settings.links, outcome.cleared[places]
        return Observation(features, self.names, links, cleared, self.tables, activity, outcome, places)

    def _with_early_labels(self, activity: Activity, keep: bool) -> Activity:
        if not self.early_labels:
            return activity
        facts = activity.facts.copy()
        for review, key in enumerate(activity.keys[:, REVIEW].tolist()):
            early = self.early_labels.pop(key, None) if keep else self.early_labels.get(key)
            if early and early[0] >= facts["labelled_at"][review]:
                facts["labelled_at"][review], facts["label"][review] = early
        return activity._replace(facts=facts)
