"""The options of every command that reads review files, and how those commands report on a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from unshill.errors import InputError
from unshill.mapping import Named, parse_mapping

if TYPE_CHECKING:
    from pathlib import Path

    from unshill.files import FileOptions
    from unshill.records import Review

type _Command = Callable[..., Any]

REVIEW_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def _parse_columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> Named:
    from unshill.files.columns import USUAL_NAMES

    try:
        return parse_mapping(pairs, USUAL_NAMES)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


_READING: list[Callable[[_Command], _Command]] = [
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="FIELD=NAME",
        callback=_parse_columns,
        envvar="UNSHILL_COLUMN",
        help="The column, or dotted JSON path, that holds a field, where its name is not a usual one. "
        "Several for text are joined. With no NAME, the field is left empty.",
    ),
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        envvar="UNSHILL_DATE_ORDER",
        help="How to read dates such as 01/02/2024, where the file does not show it.",
    ),
    click.option(
        "--encoding", default="utf-8", envvar="UNSHILL_ENCODING", help="The encoding of a text file."
    ),
    click.option("--sheet", envvar="UNSHILL_SHEET", help="The sheet to read, where several hold reviews."),
]
_LABELS: list[Callable[[_Command], _Command]] = [
    click.option(
        "--deceptive-label",
        "deceptive_labels",
        multiple=True,
        metavar="VALUE",
        envvar="UNSHILL_DECEPTIVE_LABEL",
        help="The label that marks a deceptive review, such as 1 or Y. Can be repeated.",
    ),
    click.option(
        "--truthful-label",
        "truthful_labels",
        multiple=True,
        metavar="VALUE",
        envvar="UNSHILL_TRUTHFUL_LABEL",
        help="The labels that mark a truthful review, where there are several. Can be repeated.",
    ),
    click.option(
        "--skip-bad-rows",
        is_flag=True,
        envvar="UNSHILL_SKIP_BAD_ROWS",
        help="List the rows that cannot be used and go on, instead of stopping.",
    ),
]


def file_options(command: _Command) -> _Command:
    """Add the reading options. The command gets them as one argument, `reading: FileOptions`."""
    return _gathered(command, _READING)


def labelled_file_options(command: _Command) -> _Command:
    """As `file_options`, with the options for labels."""
    return _gathered(command, _READING + _LABELS)


def _gathered(command: _Command, options: list[Callable[[_Command], _Command]]) -> _Command:
    @wraps(command)
    def gather(*arguments: object, **values: Any) -> object:  # noqa: ANN401
        from unshill.files import FileOptions

        ours = {field.name: values.pop(field.name) for field in fields(FileOptions) if field.name in values}
        return command(*arguments, reading=FileOptions(**ours), **values)

    gathering: _Command = gather
    for option in reversed(options):
        gathering = option(gathering)
    return gathering


def say(note: str) -> None:
    """Notes go to stderr, so that stdout holds only results."""
    click.echo(note, err=True)


@contextmanager
def streamed_reviews(path: str | Path, reading: FileOptions) -> Iterator[Iterator[Review]]:
    """Give the good rows, and report each bad one as it comes.

    Any failure is raised on leaving the block, when the good rows before it have been dealt with.
    """
    from unshill.files import BadRow, read_reviews

    failure: InputError | None = None

    def good_rows() -> Iterator[Review]:
        nonlocal failure
        bad = rows = 0
        try:
            for row in read_reviews(path, reading, say):
                rows += 1
                if isinstance(row, BadRow):
                    bad += 1
                    say(str(row))
                else:
                    yield row
        except InputError as error:
            failure = error
            return
        if bad:
            failure = InputError(f"{bad:,} of {rows:,} rows could not be used. Each is listed above.")
        elif not rows:
            say(f"{path}: has no reviews")

    yield good_rows()
    if failure:
        raise failure
