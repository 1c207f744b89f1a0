"""Turn the text signals' margins into one probability."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

type Scores = NDArray[np.float64]


def sigmoid(log_odds: Scores) -> Scores:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)  # never overflows


class SignalScale(BaseModel):
    """A signal's `weight` in the whole, and the line from its margin to its own log-odds."""

    weight: float
    slope: float
    intercept: float


class Combiner(BaseModel):
    """Logistic regression, fitted on margins of reviews that the signals had not seen."""

    bias: float
    signals: dict[str, SignalScale]

    def log_odds(self, margins: dict[str, Scores]) -> Scores:
        return np.asarray(
            sum(scale.weight * margins[name] for name, scale in self.signals.items()) + self.bias
        )

    def each_alone(self, margins: dict[str, Scores]) -> dict[str, Scores]:
        """The probability that each signal would give by itself."""
        return {
            name: sigmoid(scale.slope * margins[name] + scale.intercept)
            for name, scale in self.signals.items()
        }
