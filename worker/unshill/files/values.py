"""Ids, ratings and yes-or-no values, as people and spreadsheets write them.

Each function returns what the `Review` model takes, and leaves a value that it cannot read for the model
to refuse.
"""

import re
import unicodedata
from functools import lru_cache

_MISSING = frozenset({"", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "\\n"})
_MAX_RATING_CHARACTERS = 100
_RATING = re.compile(r"(\d+(?:\.\d+|,\d\d?)?) ?(?:(?:/|out of|of) ?\d+)? ?(?:stars?)?")


def plain(text: str) -> str:
    """Without case, outer spaces or full-width forms."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def is_missing(value: object) -> bool:
    """An empty cell, NaN, or a word that exports write for one."""
    return plain(value) in _MISSING if isinstance(value, str) else value is None or value != value


def read_id(value: object) -> object:
    """An id stays as typed: `007` keeps its zeros, and `NA` may be someone's name."""
    if isinstance(value, str):
        typed = value.strip()
        return None if typed in {"", "NULL", "\\N"} else typed
    if isinstance(value, float):
        # pandas turns a column of integers into floats as soon as one is missing.
        return None if value != value else int(value) if value.is_integer() and abs(value) < 2**53 else value
    return value


def read_text(value: object) -> object:
    return None if value != value else value


def read_rating(value: object) -> object:
    """Takes `4,5`, `4/5` and `4.0 out of 5 stars`."""
    if isinstance(value, str):
        return _typed_rating(value) if len(value) <= _MAX_RATING_CHARACTERS else read_word(value)
    return None if value != value else value


@lru_cache(256)  # A file has few different ratings.
def _typed_rating(text: str) -> object:
    match = _RATING.fullmatch(plain(text))
    return float(match[1].replace(",", ".")) if match else read_word(text)


def read_word(value: object) -> object:
    if is_missing(value):
        return None
    return value.strip() if isinstance(value, str) else value
