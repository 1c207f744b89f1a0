"""Run the whole training recipe on each fold, and score the rows that it did not see."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from unshill.errors import InputError
from unshill.files.rows import quoted
from unshill.records import LabelledReview
from unshill.scorer import Scorer
from unshill_training.evaluation.folds import Fold
from unshill_training.evaluation.outcomes import Outcomes, judge
from unshill_training.recipe import train
from unshill_training.settings import TrainingSettings


def cross_validate(
    rows: Sequence[LabelledReview],
    folds: Sequence[Fold],
    settings: TrainingSettings,
    say: Callable[[str], None] = lambda _: None,
) -> Outcomes:
    """Each fold gets its own vocabulary, models and threshold, unless it has the last one's rows."""
    for fold in folds:
        if len({rows[row].label for row in fold.train}) < 2:
            raise InputError(f"fold {quoted(fold.name)} does not leave both labels to train on")
    parts = []
    for index, fold in enumerate(folds):
        leaks = f", without {fold.left_out:,} that would leak" if fold.left_out else ""
        say(f"fold {quoted(fold.name)}: {len(fold.test):,} rows to test, {len(fold.train):,} to train{leaks}")
        if index == 0 or not np.array_equal(fold.train, folds[index - 1].train):
            scorer = _trained([rows[row] for row in fold.train], settings)
        parts.append(judge(scorer, [rows[row] for row in fold.test], fold.name))
    return Outcomes.joined(parts)


def _trained(rows: Sequence[LabelledReview], settings: TrainingSettings) -> Scorer:
    with TemporaryDirectory(prefix="unshill-") as folder:
        train(rows, Path(folder) / "bundle", settings)
        return Scorer.load(Path(folder) / "bundle")
