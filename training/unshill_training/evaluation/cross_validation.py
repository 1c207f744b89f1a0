"""Run the whole training recipe on each fold, and score the rows that it did not see."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from unshill.errors import InputError
from unshill.files.rows import quoted
from unshill.records import LabelledReview, Review
from unshill.scorer import Scorer
from unshill_training.evaluation.folds import Fold
from unshill_training.evaluation.outcomes import Outcomes, judge
from unshill_training.recipe import train, wants_history
from unshill_training.settings import TrainingSettings
from unshill_training.splits import Rows


def cross_validate(
    rows: Sequence[LabelledReview],
    folds: Sequence[Fold],
    settings: TrainingSettings,
    say: Callable[[str], None] = lambda _: None,
    export: Sequence[Review] = (),
) -> Outcomes:
    """Each fold gets its own vocabulary, models and threshold, unless it has the last one's rows.

    History holds every review that came before, whichever side it is on, and those of `export`.
    """
    for fold in folds:
        if len({rows[row].label for row in fold.train}) < 2:
            raise InputError(f"fold {quoted(fold.name)} does not leave both labels to train on")
    with_history = wants_history(settings, rows, bool(export))
    settings = settings.model_copy(update={"history_signal": "on" if with_history else "off"})

    def other_than(chosen: Rows) -> list[LabelledReview]:
        others = np.setdiff1d(np.arange(len(rows)), chosen).tolist() if with_history else []
        return [rows[row] for row in others]

    parts = []
    for index, fold in enumerate(folds):
        leaks = f", without {fold.left_out:,} that would leak" if fold.left_out else ""
        say(f"fold {quoted(fold.name)}: {len(fold.test):,} rows to test, {len(fold.train):,} to train{leaks}")
        if index == 0 or not np.array_equal(fold.train, folds[index - 1].train):
            others = [*export, *map(_without_label, other_than(fold.train))]
            scorer = _trained([rows[row] for row in fold.train], settings, others)
        parts.append(
            judge(scorer, [rows[row] for row in fold.test], fold.name, [*export, *other_than(fold.test)])
        )
    return Outcomes.joined(parts)


def _without_label(row: LabelledReview) -> Review:
    return Review.model_validate(row.model_dump(exclude={"label", "labelled_at"}, exclude_unset=True))


def _trained(rows: Sequence[LabelledReview], settings: TrainingSettings, export: Sequence[Review]) -> Scorer:
    with TemporaryDirectory(prefix="unshill-") as folder:
        train(rows, Path(folder) / "bundle", settings, export=export)
        return Scorer.load(Path(folder) / "bundle")
