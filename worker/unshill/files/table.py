"""Rows of cells, from a delimited file or a sheet: find the header, and name the cells under it."""

from collections.abc import Iterable, Sequence

from unshill.errors import InputError
from unshill.files.columns import count_known
from unshill.files.options import FileOptions
from unshill.files.rows import BadRow, Rows, Say, quoted

HEADER_WITHIN_ROWS = 50

type Cells = tuple[str, list[str]]


def find_header(rows: Sequence[Sequence[str]], options: FileOptions) -> tuple[tuple[int, int], int]:
    """The best header among a table's first rows: how good it is, and its index.

    That is the row with the most names that we know, so a title such as "Comments" loses to the real one.
    But below a row that names the text and spans the table, only one of nothing but names can win: a review's
    own cells may be "comment" and "spam".
    """
    merits, is_below_header = [], False
    widest = max((_width(cells) for cells in rows), default=0)
    for cells in rows:
        known = count_known(cells, options.columns)
        filled = sum(1 for cell in cells if cell.strip())
        if is_below_header and known < filled:
            known = 0
        merits.append((known, filled if known else min(filled, 2)))
        is_below_header |= _width(cells) == widest and bool(count_known(cells, options.columns, ["text"]))
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def named_rows(
    top: Sequence[Cells | BadRow], rest: Iterable[Cells | BadRow], options: FileOptions, say: Say
) -> Rows:
    """`top` is the table's first rows, among which is the header."""
    merit, index = find_header([[] if isinstance(row, BadRow) else row[1] for row in top], options)
    found = top[index] if merit[1] else None
    if found is None or isinstance(found, BadRow):
        raise InputError(next((str(row) for row in top if isinstance(row, BadRow)), "is empty"))
    place, header = found
    if any(isinstance(row, BadRow) or _is_filled(row[1]) for row in top[:index]):
        say(f"the header is on {place}, and what is above it is left out")
    below = top[index + 1 :]
    # Some programs end each row with a separator, but not the header.
    widths = [len(row[1]) for row in below if not isinstance(row, BadRow) and _is_filled(row[1])]
    widest = max(len(header), min(widths, default=0))
    names = _names(header, options)
    yield from _records(below, header, names, widest, say)
    yield from _records(rest, header, names, widest, say)


def _names(header: list[str], options: FileOptions) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        if name in names and count_known([name], options.columns):
            raise InputError(f"has two columns called {quoted(name)}. Rename one")
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _records(
    rows: Iterable[Cells | BadRow], header: list[str], names: list[str], widest: int, say: Say
) -> Rows:
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    narrowest = _width(header)
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        place, cells = row
        if not _is_filled(cells):
            continue
        if cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]:
            say(f"{place} repeats the header, and is left out")
        elif not narrowest <= len(cells) <= widest or _is_filled(cells[len(names) :]):
            yield BadRow(
                place,
                f"has {len(cells)} cells where the header has {narrowest}. "
                "Text that holds a separator or a line break must be in quotes",
            )
        else:
            record = dict(zip(names, cells, strict=False))
            for name in unnamed:
                if not record.get(name):
                    record.pop(name, None)
            yield place, record


def _width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
