"""The few file operations that the store rests on, for a folder or any fsspec URL."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from unshill.errors import ServiceError, SettingError


class StoreError(ServiceError):
    """The store refused us or cannot be reached."""


class ConflictError(StoreError):
    """Another writer got there first."""


class Files:
    """A file appears whole or not at all. Paths are relative to the store, and failures raise StoreError."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        if not (location := os.fspath(location)):
            raise SettingError("the model store's location is empty")
        # A URL may hold a password or a signature.
        self.location = re.sub(r"(?<=://).*@|\?.*", "", location) if "://" in location else location
        try:
            self._fs, self._root = url_to_fs(location, use_listings_cache=False, skip_instance_cache=True)
        except ImportError as error:
            remedy = "Install Unshill's 'aws' extra" if location.startswith("s3") else error
            raise SettingError(f"cannot open {self.location}: {remedy}") from None
        except ValueError:
            raise SettingError(f"{self.location} is not a folder, nor a URL that fsspec knows") from None
        self.folder = Path(self._root) if isinstance(self._fs, LocalFileSystem) else None

    def names(self, folder: str) -> list[str]:
        """What a folder holds, sorted. Nothing, if there is no such folder."""
        with self._explained("read"), suppress(FileNotFoundError, NotADirectoryError):
            own = self._path(folder)
            paths = (path.rstrip("/") for path in self._fs.ls(own, detail=False))
            names = (path.rpartition("/")[2] for path in paths if path != own)
            return sorted(name for name in names if not name.startswith("."))
        return []

    def numbers(self, folder: str, suffix: str) -> list[int]:
        """The numbers of the files that `numbered` has named, highest first."""
        matches = (re.fullmatch(rf"([0-9]{{8}}){re.escape(suffix)}", name) for name in self.names(folder))
        return sorted((int(match[1]) for match in matches if match), reverse=True)

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""
        with self._explained("read"), suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(self._path(path)))
        return None

    def write(self, path: str, data: bytes) -> None:
        with self._explained("write"):
            if self.folder:
                with _draft(self.folder / path, data) as draft:
                    draft.replace(self.folder / path)
            else:
                self._fs.pipe_file(self._path(path), data)

    def create(self, path: str, data: bytes) -> None:
        """Write a new file. Of several who try the same path, all but one get ConflictError."""
        try:
            with self._explained("write"):
                if self.folder:
                    with _draft(self.folder / path, data) as draft:
                        (self.folder / path).hardlink_to(draft)
                else:
                    self._fs.pipe_file(self._path(path), data, mode="create")
        except StoreError:
            # Servers word the refusal differently, and a retried request is refused by its own success.
            if (found := self.read(path)) is None:
                raise
            if found != data:
                raise ConflictError(f"another command changed {self.location} meanwhile; try again") from None

    def delete(self, path: str) -> None:
        with self._explained("write"), suppress(FileNotFoundError):
            self._fs.rm_file(self._path(path))

    def delete_drafts(self, folder: str) -> None:
        """Those that killed commands have left. A write that is under way there fails."""
        if self.folder:
            with self._explained("write"):
                for draft in (self.folder / folder).glob("." + "[0-9a-f]" * 32):
                    draft.unlink(missing_ok=True)

    def _path(self, path: str) -> str:
        return f"{self._root}/{path}".rstrip("/")

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each driver has its own kinds.
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"cannot {action} the model store {self.location}: {cause}") from None


def numbered(folder: str, number: int, suffix: str) -> str:
    return f"{folder}/{number:08}{suffix}"


@contextmanager
def _draft(target: Path, data: bytes) -> Iterator[Path]:
    """A hidden file beside `target` that holds `data`, safely on disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
