"""Turn a missing optional package into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from unshill.errors import SettingError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of packages that only `unshill[extra]` brings."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SettingError(
            f"this needs the '{extra}' extra ({error.name} is not installed). "
            f"In a clone of Unshill, run: pip install '.[{extra}]'"
        ) from error
