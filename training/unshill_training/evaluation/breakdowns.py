"""Who bears the mistakes: false flags and abstentions by rating, length and language."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from unshill.thresholds import language_group
from unshill_training.evaluation.intervals import Figure, proportion
from unshill_training.evaluation.measures import Flags
from unshill_training.evaluation.outcomes import Outcomes

_MOST_VALUES = 20
_LENGTH_EDGES = (1, 10, 25, 50, 100, 200)
_LENGTHS = ("no words", "under 10 words", "10 to 24", "25 to 49", "50 to 99", "100 to 199", "200 or more")
_NONE, _OTHERS = "not given", "all others"


class Slice(BaseModel):
    """The reviews that share one rating, band of lengths or language, judged at the bundle's threshold."""

    name: str
    reviews: int
    truthful: int
    false_flags: int
    abstentions: int
    false_flag_rate: Figure | None
    abstention_rate: Figure | None
    recall: Figure | None


def breakdowns(outcomes: Outcomes) -> dict[str, list[Slice]]:
    ratings = [review.rating for review in outcomes.reviews]
    if len(set(ratings) - {None}) > _MOST_VALUES:
        ratings = [None if rating is None else float(np.floor(rating + 0.5)) for rating in ratings]
    languages = [language_group(review.language) or None for review in outcomes.reviews]
    bands = np.searchsorted(_LENGTH_EDGES, outcomes.words, "right")
    lengths = {name: bands == band for band, name in enumerate(_LENGTHS)}
    deceptive = outcomes.deceptive
    return {
        kind: [_slice(name, rows, deceptive, outcomes) for name, rows in members.items() if rows.any()]
        for kind, members in (
            ("rating", _members(ratings)),
            ("length", lengths),
            ("language", _members(languages)),
        )
    }


def _members[T: (float, str)](values: Sequence[T | None]) -> dict[str, Flags]:
    counts = Counter(value for value in values if value is not None)
    common: list[T] = sorted(value for value, _ in counts.most_common(_MOST_VALUES))
    numbers: dict[T | None, int] = {value: number for number, value in enumerate(common)}
    numbers[None] = len(common) + 1
    number_of = np.array([numbers.get(value, len(common)) for value in values])
    names = [*(f"{value:g}" if isinstance(value, float) else str(value) for value in common), _OTHERS, _NONE]
    return {name: rows for number, name in enumerate(names) if (rows := number_of == number).any()}


def _slice(name: str, rows: Flags, deceptive: Flags, outcomes: Outcomes) -> Slice:
    deceptive, flagged = deceptive[rows], outcomes.flagged[rows]
    reviews, truthful = len(deceptive), int((~deceptive).sum())
    false_flags, abstentions = int((flagged & ~deceptive).sum()), int(outcomes.abstained[rows].sum())
    return Slice(
        name=name,
        reviews=reviews,
        truthful=truthful,
        false_flags=false_flags,
        abstentions=abstentions,
        false_flag_rate=proportion(false_flags, truthful),
        abstention_rate=proportion(abstentions, reviews),
        recall=proportion(int((flagged & deceptive).sum()), reviews - truthful),
    )
