"""What the last retraining came to. The job leaves it in the store, and the workers export it."""

from contextlib import suppress
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from unshill.store.files import Files

_FILE = "last-retrain.json"

type Outcome = Literal["promoted", "refused", "held", "nothing_to_do", "failed"]


class LabelCounts(BaseModel):
    """What became of the labels."""

    joined: int = Field(0, description="Labelled rows in the store.")
    new: int = Field(0, description="Those that no training has seen with their present label.")
    unmatched: int = Field(
        0, description="Labels whose review is not among the flags, audit rows or exports."
    )
    invalid: int = Field(0, description="Messages that this run could not read, on any of the three topics.")


class Figures(BaseModel):
    """One model on the held-out rows, weighted to stand for all reviews."""

    model: str
    auc: float
    recall: float
    false_flag_rate: float


class Report(BaseModel):
    """One run of `unshill retrain`."""

    outcome: Outcome
    why: str
    finished_at: AwareDatetime
    last_success_at: AwareDatetime | None = Field(description="The end of the last run that did not fail.")
    labels: LabelCounts
    held_out_rows: int = 0
    candidate: Figures | None = None
    in_use: Figures | None = None
    warnings: list[str] = Field([], description="From the training of the candidate.")


def read_report(files: Files) -> Report | None:
    with suppress(ValidationError):
        return Report.model_validate_json(files.read(_FILE) or b"")
    return None


def write_report(files: Files, report: Report) -> None:
    files.write(_FILE, report.model_dump_json(indent=1).encode())
