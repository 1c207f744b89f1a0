"""How many copies, and how large a burst, flag a review whatever was learnt from labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unshill.history.activity import written_at
from unshill.history.conditions import Mask
from unshill.history.features import PACE_WINDOW, Features, feature_names, sources
from unshill.history.settings import HOUR
from unshill.records import Review

_FEWEST_IN_AN_HOUR, _FEWEST_IN_A_DAY, _LEAST_SURGE = 4, 9, 6  # counts leave out the review itself
_RUSH = 50  # times the usual pace
_RECENT_REVIEWS = 20_000


def fit_rules(
    features: Features, links: Sequence[str], weights: NDArray[np.float64], budget: float,
    deceptive: Mask | None = None,
) -> dict[str, float]:  # fmt: skip
    """The lowest limits that together flag at most `budget` of the truthful reviews. Copies choose first.

    Without labels all count as truthful. With them, such bursts must not have been mostly truthful.
    """
    bursts = {"product_surge": _LEAST_SURGE}
    for source in sources(links):
        if source != "product":
            bursts |= {f"{source}_hour": _FEWEST_IN_AN_HOUR, f"{source}_day": _FEWEST_IN_A_DAY}
    columns = dict(zip(feature_names(links), np.nan_to_num(features).T, strict=True))
    truthful = weights if deceptive is None else weights * ~deceptive
    excess = np.zeros(len(weights)) if deceptive is None else np.where(deceptive, -weights, weights)
    allowed = budget * truthful.sum()
    rules = {"copies": _least(columns["copies"], 1, truthful, 0 * excess, allowed)}
    allowed -= truthful[columns["copies"] >= rules["copies"]].sum()
    return rules | {
        name: _least(columns[name], floor, truthful, excess, allowed / len(bursts))
        for name, floor in bursts.items()
    }


def rushed_hours(reviews: Sequence[Review], weights: NDArray[np.float64]) -> float:
    """Far fewer hours than the site lately took for `PACE_WINDOW` reviews, or 0 if its pace is unknown."""
    times = written_at(reviews)
    recent = np.argsort(times, kind="stable")[: np.isfinite(times).sum()][-_RECENT_REVIEWS:]
    middle = recent[len(recent) // 10 : len(recent) - len(recent) // 10]
    if not len(middle):
        return 0
    return float(np.ptp(times[middle]) / HOUR / weights[middle].sum() * PACE_WINDOW / _RUSH)


def _least(
    values: NDArray[np.float32], floor: int, truthful: NDArray[np.float64], excess: NDArray[np.float64],
    allowed: float,
) -> float:  # fmt: skip
    whole = values.astype(np.int64)
    spent, lost = (
        np.append(np.bincount(whole, each, floor)[::-1].cumsum()[::-1], 0) for each in (truthful, excess)
    )
    return float(floor + np.argmax((spent[floor:] <= allowed) & (lost[floor:] <= 0)))
