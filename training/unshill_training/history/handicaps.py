"""Measure what must come off the log-odds for the false-flag rate to hold where history knows less."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from unshill.combiner import Scores
from unshill.history.conditions import Conditions, Mask
from unshill.manifest import Handicaps
from unshill.records import Review
from unshill.thresholds import Thresholds, rating_group
from unshill_training.history.replays import Variant
from unshill_training.thresholds import GROUP_CAP

_FEWEST_REVIEWS = 50
_MARGIN = 0.85  # of the rate, since a handicap is measured on a sample
_NEARLY_ONE = 1 - 1e-9


@dataclass(frozen=True)
class Yardstick:
    """Arrays over the training rows. Only the truthful rows that set the thresholds have a weight."""

    limits: Scores  # the thresholds, as log-odds
    ratings: NDArray[np.int64]
    weights: NDArray[np.float64]
    rate: float

    def handicap(self, rows: NDArray[np.int64], log_odds: Scores) -> float | None:
        """The least that keeps these rows under the rate and its caps, or None if they are too few."""
        counted = (self.weights[rows] > 0) & ~np.isnan(log_odds)
        rows, log_odds = rows[counted], log_odds[counted]
        if len(rows) < _FEWEST_REVIEWS:
            return None
        excess, weights, ratings = log_odds - self.limits[rows], self.weights[rows], self.ratings[rows]
        groups: list[tuple[Mask, float]] = [(np.ones(len(rows), np.bool_), self.rate)]
        groups += [(ratings == rating, GROUP_CAP * self.rate) for rating in np.unique(ratings)]
        needed = [
            np.quantile(excess[own], 1 - _MARGIN * rate, weights=weights[own], method="inverted_cdf")
            for own, rate in groups
            if own.sum() >= _FEWEST_REVIEWS
        ]
        return float(max(0, *needed))


def yardstick(
    rows: Sequence[Review], thresholds: Thresholds, weights: NDArray[np.float64], rate: float
) -> Yardstick:
    ratings = np.unique([rating_group(row.rating) for row in rows], return_inverse=True)[1]
    return Yardstick(
        logit(np.clip(thresholds.of(rows), 1 - _NEARLY_ONE, _NEARLY_ONE)), ratings, weights, rate
    )


def fit_handicaps(
    measure: Yardstick, conditions: Conditions, scored: Variant, log_odds: Scores, text_alone: Scores,
    stages: int, unusual_gaps: Sequence[str],
) -> Handicaps:  # fmt: skip
    """`scored` holds held-out rows in every condition that they were put in, and `log_odds` what each got."""
    stage_of = np.minimum(conditions.stages(scored.features), stages)
    by_stage = [
        measure.handicap(scored.rows[stage_of == stage], log_odds[stage_of == stage])
        for stage in range(stages)
    ]
    gaps = {}
    for gap, lacking in conditions.gaps(scored.features).items():
        # A review without a rating already has the strictest threshold.
        if gap in unusual_gaps and gap != "rating":
            own = lacking & (stage_of == stages)
            gaps[gap] = measure.handicap(scored.rows[own], log_odds[own]) or 0
    silent = measure.handicap(np.arange(len(text_alone)), text_alone) or 0
    return Handicaps(stages=by_stage, gaps=gaps, silent=silent)
