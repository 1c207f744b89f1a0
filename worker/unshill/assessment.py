"""A scored batch, as arrays. Verdicts cost more than scores, so they are made only for the rows asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import TypeAdapter

from unshill.abstention import ABSTENTION_CODES, abstention_reason
from unshill.combiner import Scores
from unshill.history.features import Features
from unshill.history.reasons import Explanation, vague_reason
from unshill.records import Reason, Review, Verdict
from unshill.text_model import Reading

__all__ = ["ABSTENTION_CODES", "Assessment"]

_VERDICTS = TypeAdapter(list[Verdict])
_CLEARED = Reason(code="cleared", message="A moderator has cleared this review.", evidence=[])
_NO_PROBABILITY = Reason(
    code="not_a_probability",
    message="This starter model learnt from no labels. Its score ranks reviews, and is not a probability.",
    evidence=[],
)


@dataclass(frozen=True)
class Background:
    """What history knew of a batch. Flags are explained at once, since the tables move on."""

    features: Features
    names: list[str]
    cleared: NDArray[np.bool_]
    explanations: dict[int, Explanation] = field(default_factory=dict)
    typical_text: float = -math.inf

    def fields(self, row: int) -> dict[str, Any]:
        """Those of the row's verdict."""
        pairs = zip(self.names, self.features[row].tolist(), strict=True)
        fields: dict[str, Any] = {"history": {name: value for name, value in pairs if not math.isnan(value)}}
        if row in self.explanations and (group := self.explanations[row].group):
            fields |= {"group_id": group.group_id, "related": group.related}
        return fields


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
    _reading: Reading | None
    background: Background | None = None
    _is_starter: bool = False

    @cached_property
    def flagged(self) -> NDArray[np.bool_]:
        return self.scores > self.thresholds

    @cached_property
    def abstained(self) -> NDArray[np.bool_]:
        return np.isnan(self.scores)

    def verdicts(self, rows: ArrayLike | None = None, with_history: bool = False) -> list[Verdict]:
        """The verdicts of these rows, or of all. Flags carry history features, and others on request."""
        chosen = np.arange(len(self.reviews)) if rows is None else np.asarray(rows, np.int64)
        signals: list[dict[str, float]] = [{} for _ in chosen.tolist()]
        for name, values in self.signals.items():
            for own, value in zip(signals, values[chosen].tolist(), strict=True):
                if not math.isnan(value):
                    own[name] = value
        reasons = self._reasons(chosen)
        columns = (chosen, self.scores[chosen], self.thresholds[chosen], self.flagged[chosen])
        verdicts = [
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
        if self.background:
            for place in np.flatnonzero(self.flagged[chosen] | with_history).tolist():
                verdicts[place] |= self.background.fields(int(chosen[place]))
        return _VERDICTS.validate_python(verdicts)

    def _reasons(self, rows: NDArray[np.int64]) -> dict[int, list[Reason]]:
        abstained, flagged = rows[self.abstained[rows]].tolist(), rows[self.flagged[rows]].tolist()
        reasons = {row: [abstention_reason(self.abstentions[row])] for row in abstained}
        if flagged:
            reasons |= self._flag_reasons(flagged)
        if self.background:
            for row in rows[self.background.cleared[rows]].tolist():
                reasons.setdefault(row, []).append(_CLEARED)
        if self._is_starter:
            for row in rows[~self.abstained[rows]].tolist():
                reasons.setdefault(row, []).append(_NO_PROBABILITY)
        return reasons

    def _flag_reasons(self, rows: list[int]) -> dict[int, list[Reason]]:
        """History's reasons, then those of the text if it, too, looks deceptive."""
        explained = self.background.explanations if self.background else {}
        reasons = {row: list(explained[row].reasons) if row in explained else [] for row in rows}
        if reading := self._reading:
            typical = self.background.typical_text if self.background else -math.inf
            if quoted := [row for row in rows if reading.log_odds[row] > typical]:
                for row, own in zip(quoted, reading.reasons(self.reviews, quoted), strict=True):
                    reasons[row] += own
        return {row: own or [vague_reason()] for row, own in reasons.items()}
