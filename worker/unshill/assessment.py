"""A scored batch, as arrays. Verdicts cost more than scores, so they are made only for the rows asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import TypeAdapter

from unshill.abstention import ABSTENTION_CODES, abstention_reason
from unshill.combiner import Scores
from unshill.records import Reason, Review, Verdict
from unshill.text_model import Reading

__all__ = ["ABSTENTION_CODES", "Assessment"]

_VERDICTS = TypeAdapter(list[Verdict])


@dataclass(frozen=True)
class Assessment:
    """Each array has an entry for each review. A score or signal is NaN where there is none."""

    reviews: Sequence[Review]
    model: str
    scores: Scores
    thresholds: Scores
    signals: dict[str, Scores]
    abstentions: NDArray[np.int64]  # places in ABSTENTION_CODES, or JUDGED
    words: NDArray[np.int64]
    unknown_words: NDArray[np.int64]
    _reading: Reading

    @cached_property
    def flagged(self) -> NDArray[np.bool_]:
        return self.scores > self.thresholds

    @cached_property
    def abstained(self) -> NDArray[np.bool_]:
        return np.isnan(self.scores)

    def verdicts(self, rows: ArrayLike | None = None) -> list[Verdict]:
        """The verdicts of these rows, or of all."""
        chosen = np.arange(len(self.reviews)) if rows is None else np.asarray(rows, np.int64)
        signals = [{} for _ in chosen.tolist()]  # type: ignore[var-annotated]
        for name, values in self.signals.items():
            for own, value in zip(signals, values[chosen].tolist(), strict=True):
                if not math.isnan(value):
                    own[name] = value
        reasons = self._reasons(chosen)
        columns = (chosen, self.scores[chosen], self.thresholds[chosen], self.flagged[chosen])
        return _VERDICTS.validate_python(
            [
                {
                    "review_id": self.reviews[row].review_id,
                    "decision": "flag" if flagged else "abstain" if math.isnan(score) else "pass",
                    "score": None if math.isnan(score) else score,
                    "threshold": threshold,
                    "signals": own,
                    "reasons": reasons.get(row, ()),
                    "model": self.model,
                }
                for own, row, score, threshold, flagged in zip(
                    signals, *(column.tolist() for column in columns), strict=True
                )
            ]
        )

    def _reasons(self, rows: NDArray[np.int64]) -> dict[int, list[Reason]]:
        abstained, flagged = rows[self.abstained[rows]].tolist(), rows[self.flagged[rows]].tolist()
        reasons = {row: [abstention_reason(self.abstentions[row])] for row in abstained}
        if flagged:
            reasons.update(zip(flagged, self._reading.reasons(self.reviews, flagged), strict=True))
        return reasons
