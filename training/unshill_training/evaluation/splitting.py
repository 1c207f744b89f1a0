"""A choice of split, as the command line gives it."""

from dataclasses import dataclass
from typing import Literal

from unshill.files.rows import quoted
from unshill_training.evaluation.folds import (
    Fold,
    Reviews,
    column_folds,
    domain_folds,
    group_folds,
    random_folds,
    time_folds,
)


@dataclass(frozen=True)
class Splitting:
    """Each field is a flag of `unshill evaluate`."""

    split: Literal["random", "fold", "group", "time", "domain"]
    by: str | None
    folds: int
    test_share: float
    train_on: tuple[str, ...]

    def make(self, rows: Reviews, seed: int) -> tuple[list[Fold], str]:
        """The folds, and how to describe them in a report."""
        column = self.by or ("user_id" if self.split == "group" else self.split)
        match self.split:
            case "random":
                return random_folds(rows, self.folds, seed), f"in {self.folds} random folds"
            case "fold":
                return column_folds(rows, column), f"in the folds of {quoted(column)}"
            case "group":
                folds = group_folds(rows, column, self.folds, seed)
                return folds, f"in {self.folds} folds that keep each {quoted(column)} together"
            case "time":
                folds = time_folds(rows, self.test_share)
                return folds, f"tested {folds[0].name} and trained on what came before"
            case "domain":
                trained = " and ".join(map(quoted, self.train_on)) or "the others"
                folds = domain_folds(rows, column, self.train_on)
                return folds, f"tested on each {quoted(column)} after training on {trained}"
