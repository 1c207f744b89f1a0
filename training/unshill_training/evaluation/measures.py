"""The measures, for rows that carry weights, so that a bootstrap sorts the scores only once.

A measure is NaN where the rows do not define it.
"""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]

FALSE_FLAG_RATES = {"recall_at_0.1%": 0.001, "recall_at_1%": 0.01, "recall_at_5%": 0.05}


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


class Decisions:
    """Measures of a yes or no for each review."""

    def __init__(self, flagged: Flags, deceptive: Flags) -> None:
        self._cells = 2 * deceptive.astype(np.intp) + flagged

    def proportions(self, weights: Floats) -> dict[str, tuple[float, float]]:
        """Those that are a count out of a total."""
        passed, accused, missed, caught = np.bincount(self._cells, weights, minlength=4)
        return {
            "accuracy": (passed + caught, passed + accused + missed + caught),
            "precision": (caught, caught + accused),
            "recall": (caught, caught + missed),
            "false_flag_rate": (accused, accused + passed),
        }

    def __call__(self, weights: Floats) -> dict[str, float]:
        proportions = self.proportions(weights)
        (caught, deceptive), (accused, truthful) = proportions["recall"], proportions["false_flag_rate"]
        wrong, passed = deceptive - caught + accused, truthful - accused
        f1 = ratio(2 * caught, 2 * caught + wrong) if deceptive else np.nan
        truthful_f1 = ratio(2 * passed, 2 * passed + wrong) if truthful else np.nan
        shares = {name: ratio(*counts) for name, counts in proportions.items()}
        return shares | {"f1": f1, "macro_f1": (f1 + truthful_f1) / 2}


class Ranking:
    """Measures of an order. Reviews with no score tie for last, and no threshold flags them."""

    def __init__(self, scores: Floats, deceptive: Flags) -> None:
        levels, level_of = np.unique(-scores, return_inverse=True)  # NaN sorts last
        self._cells = 2 * level_of + deceptive
        self._levels = len(levels)
        self._reachable = 1 + int(np.isfinite(levels).sum())
        self._truthful = int((~deceptive).sum())

    def counts(self, weights: Floats) -> tuple[Floats, Floats]:
        """Truthful and deceptive reviews above each threshold, from one that flags none."""
        at_level = np.bincount(self._cells, weights, minlength=2 * self._levels).reshape(-1, 2)
        accused, caught = np.vstack([[0.0, 0.0], at_level.cumsum(axis=0)]).T
        return accused, caught

    def curve(self) -> tuple[Floats, Floats]:
        """The counts that a threshold can really give."""
        accused, caught = self.counts(np.ones(len(self._cells)))
        return accused[: self._reachable], caught[: self._reachable]

    def __call__(self, weights: Floats) -> dict[str, float]:
        accused, caught = self.counts(weights)
        truthful, deceptive = accused[-1], caught[-1]
        if not (truthful and deceptive):
            return dict.fromkeys(("auc", "average_precision", *FALSE_FLAG_RATES), np.nan)
        precision = caught[1:] / np.maximum(caught[1:] + accused[1:], 1e-12)
        measures = {
            "auc": float(np.trapezoid(caught, accused) / (truthful * deceptive)),
            "average_precision": float((np.diff(caught) * precision).sum() / deceptive),
        }
        for name, rate in FALSE_FLAG_RATES.items():
            within = np.searchsorted(accused[: self._reachable], rate * truthful * (1 + 1e-12), "right") - 1
            # Too few truthful reviews cannot show so small a rate.
            measures[name] = float(caught[within] / deceptive) if rate * self._truthful >= 1 else np.nan
        return measures
