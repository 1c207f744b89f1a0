"""What a step of the check reports."""

from collections.abc import Generator, Iterable
from typing import Literal, NamedTuple

from unshill.errors import UnshillError


class Finding(NamedTuple):
    """One line. A failure has the exit code that the worker would have stopped with."""

    level: Literal["ok", "warning", "failed"]
    subject: str
    message: str
    exit_code: int = 0


def attempt(subject: str, step: Iterable[Finding]) -> Generator[Finding, None, bool]:
    """A step's findings, with its error as the last. Returns whether it ran to its end."""
    try:
        yield from step
    except UnshillError as error:
        yield Finding("failed", subject, str(error), error.exit_code)
        return False
    return True
