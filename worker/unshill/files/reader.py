"""From a file's records to reviews."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Literal, cast

from pydantic import ValidationError

from unshill.errors import InputError
from unshill.files import values
from unshill.files.columns import LABEL_FIELDS, USUAL_NAMES, Columns
from unshill.files.dates import Dates, UnreadableDateError
from unshill.files.formats import STDIN, file_rows
from unshill.files.labels import Labels
from unshill.files.options import FileOptions
from unshill.files.rows import BadRow, Record, Rows, Say
from unshill.records import LabelledReview, Review, describe_invalid

_LOOK_AHEAD_ROWS = 1000
_BAD_ROWS_SHOWN = 10
_DEFAULTS = FileOptions()

type _LabelUse = Literal["ignored", "optional", "required"]


def _quiet(_: str) -> None:
    pass


def read_reviews(
    path: str | Path, options: FileOptions = _DEFAULTS, say: Say = _quiet
) -> Iterator[Review | BadRow]:
    """Stream one item for each row of the file, or of stdin for `-`. Labels are not looked at.

    `say` is told which columns were picked. Raises InputError where the rest of the file cannot be read.
    """
    return _read(path, options, say, "ignored", Labels(options), numbered_by_file=False)


def read_labelled(
    paths: Sequence[str | Path],
    options: FileOptions = _DEFAULTS,
    say: Say = _quiet,
    numbered_by_file: bool = False,
) -> list[LabelledReview]:
    """Every row of the files. Raises InputError on an unknown label, or on bad rows that are not skipped.

    With `numbered_by_file`, or several files, a row without an id is `FILE:ROW`, so that it has no twin.
    """
    return cast("list[LabelledReview]", _read_all(paths, options, say, "required", numbered_by_file))


def read_partly_labelled(
    paths: Sequence[str | Path], options: FileOptions = _DEFAULTS, say: Say = _quiet
) -> list[Review]:
    """As `read_labelled`, but a row with no label is a plain `Review`."""
    return _read_all(paths, options, say, "optional")


def _read_all(
    paths: Sequence[str | Path],
    options: FileOptions,
    say: Say,
    use: _LabelUse,
    numbered_by_file: bool = False,
) -> list[Review]:
    labels = Labels(options)
    reviews: list[Review] = []
    bad: list[BadRow] = []
    for path in paths:
        for row in _read(
            path, options, say, use, labels, numbered_by_file=numbered_by_file or len(paths) > 1
        ):
            if isinstance(row, BadRow):
                bad.append(row)
            else:
                reviews.append(row)
    if bad and not (options.skip_bad_rows and reviews):
        raise InputError(
            f"{len(bad):,} of {len(bad) + len(reviews):,} rows cannot be used. "
            "Correct them, or leave them out with --skip-bad-rows:\n  "
            + "\n  ".join(map(str, bad[:_BAD_ROWS_SHOWN]))
        )
    for row in bad:
        say(f"skipped {row}")
    if not reviews:
        raise InputError(f"{', '.join(map(str, paths))}: has no reviews")
    if meanings := labels.describe():
        say(f"labels: {meanings}")
    return reviews


def _read(
    path: str | Path,
    options: FileOptions,
    say: Say,
    use: _LabelUse,
    labels: Labels,
    *,
    numbered_by_file: bool,
) -> Iterator[Review | BadRow]:
    name = "stdin" if str(path) == STDIN else str(path)
    place = name

    def say_of_file(note: str) -> None:
        say(f"{name}: {note}")

    try:
        first, rest = _look_ahead(file_rows(path, options, say_of_file))
        records = [row[1] for row in first if not isinstance(row, BadRow)]
        maker = _ReviewMaker(records, options, use, labels, say_of_file) if records else None
        for number, row in enumerate(chain(first, rest), 1):
            if isinstance(row, BadRow):
                yield BadRow(f"{name}, {row.place}", row.cause)
                continue
            place = f"{name}, {row[0]}"
            maker = maker or _ReviewMaker([row[1]], options, use, labels, say_of_file)
            made = maker.make(row[1], f"{name}:{number}" if numbered_by_file else number)
            yield BadRow(place, made) if isinstance(made, str) else made
            place = name
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _look_ahead(rows: Rows) -> tuple[list[tuple[str, Record] | BadRow], Rows]:
    """The first rows and the rest. If the file breaks off among the first, those before still count."""
    first: list[tuple[str, Record] | BadRow] = []
    try:
        for row in islice(rows, _LOOK_AHEAD_ROWS):
            first.append(row)
    except InputError as error:
        return first, _failing(error)
    return first, rows


def _failing(error: InputError) -> Rows:
    yield from ()
    raise error


class _ReviewMaker:
    def __init__(
        self, first: list[Record], options: FileOptions, use: _LabelUse, labels: Labels, say: Say
    ) -> None:
        self._use, self._labels = use, labels
        fields = [field for field in USUAL_NAMES if use != "ignored" or field not in LABEL_FIELDS]
        self._columns = Columns(first, options.columns, fields, say)
        if use == "required" and "label" not in self._columns.picked:
            raise InputError(
                f"has no label column. {self._columns.listing()}. Name it with --column label=NAME"
            )
        renamed = [self._columns.rename(dict(record)) for record in first]
        self._readers: dict[str, Callable[[object], object]] = {
            **dict.fromkeys(("review_id", "user_id", "product_id"), values.read_id),
            **dict.fromkeys(("text", "title"), values.read_text),
            **dict.fromkeys(("verified_purchase", "language"), values.read_word),
            "rating": values.read_rating,
        }
        for field in {"created_at", "labelled_at"}.intersection(fields):
            self._readers[field] = Dates((record.get(field) for record in renamed), options.date_order)

    def make(self, record: Record, row_number: int | str) -> Review | str:
        """The review, or why there is none."""
        record = self._columns.rename(record)
        if "review_id" not in self._columns.picked:
            record["review_id"] = row_number
        for field, read in self._readers.items():
            if field in record:
                try:
                    record[field] = read(record[field])
                except UnreadableDateError:
                    return f"{field}: cannot be read as a full date (--column {field}= leaves the field out)"
        model: type[Review] = Review
        if self._use != "ignored":
            if not values.is_missing(label := record.pop("label", None)):
                model, record["label"] = LabelledReview, self._labels(label)
            elif self._use == "required":
                return "has no label"
        try:
            return model.model_validate(record)
        except ValidationError as error:
            return describe_invalid(error)
