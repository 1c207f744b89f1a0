"""95% confidence intervals."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel
from scipy.stats import beta

from unshill_training.evaluation.measures import Decisions, Floats, Ranking
from unshill_training.splits import Rows

_TAILS = (0.025, 0.975)
_DRAWS = 1000
_FEWEST_DRAWS = 200
_ROWS_TIMES_DRAWS = 20_000_000  # A large file has narrow intervals, which need fewer draws.


class Figure(BaseModel):
    """A measure from 0 to 1, and its interval."""

    value: float
    low: float
    high: float


type Figures = dict[str, Figure | None]


def proportion(count: float, total: float) -> Figure | None:
    """With Clopper and Pearson's interval, which stays honest when the count is 0."""
    if not total:
        return None
    low = beta.ppf(_TAILS[0], count, total - count + 1) if count else 0.0
    high = beta.ppf(_TAILS[1], count + 1, total - count) if count < total else 1.0
    return Figure(value=count / total, low=low, high=high)


def bootstrapped(measure: Decisions | Ranking, copies: Rows, seed: int) -> Figures:
    """Percentile intervals. Copies of a text are drawn together, since they are one piece of evidence."""
    ones = np.ones(len(copies))
    drawn = [measure(weights) for weights in _draws(copies, seed)]
    exact = measure.proportions(ones) if isinstance(measure, Decisions) else {}
    figures: Figures = {}
    for name, value in measure(ones).items():
        if np.isnan(value):
            figures[name] = None
            continue
        bounds = [value, *np.nanquantile([value, *(draw[name] for draw in drawn)], _TAILS)]
        # No resampling of 0 false flags in 200 ever shows one.
        if name in exact and (figure := proportion(*exact[name])):
            bounds += [figure.low, figure.high]
        figures[name] = Figure(value=value, low=min(bounds), high=max(bounds))
    return figures


def _draws(copies: Rows, seed: int) -> Iterator[Floats]:
    distinct, group_of = np.unique(copies, return_inverse=True)
    random = np.random.default_rng(seed)
    for _ in range(np.clip(_ROWS_TIMES_DRAWS // len(copies), _FEWEST_DRAWS, _DRAWS)):
        times = np.bincount(random.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
        yield times[group_of].astype(np.float64)
