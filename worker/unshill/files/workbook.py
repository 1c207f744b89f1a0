"""A sheet of an xlsx workbook, as the text that its cells would have in a CSV file."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, TYPE_CHECKING

from unshill.errors import InputError
from unshill.files.options import FileOptions
from unshill.files.rows import Rows, Say, quoted
from unshill.files.table import HEADER_WITHIN_ROWS, Cells, find_header, named_rows

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def workbook_rows(stream: IO[bytes], options: FileOptions, say: Say) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(stream) as workbook:
            sheet = _choose_sheet(workbook, options)
            if len(workbook.sheet_names) > 1:
                say(f"reading the sheet {quoted(sheet)}")
            rows = _cells(workbook, sheet)
            yield from named_rows(list(islice(rows, HEADER_WITHIN_ROWS)), rows, options, say)
    except CalamineError as error:
        raise InputError(f"is not a workbook that can be read ({error})") from None


def _choose_sheet(workbook: CalamineWorkbook, options: FileOptions) -> str:
    names = workbook.sheet_names
    if options.sheet is not None and options.sheet not in names:
        raise InputError(f"has no sheet {quoted(options.sheet)}, only {', '.join(map(quoted, names))}")
    if options.sheet is not None or len(names) == 1:
        return options.sheet or names[0]
    known = {}
    for name in names:
        top = [cells for _, cells in islice(_cells(workbook, name), HEADER_WITHIN_ROWS)]
        (known[name], _), _ = find_header(top, options)
    # One known word, such as "Date" on a cover sheet, does not make a rival to a whole header.
    enough = min(max(known.values(), default=0), 2)
    candidates = [name for name in names if known[name] >= enough]
    if len(candidates) != 1:
        raise InputError(f"may have reviews on {', '.join(map(quoted, candidates))}. Choose one with --sheet")
    return candidates[0]


def _cells(workbook: CalamineWorkbook, name: str) -> Iterator[Cells]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is not None:
        for number, cells in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
            yield f"row {number}", [_as_text(cell) for cell in cells]


def _as_text(cell: object) -> str:
    if cell is None:
        return ""
    # A spreadsheet keeps every number as a float, so the id 7 arrives as 7.0.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(getattr(cell, "value", cell))  # An error such as #DIV/0! is spelt by its value.
