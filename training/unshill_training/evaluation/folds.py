"""Ways to split labelled reviews for cross-validation. In all of them, no tested text is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from unshill.errors import InputError
from unshill.files.rows import quoted
from unshill.files.values import is_missing
from unshill.records import LabelledReview
from unshill.text.passages import review_texts
from unshill_training.splits import Rows, copy_groups, stratified_splits

# Each fold costs a training, so a column with a value for every product is surely a mistake.
MAX_FOLDS = 30

type Reviews = Sequence[LabelledReview]


@dataclass(frozen=True)
class Fold:
    """Rows to train on and rows to test. `left_out` counts training rows that would have leaked."""

    name: str
    train: Rows
    test: Rows
    left_out: int = 0


def random_folds(rows: Reviews, count: int, seed: int) -> list[Fold]:
    """Stratified by label."""
    copies, deceptive = _copies(rows), is_deceptive(rows)
    fewest = np.bincount(deceptive[np.unique(copies, return_index=True)[1]], minlength=2).min()
    if fewest < count:
        raise InputError(f"{count} folds need {count} different texts of each label, and one has {fewest}")
    splits = stratified_splits(copies, deceptive, count, seed)
    return [Fold(str(number), train, test) for number, (train, test) in enumerate(splits, 1)]


def group_folds(rows: Reviews, column: str, count: int, seed: int) -> list[Fold]:
    """Rows that share a value, such as a reviewer, stay together. A row with none is a group of its own."""
    numbers: dict[str | int, int] = {}
    values = enumerate(_column(rows, column))
    groups = np.array([numbers.setdefault(value or row, len(numbers)) for row, value in values])
    if len(numbers) < count:
        raise InputError(f"{count} folds need {count} values of {quoted(column)}, which has {len(numbers)}")
    copies = _copies(rows)
    splits = GroupKFold(count, shuffle=True, random_state=seed).split(groups, groups=groups)
    return [_sealed(str(number), train, test, copies) for number, (train, test) in enumerate(splits, 1)]


def column_folds(rows: Reviews, column: str) -> list[Fold]:
    """Test each value of a column, such as an official fold or a domain, after training on the others."""
    copies = _copies(rows)
    return [
        _sealed(name, np.flatnonzero(~held), np.flatnonzero(held), copies)
        for name, held in _parts(rows, column).items()
    ]


def domain_folds(rows: Reviews, column: str, train_on: Sequence[str] = ()) -> list[Fold]:
    """Train once on these domains, and test each of the others. With none named, as `column_folds`."""
    if not train_on:
        return column_folds(rows, column)
    parts = _parts(rows, column)
    if not set(train_on) < parts.keys():
        raise InputError(f"train on some of {', '.join(map(quoted, parts))}, and leave one to test")
    trained = np.any([parts[name] for name in train_on], axis=0)
    whole = _sealed("", np.flatnonzero(trained), np.flatnonzero(~trained), _copies(rows))
    return [
        Fold(name, whole.train, np.flatnonzero(held), whole.left_out)
        for name, held in parts.items()
        if name not in train_on
    ]


def time_folds(rows: Reviews, test_share: float) -> list[Fold]:
    """Test the newest rows, after training on those that were posted and labelled before them."""
    moments = [row.created_at for row in rows if row.created_at]
    if len(moments) < len(rows):
        raise InputError(
            f"a split by time needs created_at, which {len(rows) - len(moments):,} of {len(rows):,} rows lack"
        )
    cut = sorted(moments)[min(round(len(rows) * (1 - test_share)), len(rows) - 1)]
    newest = np.array([moment >= cut for moment in moments])
    known = ~newest & np.array([not row.labelled_at or row.labelled_at < cut for row in rows])
    if not known.any():
        raise InputError(f"no review was posted and labelled before {cut:%Y-%m-%d}, where the test starts")
    fold = _sealed(f"from {cut:%Y-%m-%d}", np.flatnonzero(known), np.flatnonzero(newest), _copies(rows))
    return [Fold(fold.name, fold.train, fold.test, int((~newest).sum()) - len(fold.train))]


def is_deceptive(rows: Reviews) -> NDArray[np.bool_]:
    return np.array([row.label == "deceptive" for row in rows], bool)


def _copies(rows: Reviews) -> Rows:
    return copy_groups(review_texts(rows))


def _sealed(name: str, train: Rows, test: Rows, copies: Rows) -> Fold:
    """Copies leave the training side, so that the tested rows stay the ones that were asked for."""
    kept = train[~np.isin(copies[train], copies[test])]
    return Fold(name, kept, test, len(train) - len(kept))


def _column(rows: Reviews, column: str) -> list[str | None]:
    # The reader takes a usual name in any letter case, so this does too.
    cells = (next((cell for name, cell in row if name.casefold() == column.casefold()), None) for row in rows)
    values = [None if cell is None or cell != cell else str(cell).strip() or None for cell in cells]
    if not any(values):
        names = dict.fromkeys(name for row in rows[:1000] for name, cell in row if not is_missing(cell))
        raise InputError(
            f"no row has a value for {quoted(column)}. Choose from {', '.join(map(quoted, names))} with --by"
        )
    return values


def _parts(rows: Reviews, column: str) -> dict[str, NDArray[np.bool_]]:
    values = _column(rows, column)
    if missing := values.count(None):
        raise InputError(f"{missing:,} of {len(rows):,} rows have no value for {quoted(column)}")
    names = sorted(set(filter(None, values)))
    if not 2 <= len(names) <= MAX_FOLDS:
        raise InputError(
            f"{quoted(column)} has {len(names):,} different values, and this split needs 2 to {MAX_FOLDS}. "
            "For more, use --split group"
        )
    return {name: np.array([value == name for value in values]) for name in names}
