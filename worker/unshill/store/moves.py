"""Promote and roll back. The pointer is only ever moved to a version that has just been seen to load."""

from pathlib import Path

from unshill.bundle import MANIFEST_FILE
from unshill.errors import BundleError, SettingError
from unshill.scorer import Scorer
from unshill.store.files import Files
from unshill.store.opening import existing_pointer
from unshill.store.pointer import Action, Pointer, move_pointer, read_pointer
from unshill.store.versions import add_version, list_versions, load_version


def promote(files: Files, source: str) -> tuple[str, str | None]:
    """Put a bundle's folder, or a version of the store, in use. Return its name and the one before."""
    if MANIFEST_FILE in files.names(""):
        raise SettingError(f"{files.location} is a bundle. Give the store a folder of its own.")
    seen = read_pointer(files)
    if Path(source).is_dir():
        Scorer.load(source)
        name = add_version(files, Path(source))
    elif source in list_versions(files):
        name = source
    else:
        raise BundleError(
            f"{source} is no folder, nor a version in {files.location}. `unshill versions` lists those."
        )
    put_in_use(files, seen, "promote", [name, *seen.lineage])
    return name, next(iter(seen.lineage), None)


def roll_back(files: Files) -> str:
    """Return to the version before, and give its name. If the pointer is damaged, undo only that."""
    seen = existing_pointer(files)
    lineage = seen.lineage if seen.is_damaged else seen.lineage[1:]
    if not lineage:
        raise SettingError(
            f"{files.location} has no earlier version to return to. `unshill promote` takes any other."
        )
    put_in_use(files, seen, "rollback", lineage)
    return lineage[0]


def put_in_use(files: Files, seen: Pointer, action: Action, lineage: list[str]) -> None:
    load_version(files, lineage[0])
    move_pointer(files, seen, action, lineage)
