"""A made-up history that runs every kernel, for warming up and for a bundle's probes."""

from datetime import UTC, datetime, timedelta

import numpy as np

from unshill.history.activity import USER
from unshill.history.features import Features
from unshill.history.settings import HistorySettings
from unshill.history.store import History
from unshill.history.tables import relink
from unshill.records import Review

_REVIEWS = 200
_START = datetime(2024, 1, 1, 9, 30, tzinfo=UTC)
_TEXT = "The same words are posted again and again, so that each review is a copy of those before it."


def rehearse(links: tuple[str, ...] = ()) -> Features:
    """The features of the made-up reviews, which are the same on every run."""
    reviews = [
        Review.model_validate(
            {
                "review_id": number,
                "text": _TEXT * (number % 3 == 0),
                "user_id": f"user-{number**2 % 157}",
                "product_id": f"product-{number % 7}",
                "rating": 1 + number**3 % 5,
                "created_at": _START + timedelta(hours=11 * number),
                **dict.fromkeys(links, number % 11),
            }
        )
        for number in range(_REVIEWS)
    ]
    history = History(HistorySettings(links=links))
    with history.preview(history.describe(reviews)) as observation:
        observation.copy_group(0)
        observation.burst_group(0, USER, "account")
    history.seed(reviews[:1])
    history.label(0, 0, 0)
    history.erase(history.hasher.key(reviews[0].user_id))
    relink(history.tables)
    return np.asarray(observation.features)
