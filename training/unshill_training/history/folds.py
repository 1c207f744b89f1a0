"""Choose the rows that set the thresholds: recent ones, which are most like those to come."""

import numpy as np
from numpy.typing import NDArray

from unshill.history.conditions import Mask

NOT_HELD = -1
_FOLDS, _STRETCHES = 3, 60
_FEWEST, _ENOUGH = 2_000, 40_000


def deal_folds(ranks: NDArray[np.int64], counted: Mask, is_sample: bool) -> NDArray[np.int64]:
    """Each row's fold, or NOT_HELD. `ranks` are the rows' places in time, and `counted` may set thresholds.

    Short stretches of time are dealt out in turn, so that a burst stays together and every model learns from
    the latest weeks. A large site needs only one fold. A sample of flags and audits builds up over years,
    while the site drifts, so less of it is recent.
    """
    later = np.cumsum(counted[np.argsort(-ranks)])
    wanted = min(max(later[-1] / (4 if is_sample else 2), _FEWEST), _FOLDS * _ENOUGH)
    recent, age = int(np.searchsorted(later, wanted, side="right")), len(ranks) - 1 - ranks
    folds = age * _STRETCHES // recent % _FOLDS
    return np.where((age < recent) & (folds < (1 if wanted == _FOLDS * _ENOUGH else _FOLDS)), folds, NOT_HELD)
