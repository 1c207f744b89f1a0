"""From what the user gave as `--model` to a bundle on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from unshill.bundle import MANIFEST_FILE
from unshill.errors import BundleError
from unshill.store import pointer, versions
from unshill.store.files import Files
from unshill.store.pointer import Pointer, read_pointer

log = logging.getLogger(__name__)


def is_store(files: Files) -> bool:
    names = files.names("")
    return MANIFEST_FILE not in names and (pointer.FOLDER in names or versions.FOLDER in names)


def existing_pointer(files: Files) -> Pointer:
    seen = read_pointer(files)
    if not seen.number:
        raise BundleError(
            f"{files.location} is not a model store yet. `unshill promote BUNDLE` makes it one."
        )
    return seen


@contextmanager
def local_bundle(files: Files) -> Iterator[Path]:
    """The bundle at this location. For a store, the version in use, or the last before it that is whole."""
    if not is_store(files):
        if not files.folder and MANIFEST_FILE not in files.names(""):
            raise BundleError(f"no bundle or store at {files.location}. `unshill promote` starts a store.")
        with versions.fetched(files, "") as folder:
            yield folder
        return
    seen = existing_pointer(files)
    if seen.is_damaged:
        log.warning("the pointer of %s is damaged, so an earlier one is used", files.location)
    with ExitStack() as stack:
        for name in seen.lineage:
            try:
                folder = stack.enter_context(versions.fetched_version(files, name))
            except BundleError as error:
                log.warning("%s; trying the version before it", error)
            else:
                yield folder
                return
    raise nothing_loads(files)


def nothing_loads(files: Files) -> BundleError:
    return BundleError(f"no version that {files.location} points to can be loaded. `unshill promote` one.")
