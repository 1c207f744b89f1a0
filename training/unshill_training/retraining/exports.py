"""Take labelled reviews from files."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from pydantic import ValidationError

from unshill.errors import InputError
from unshill.records import LabelledReview, Review, describe_invalid
from unshill.scorer import Scorer
from unshill.store.rows import JoinedCase


def exported_cases(
    rows: Sequence[LabelledReview], probability: float | None, others: Sequence[Review], in_use: Scorer,
    now: datetime,
) -> Iterator[JoinedCase]:  # fmt: skip
    """A row's own `sampling_probability` comes before `probability`.

    History is replayed only where it would be true: among the site's `others`, or if the rows are complete.
    """
    histories: dict[int, dict[str, float]] = {}
    if in_use.uses_history and (others or probability == 1):
        for places, assessment in in_use.assess_in_time(rows, in_use.replay(others, own_labels=True)):
            assert assessment.background
            for scored, place in enumerate(places):
                histories[place] = assessment.background.fields(scored)["history"]
    for place, row in enumerate(rows):
        own = (row.model_extra or {}).get("sampling_probability")
        try:
            yield JoinedCase(
                **vars(row) | {"labelled_at": min(row.labelled_at or now, now)},
                origin="export",
                seen_at=min(row.created_at or now, now),
                joined_at=now,
                sampling_probability=probability if own in (None, "") else own,
                history=histories.get(place),
            )
        except ValidationError as error:
            raise InputError(f"labelled review {place + 1:,}: {describe_invalid(error)}") from None
