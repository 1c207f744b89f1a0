"""Read a message of the labels topic."""

from datetime import UTC, datetime
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord
from pydantic import ValidationError

from unshill.records import Label, ModeratorLabel, Moment

_LAST_SECOND = 2**32 - 1


class Ruling(NamedTuple):
    """A moderator's label, with its id as text, so that 7 and "7" are one review."""

    review_id: str
    label: Label
    labelled_at: Moment


def read_ruling(record: ConsumerRecord) -> Ruling | None:
    """None if the record is no label. One dated after its own record could never be corrected, so none is."""
    try:
        message = ModeratorLabel.model_validate_json(record.value or b"")
    except ValidationError:
        return None
    sent_at = time_of(record)
    return Ruling(str(message.review_id), message.label, min(message.labelled_at or sent_at, sent_at))


def time_of(record: ConsumerRecord) -> datetime:
    seconds = record.timestamp / 1000
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < _LAST_SECOND else datetime.now(UTC)
