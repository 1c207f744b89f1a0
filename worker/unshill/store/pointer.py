"""The pointer to the version in use.

Each move is a new numbered file, and the highest counts. Only one writer can create a number, so a move
that rests on an old reading fails, and a long retraining cannot undo a rollback that was made meanwhile.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from unshill.store.files import Files, numbered

FOLDER = "pointer"
VERSION_NAME = r"^[0-9a-f]{12}$"
_LONGEST_LINEAGE = 100

type Action = Literal["promote", "retrain", "rollback"]


class Move(BaseModel):
    """One file of the pointer."""

    action: Action
    at: AwareDatetime
    lineage: list[Annotated[str, Field(pattern=VERSION_NAME)]] = Field(
        min_length=1, description="The version in use, then those that rollbacks would return to."
    )


@dataclass(frozen=True)
class Pointer:
    """A reading. If the newest move `is_damaged`, `move` is the last that can be read."""

    number: int = 0
    move: Move | None = None
    is_damaged: bool = False

    @property
    def lineage(self) -> list[str]:
        return self.move.lineage if self.move else []

    @property
    def is_held(self) -> bool:
        """After a rollback, only a person moves the pointer."""
        return self.move is not None and self.move.action == "rollback"


def read_pointer(files: Files) -> Pointer:
    numbers = files.numbers(FOLDER, ".json")
    for number in numbers:
        with suppress(ValidationError):
            move = Move.model_validate_json(files.read(numbered(FOLDER, number, ".json")) or b"")
            return Pointer(numbers[0], move, is_damaged=number != numbers[0])
    return Pointer(numbers[0], is_damaged=True) if numbers else Pointer()


def move_pointer(files: Files, seen: Pointer, action: Action, lineage: list[str]) -> None:
    """Raises ConflictError if the pointer has moved since it was `seen`."""
    lineage = list(dict.fromkeys(lineage))[:_LONGEST_LINEAGE]
    move = Move(action=action, at=datetime.now(UTC), lineage=lineage)
    files.create(numbered(FOLDER, seen.number + 1, ".json"), move.model_dump_json(indent=1).encode())
