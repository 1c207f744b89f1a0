"""Score a file as if it had been posted in order of time, among the reviews of an export."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import DATED, Activity, add_labels, written_at
from unshill.history.store import History, Observation
from unshill.records import Review
from unshill.text.tokeniser import Tokens


class Replay:
    """A history that takes in each review of `export` when its time comes, so no score knows the future.

    With `own_labels`, the dated labels of the scored reviews count for later ones, as the export's do.
    """

    def __init__(self, history: History, export: Sequence[Review], own_labels: bool = False) -> None:
        self._history, self._own_labels = history, own_labels
        dated = np.isfinite(written_at(export)).tolist()
        history.seed([review for review, has_date in zip(export, dated, strict=True) if not has_date])
        export = [review for review, has_date in zip(export, dated, strict=True) if has_date]
        self._to_come = (activity for _, activity in history.describe_export(export))
        self._next = next(self._to_come, None)

    def describe(self, reviews: Sequence[Review], tokens: Tokens) -> Activity:
        activity = self._history.describe(reviews, tokens)
        if self._own_labels:
            add_labels(activity, reviews)
        return activity

    def observe(self, activity: Activity) -> AbstractContextManager[Observation]:
        # A review that comes late cannot be put before those that it follows.
        times = np.maximum.accumulate(_times(activity))
        for earlier in self._until(times[0]):
            self._history.add(earlier)
        between = list(self._until(times[-1]))
        if not between:
            return self._history.observe(activity)
        order = np.argsort(np.concatenate([*map(_times, between), times]), kind="stable")
        places = np.flatnonzero(order >= len(order) - len(times))
        return self._history.observe(Activity.join([*between, activity]).take(order), places)

    def _until(self, time: float) -> Iterator[Activity]:
        while (batch := self._next) is not None:
            count, due = len(batch.facts), int(np.searchsorted(batch.facts["time"], time, side="right"))
            if due < count:
                if due:
                    self._next = batch.take(np.arange(due, count))
                    yield batch.take(np.arange(due))
                return
            self._next = next(self._to_come, None)
            yield batch


def _times(activity: Activity) -> NDArray[np.float64]:
    return np.where(activity.facts["flags"] & DATED, activity.facts["time"], np.inf)
