"""CSV and its kin, separated by commas, semicolons, tabs or bars."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from unshill.files.lines import MAX_ROW_CHARACTERS, TOO_LONG, Lines, undecodable
from unshill.files.options import FileOptions
from unshill.files.rows import BadRow, Rows, Say
from unshill.files.table import HEADER_WITHIN_ROWS, Cells, find_header, named_rows

# A tie means one column, and then the tab leaves its commas alone.
_SEPARATORS = "\t,;|"


def delimited_rows(lines: Lines, options: FileOptions, say: Say) -> Rows:
    """The separator is the one under which the header reads best."""
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    rest = iter(lines)
    start = list(islice(rest, HEADER_WITHIN_ROWS))

    def merit(separator: str) -> tuple[int, int]:
        rows = _cells(start, separator, lines.wrong_encoding)
        return find_header([row[1] for row in rows if not isinstance(row, BadRow)], options)[0]

    rows = _cells(chain(start, rest), max(_SEPARATORS, key=merit), lines.wrong_encoding)
    return named_rows(list(islice(rows, HEADER_WITHIN_ROWS)), rows, options, say)


def _cells(lines: Iterable[str | None], separator: str, wrong_encoding: str) -> Iterator[Cells | BadRow]:
    feed = _Feed(lines)
    reader = csv.reader(feed, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        place = f"line {feed.start_row()}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except _TooLongError:
            yield BadRow(feed.span(), TOO_LONG)
            continue
        except csv.Error:
            line = feed.keep_first_line()
            if line is None or separator != "\t":
                yield BadRow(feed.span(), 'has a quote that is not closed, or not doubled ("") inside quotes')
                continue
            # Many programs write TSV with no quoting at all, and a review may well start with a quote.
            cells = line.removesuffix("\n").split("\t")
        yield BadRow(place, wrong_encoding) if undecodable("".join(cells)) else (place, cells)


class _TooLongError(Exception):
    pass


class _Feed:
    """Lines for the csv module. Those that an unclosed quote swallowed can be fed again, as rows."""

    def __init__(self, lines: Iterable[str | None]) -> None:
        self._lines = iter(lines)
        self._again: deque[str | None] = deque()
        self._row: list[str | None] = []
        self._first = 1
        self._fed_twice_up_to = 0

    def __iter__(self) -> _Feed:
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._lines)
        self._row.append(line)
        if line is None:
            raise _TooLongError
        return line

    def start_row(self) -> int:
        """Returns the number of its first line."""
        self._first += len(self._row)
        self._row.clear()
        return self._first

    def span(self) -> str:
        last = self._first + len(self._row) - 1
        return f"line {last}" if last == self._first else f"lines {self._first} to {last}"

    def keep_first_line(self) -> str | None:
        """Cut the row back to its first line, unless that would feed a line for the third time."""
        last = self._first + len(self._row) - 1
        if len(self._row) > 1:
            if self._first < self._fed_twice_up_to:
                return None
            self._fed_twice_up_to = last
            self._again.extendleft(reversed(self._row[1:]))
            del self._row[1:]
        return self._row[0]
