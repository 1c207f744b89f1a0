"""Decide whether a candidate may replace the model in use."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshill.records import Review
from unshill.store.report import Figures
from unshill.thresholds import language_group, rating_group
from unshill_training.evaluation.measures import Decisions, Flags, Floats, Ranking
from unshill_training.retraining.sample import effective_count
from unshill_training.thresholds import GROUP_CAP

# In standard errors. Chance would otherwise promote half of all useless models, and refuse a third of the
# models that keep the promise. Ratings and languages are many, so one of them has to stand out further.
_ABOVE_CHANCE, _OVER_PROMISE, _OVER_CAP, _FEWER_CAUGHT = 3, 1.645, 3, 2


class Trial(NamedTuple):
    """What one model made of the held-out rows."""

    model: str
    scores: Floats
    flagged: Flags


@dataclass(frozen=True)
class Gate:
    """The held-out rows, and the false-flag `rate` that is promised."""

    rows: Sequence[Review]
    deceptive: Flags
    weights: Floats
    rate: float

    def figures(self, trial: Trial) -> Figures:
        decisions = Decisions(trial.flagged, self.deceptive)(self.weights)
        return Figures(
            model=trial.model,
            auc=Ranking(trial.scores, self.deceptive)(self.weights)["auc"],
            recall=decisions["recall"],
            false_flag_rate=decisions["false_flag_rate"],
        )

    def objection(self, candidate: Trial, in_use: Trial) -> str | None:
        """Why the candidate must not be promoted, if there is a reason."""
        own = self.figures(candidate)
        counts = [effective_count(self.weights[self.deceptive == kind]) for kind in (True, False)]
        if own.auc < 0.5 + _ABOVE_CHANCE * math.sqrt(sum(1 / count for count in counts) / 12):
            return f"its AUC of {own.auc:.3f} could be chance on so many rows"
        if broken := self.broken_promise(candidate):
            return broken
        other = self.figures(in_use)
        if own.auc < other.auc:
            return f"its AUC is {own.auc:.3f}, against {other.auc:.3f} for the model in use"
        # A model that flags too many honest reviews catches more for that reason alone.
        if self._catches_fewer(candidate, in_use) and not self.broken_promise(in_use):
            return f"it catches {own.recall:.1%} of deceptive reviews, against {other.recall:.1%} now"
        return None

    def broken_promise(self, trial: Trial) -> str | None:
        truthful = ~self.deceptive
        if rate := self._excess(trial, truthful, self.rate, _OVER_PROMISE):
            return f"it flags {rate:.2%} of truthful reviews, and {self.rate:.2%} is promised"
        cap = min(GROUP_CAP * self.rate, 0.99)
        for kind, groups in (
            ("rating", np.array([rating_group(row.rating) for row in self.rows], object)),
            ("language", np.array([language_group(row.language) for row in self.rows], object)),
        ):
            for group in sorted(set(groups[truthful & trial.flagged])):
                if rate := self._excess(trial, truthful & (groups == group), cap, _OVER_CAP):
                    return f"it flags {rate:.2%} of truthful reviews with {kind} {group[:20]!a}, over the cap"
        return None

    def _excess(self, trial: Trial, rows: NDArray[np.bool_], limit: float, errors: float) -> float | None:
        """The share of these rows that is flagged, if it is over the limit by more than chance explains."""
        weights = self.weights[rows]
        rate = float(np.average(trial.flagged[rows], weights=weights))
        count = effective_count(weights)
        margin = errors * math.sqrt(limit * (1 - limit) / count) + 0.5 / count
        return rate if rate > limit + margin else None

    def _catches_fewer(self, candidate: Trial, in_use: Trial) -> bool:
        """A weighted McNemar test, on the deceptive rows that only one of them flags.

        Every loss is seen, being a flag, while gains hide in the thin audit sample: so one is allowed for.
        """
        weights = self.weights[self.deceptive]
        gains = weights * (candidate.flagged.astype(float) - in_use.flagged)[self.deceptive]
        return bool(gains.sum() < -_FEWER_CAUGHT * math.hypot(np.linalg.norm(gains), weights.max()))
