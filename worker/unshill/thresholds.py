"""The score above which a review is flagged."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from unshill.records import Review

NOT_GIVEN = ""


@lru_cache(maxsize=256)
def rating_group(rating: float | None) -> str:
    return NOT_GIVEN if rating is None else str(math.floor(rating + 0.5))


@lru_cache(maxsize=256)
def language_group(language: str | None) -> str:
    """`en`, `EN` and `en-GB` are one language."""
    return re.split(r"[-_]", (language or NOT_GIVEN).strip().lower())[0]


class Thresholds(BaseModel):
    """A review must pass the overall threshold, its rating's and its language's.

    A rating or language that has none of its own gets the strictest of the others.
    """

    overall: float
    by_rating: dict[str, float] = {}
    by_language: dict[str, float] = {}

    def of(self, reviews: Sequence[Review]) -> NDArray[np.float64]:
        thresholds = np.full(len(reviews), self.overall)
        if self.by_rating:
            _raise(thresholds, self.by_rating, [rating_group(review.rating) for review in reviews])
        if self.by_language:
            _raise(thresholds, self.by_language, [language_group(review.language) for review in reviews])
        return thresholds


def _raise(thresholds: NDArray[np.float64], by_group: dict[str, float], groups: list[str]) -> None:
    strictest = max(by_group.values())
    np.maximum(thresholds, [by_group.get(group, strictest) for group in groups], out=thresholds)
