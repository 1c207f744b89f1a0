"""JSON Lines, and JSON documents: an array of reviews, or an object that wraps one."""

import re
from collections.abc import Iterator

from pydantic_core import from_json

from unshill.errors import InputError
from unshill.files.columns import count_known
from unshill.files.lines import TOO_LONG, Lines, undecodable
from unshill.files.options import FileOptions
from unshill.files.rows import BadRow, Rows, as_json_types

_WRAPPERS = frozenset({"reviews", "data", "items", "results", "records", "rows"})
# An array of objects, unless it is a stray first line in a file of JSON Lines.
_ARRAY = re.compile(r"\[(?![^\n]*\]\s*\n\{)\s*(\{|\]\s*$)")
# An object whose first line opens a bracket or ends in a comma, and whose next line is indented.
_INDENTED_OBJECT = re.compile(r"\{[ \t\r]*\n(?!\{)|\{[^\n]*[\[{,]\s*\n[ \t]")
_LONG_WRAPPER = re.compile(rf'\{{[^\n]*"({"|".join(_WRAPPERS)})"\s*:\s*\[[^\n]*$')


def json_rows(lines: Lines, start: str, options: FileOptions) -> Rows:
    """`start` is the beginning of the text, which tells the layouts apart whatever the file is called."""
    if _ARRAY.match(start):
        values = _document_values(lines, "item")
    elif _INDENTED_OBJECT.match(start) or ("\n" not in start and _LONG_WRAPPER.match(start)):
        values = _document_values(lines, "")
    else:
        values = _line_values(lines)
    for place, value in values:
        if not isinstance(value, dict):
            yield value if isinstance(value, BadRow) else BadRow(place, "is not a JSON object")
        elif _WRAPPERS.isdisjoint(value) or (wrapped := _wrapped(value, options)) is None:
            yield place, value
        else:
            for number, item in enumerate(wrapped, 1):
                inner = f"{place}, review {number}"
                yield (inner, item) if isinstance(item, dict) else BadRow(inner, "is not a JSON object")


def _wrapped(value: dict[str, object], options: FileOptions) -> list[object] | None:
    lists = [inner for key in value if key in _WRAPPERS and isinstance(inner := value[key], list)]
    others = [key for key in value if key not in _WRAPPERS]
    if len(lists) != 1 or count_known(others, options.columns, fields=("text",)):
        return None
    return lists[0] if any(isinstance(item, dict) for item in lists[0]) else None


def _line_values(lines: Lines) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(lines, 1):
        place = f"line {number}"
        if line is None:
            yield place, BadRow(place, TOO_LONG)
        elif not line.isspace():
            try:
                yield place, from_json(line, cache_strings="keys")
            except (ValueError, TypeError) as error:
                detail = re.sub(r" at line \d+", " at", str(error))
                cause = lines.wrong_encoding if undecodable(line) else f"is not valid JSON ({detail})"
                yield place, BadRow(place, cause)


def _document_values(lines: Lines, prefix: str) -> Iterator[tuple[str, object]]:
    import ijson

    chunks = (chunk.encode() for chunk in iter(lambda: lines.text.read(1 << 16), ""))
    number = 0
    try:
        # Whatever follows an array must be an error, since the prefix would pass over it in silence.
        for value in ijson.items(ijson.from_iter(chunks), prefix, multiple_values=not prefix):
            number += 1
            yield f"item {number}", as_json_types(value)
    except UnicodeError:
        raise InputError(lines.wrong_encoding) from None
    except (ijson.JSONError, RecursionError) as error:
        # The rest of the parser's message quotes the file.
        detail = str(error).partition("\n")[0].partition("\\n")[0]
        raise InputError(f"is not valid JSON after item {number} ({detail})") from None
