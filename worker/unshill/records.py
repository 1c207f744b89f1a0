"""What goes into the scorer and what comes out of it."""

from datetime import UTC, datetime
from operator import not_
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

MAX_TEXT_CHARACTERS = 200_000
MAX_ID_CHARACTERS = 1_000

type Decision = Literal["flag", "pass", "abstain"]
type Label = Literal["deceptive", "truthful"]


def _assume_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Id = Annotated[StrictStr, Field(max_length=MAX_ID_CHARACTERS)] | StrictInt
Text = Annotated[StrictStr, Field(max_length=MAX_TEXT_CHARACTERS)]
Moment = Annotated[datetime, AfterValidator(_assume_utc)]


class Review(BaseModel):
    """A review as the site posts it. Fields that are not listed here pass through untouched."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)

    review_id: Id
    text: Text | None = None
    title: Text | None = None
    user_id: Id | None = None
    product_id: Id | None = None
    rating: FiniteFloat | None = None
    created_at: Moment | None = None
    verified_purchase: bool | None = None
    language: Annotated[StrictStr, Field(max_length=MAX_ID_CHARACTERS)] | None = None

    @model_validator(mode="after")
    def _has_something_to_judge(self) -> Self:
        no_ids = self.user_id is None and self.product_id is None
        if self.text is None and no_ids and "text" not in self.model_fields_set:
            raise PydanticCustomError(
                "missing", "text: Field required, unless there is a user_id or product_id"
            )
        return self


class LabelledReview(Review):
    """A training row."""

    label: Label
    labelled_at: Moment | None = None


class ModeratorLabel(BaseModel):
    """A message on the labels topic. The latest label of a review wins."""

    model_config = ConfigDict(hide_input_in_errors=True)

    review_id: Id
    label: Label
    labelled_at: Moment | None = Field(None, description="By default, the Kafka record's timestamp.")


class Reason(BaseModel):
    """Why a review was flagged, or why the model abstained."""

    code: str = Field(description="Stable name to route or translate by.")
    message: str = Field(description="One sentence for a moderator.")
    evidence: list[str] = Field(description="Passages quoted from the review, or the ids of related reviews.")


class Verdict(BaseModel):
    """The model's judgement of one review."""

    review_id: str | int
    decision: Decision
    score: float | None = Field(description="From 0 to 1, higher is more deceptive. Null on abstain.")
    threshold: float = Field(description="A score above this is flagged.")
    signals: dict[str, float] = Field(description="Each signal's own score from 0 to 1, where it has one.")
    reasons: list[Reason]
    model: str = Field(description="The name of the bundle that judged.")
    group_id: str | None = Field(
        None, exclude_if=not_, description="On a flag: the group of copies, or the burst, that it belongs to."
    )
    related: list[str | int] | None = Field(
        None, exclude_if=not_, description="The ids of that group's latest earlier reviews, flagged or not."
    )
    history: dict[str, float] | None = Field(
        None, exclude_if=not_, description="The history features that it was scored on, where they are known."
    )


def describe_invalid(error: ValidationError) -> str:
    """Name each field that failed and why, without quoting its value."""
    problems: dict[str, str] = {}
    for problem in error.errors(include_input=False, include_url=False, include_context=False):
        field = f"{problem['loc'][0]}: " if problem["loc"] else ""
        problems.setdefault(field, problem["msg"])
    return "; ".join(field + message for field, message in problems.items())
