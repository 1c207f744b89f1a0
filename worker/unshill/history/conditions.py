"""The ways in which history can know less about a review than it did in training."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unshill.history.features import LABELS, OWN, STATISTICS, TIMES, Features, feature_names, sources
from unshill.manifest import Handicaps

# A history is at stage n once it has this many reviews.
STAGES = np.array([0, *(64 * 4**step for step in range(10))])
_RATING = ("distance", "agreeing", "new_agreeing", "regulars_distance", "deceptive_agreeing")

type Mask = NDArray[np.bool_]


class Conditions:
    """Tells from the features what each review lacks, and takes the same away from others for training."""

    def __init__(self, links: Sequence[str]) -> None:
        self.names, every = feature_names(links), sources(links)
        self._counts, self._days, self._labelled = (
            self._columns(every, [statistic]) for statistic in ("reviews", "day", "labelled")
        )
        self._rating, self._size, self._hours = map(
            self.names.index, ("rating", "site_reviews", "site_hours")
        )
        self.families = {source: self._columns([source], STATISTICS) for source in every}
        self.families["product"] += [place for place, name in enumerate(OWN) if name.startswith("product_")]
        self._lost = self.families | {
            "date": self._columns(every, TIMES) + self._columns(["product"], ("since", "pace")),
            "rating": [self._rating, *self._columns(every, _RATING)],
            "labels": self._columns(every, LABELS),
        }

    def gaps(self, features: Features) -> dict[str, Mask]:
        """For each thing that a review can lack, the reviews that do. A very late date counts as none."""
        missing = np.isnan(features[:, self._counts])
        return dict(zip(self.families, missing.T, strict=True)) | {
            "date": (np.isnan(features[:, self._days]) & ~missing).any(axis=1),
            "rating": np.isnan(features[:, self._rating]),
            "labels": ~(features[:, self._labelled] > 0).any(axis=1),
        }

    def without(self, features: Features, gap: str) -> Features:
        fewer, columns = features.copy(), self._lost[gap]
        fewer[:, columns] *= 0 if gap == "labels" else np.nan
        return fewer

    def stages(self, features: Features) -> NDArray[np.int64]:
        return np.searchsorted(STAGES[1:], features[:, self._size], side="right")

    def anonymous(self, features: Features) -> Mask:
        return np.isnan(features[:, self._counts]).all(axis=1)

    def unrushed(self, features: Features, rushed_hours: float) -> Features:
        """Forget the dates of a backlog that was stamped as it was replayed: all of it looks like a burst."""
        return self._undated(features, features[:, self._hours] < rushed_hours)

    def for_trees(self, features: Features) -> Features:
        """Where some dates are lacking, forget the rest: the trees have met reviews with all or with none."""
        return self._undated(features, self.gaps(features)["date"])

    def handicap(self, features: Features, handicaps: Handicaps) -> NDArray[np.float64]:
        """What each review's condition costs it. NaN where history should be silent."""
        by_stage = np.array([*handicaps.stages, 0], np.float64)
        total = by_stage[np.minimum(self.stages(features), len(handicaps.stages))]
        for gap, lacking in self.gaps(features).items():
            if handicaps.gaps.get(gap):
                total += handicaps.gaps[gap] * lacking
        total[self.anonymous(features)] = np.nan
        return total

    def _undated(self, features: Features, which: Mask) -> Features:
        return np.where(which[:, None], self.without(features, "date"), features) if which.any() else features

    def _columns(self, of: Sequence[str], statistics: Sequence[str]) -> list[int]:
        return [self.names.index(f"{source}_{statistic}") for source in of for statistic in statistics]
