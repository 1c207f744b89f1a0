"""The usual spellings of a date. Whether 01/02/2024 is in January is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

from unshill.errors import InputError
from unshill.files.values import is_missing

_ORDERS = ("dmy", "mdy", "ymd")
_NUMBERS = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_MAX_CHARACTERS = 100


class UnreadableDateError(ValueError):
    """Costs one row, where an ambiguous date stops the file."""


class Dates:
    """Reads one column. A date such as 31/01/2024 settles the order for all of them."""

    def __init__(self, first: Iterable[object], order: str | None) -> None:
        self._orders = {order} if order else set(_ORDERS)
        matches = (_NUMBERS.fullmatch(value.strip()) for value in first if isinstance(value, str))
        for readings in filter(None, (_readings(match) for match in matches if match and not order)):
            self._orders &= readings.keys()
        if not self._orders:
            raise InputError(
                "has dates with the day first and dates with the month first. Choose with --date-order"
            )

    def __call__(self, value: object) -> object:
        if not isinstance(value, str):
            return None if value != value else value
        text = value.strip()
        try:
            if len(text) > _MAX_CHARACTERS:
                raise ValueError
            if _NUMBER.fullmatch(text):
                return _from_number(text)
            if match := _NUMBERS.fullmatch(text):
                text = f"{self._day(match)}{match[5]}"
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                return None if is_missing(text) else _from_words(text)
        except InputError:
            raise
        except ValueError, OverflowError:
            raise UnreadableDateError from None

    def _day(self, match: re.Match[str]) -> date:
        readings = {order: day for order, day in _readings(match).items() if order in self._orders}
        # Where dates are written with dots, the day comes first.
        days = {readings["dmy"]} if match[2] == "." and "dmy" in readings else set(readings.values())
        if len(days) > 1:
            raise InputError(
                f"the date {match[0].removesuffix(match[5])} could be {' or '.join(map(str, sorted(days)))}. "
                "Say which with --date-order dmy, mdy or ymd"
            )
        if not days:
            raise ValueError
        return days.pop()


def _readings(match: re.Match[str]) -> dict[str, date]:
    """The day that these numbers mean in each order that makes sense of them."""
    readings = {}
    for order in _ORDERS:
        parts = dict(zip(order, match.group(1, 3, 4), strict=True))
        if len(parts["y"]) > 1:
            year = int(parts["y"])
            year += 0 if len(parts["y"]) == 4 else 2000 if year < 69 else 1900
            with suppress(ValueError):
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    return readings


def _from_number(text: str) -> datetime:
    if len(text) in (8, 14) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    number = float(text.replace(",", "."))
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for units_a_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / units_a_second < 1e10:
            return datetime.fromtimestamp(number / units_a_second, UTC)
    raise ValueError


def _from_words(text: str) -> datetime:
    from dateutil.parser import parse

    # dateutil reads GMT+2 the POSIX way, as two hours behind, and would guess the order of bare numbers.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)| \(.*\)$", "", text)
    if not re.search(r"^\d{4}\D|[A-Za-z]{3}", text) or re.search(r"\b\d\d?[/.-]\d\d?[/.-]\d", text):
        raise ValueError
    # It also fills in what is missing from a default, which two different defaults reveal.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    first, second = (parse(text, default=default, tzinfos=_zone) for default in defaults)
    if first != second:
        raise ValueError
    return first


def _zone(name: str | None, offset: int | None) -> timezone:
    """An abbreviation alone is refused: CST and IST each name several zones."""
    if name and offset is None:
        raise ValueError
    return timezone(timedelta(seconds=offset or 0))
