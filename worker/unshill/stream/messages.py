"""What the worker publishes, for its readers and `docs/schemas`. For speed, `flags` writes the bytes."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from unshill.records import Review, Verdict
from unshill.stream.metrics import DEAD_LETTER_CAUSES


class Position(BaseModel):
    """Where the review's record is."""

    topic: str
    partition: int
    offset: int


class VerdictMessage(Verdict):
    """A message on the verdicts topic, keyed by `review_id`."""

    source: Position
    cut_down: bool = Field(False, description="Whether the review, or some reasons, were left out to fit.")


class FlagMessage(VerdictMessage):
    """A message on the flagged topic, keyed by `review_id`."""

    review: dict[str, JsonValue] | None = Field(description="The event as it came. Null if it was cut down.")
    mapped: Review | None = Field(
        None, description="The review in Unshill's field names, where the event has others or an envelope."
    )


class AuditMessage(FlagMessage):
    """A message on the audit topic: a review that was not flagged, drawn at random for a moderator."""

    sampling_probability: float = Field(gt=0, le=1)


class DeadLetterHeaders(BaseModel):
    """A dead letter's last six headers, as UTF-8. All the rest of it is the original record."""

    cause: str = Field(alias="unshill.cause", json_schema_extra={"enum": [*DEAD_LETTER_CAUSES]})
    error: str = Field(alias="unshill.error", description="What is wrong. It quotes nothing from the record.")
    topic: str = Field(alias="unshill.topic")
    partition: str = Field(alias="unshill.partition", pattern="^[0-9]+$")
    offset: str = Field(alias="unshill.offset", pattern="^[0-9]+$")
    cut_down: Literal["true", "false"] = Field(
        alias="unshill.cut-down", description="Whether only the start of the key and value was kept."
    )
