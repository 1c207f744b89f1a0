"""What becomes of a record that is not a review."""

from enum import StrEnum


class Skip(StrEnum):
    """A sound record that holds nothing to judge."""

    TOMBSTONE = "tombstone"
    DELETE = "delete"
    UNCHANGED = "unchanged"


class UnreadableError(Exception):
    """A record to dead-letter. The message quotes nothing from it."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause
