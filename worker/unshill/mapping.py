"""Say where a review's fields are in a user's own rows and events: `text=payload.after.body`."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

ABSENT: Any = object()

type Named = Mapping[str, tuple[str, ...]]


def parse_mapping(pairs: Iterable[str], fields: Collection[str]) -> Named:
    """The names given for each field, which are none for `rating=`. Raises ValueError."""
    named: dict[str, tuple[str, ...]] = {}
    for pair in pairs:
        field, equals, name = (part.strip() for part in pair.partition("="))
        if not equals or field not in fields:
            raise ValueError(f"write FIELD=NAME, where FIELD is one of {', '.join(fields)}")
        if field in named and field != "text":
            raise ValueError(f"{field} is named twice, and only text can join several values")
        named[field] = named.get(field, ()) + ((name,) if name else ())
    return named


def lookup(record: Mapping[str, object], name: str) -> object:
    """A key, or else a dotted path through objects and, by index, arrays. ABSENT if there is neither."""
    if name in record:
        return record[name]
    value: object = record
    for key in name.split("."):
        if isinstance(value, dict):
            value = value.get(key, ABSENT)
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return ABSENT
    return value


def joined(values: list[object]) -> object:
    """One value as it is, or several as lines of one text."""
    if len(values) == 1:
        return values[0]
    found = [value for value in values if value is not ABSENT]
    return "\n".join(str(value) for value in found if value and value == value) if found else ABSENT
