"""Split rows into folds so that copies of a text stay together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from unshill_training.fingerprints import NO_WORDS, fingerprints

type Rows = NDArray[np.int64]
type Split = tuple[Rows, Rows]  # rows to fit on, and rows held out


def copy_groups(texts: Sequence[str]) -> NDArray[np.int64]:
    """Number each text by its first copy. A text without words is nobody's copy."""
    prints = fingerprints(texts)
    _, first_rows, copy_of = np.unique(prints, return_index=True, return_inverse=True)
    return np.where(prints == NO_WORDS, np.arange(len(texts)), first_rows[copy_of])


def stratified_splits(
    groups: NDArray[np.int64], deceptive: NDArray[np.bool_], folds: int, seed: int
) -> list[Split]:
    """Deal whole groups into folds, balancing the label of each group's first row."""
    _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    dealt = StratifiedKFold(folds, shuffle=True, random_state=seed).split(first_rows, deceptive[first_rows])
    held_out = [np.isin(group_of_row, held_groups) for _, held_groups in dealt]
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in held_out]
