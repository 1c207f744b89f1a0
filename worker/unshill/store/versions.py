"""Bundles in the store. A version's name is a hash of its content, so it can never come to mean another."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from unshill.bundle import MANIFEST_FILE, MODEL_CARD_FILE, read_manifest
from unshill.errors import BundleError
from unshill.scorer import Scorer
from unshill.store.files import Files
from unshill.store.pointer import VERSION_NAME

FOLDER = "versions"


def list_versions(files: Files) -> list[str]:
    return [name for name in files.names(FOLDER) if re.match(VERSION_NAME, name)]


def add_version(files: Files, bundle: Path) -> str:
    """Copy a bundle in, and return its name. Doing it again completes or repairs the copy."""
    manifest = read_manifest(bundle)
    card = [MODEL_CARD_FILE] if (bundle / MODEL_CARD_FILE).is_file() else []
    for name in (*manifest.checksums, *card, MANIFEST_FILE):
        files.write(f"{FOLDER}/{manifest.name}/{name}", (bundle / name).read_bytes())
    return manifest.name


@contextmanager
def fetched(files: Files, path: str) -> Iterator[Path]:
    """A folder of the store on this machine, until the block ends."""
    if files.folder:
        yield files.folder / path
        return
    with TemporaryDirectory(prefix="unshill-") as folder:
        for name in files.names(path):
            (Path(folder) / name).write_bytes(files.read(f"{path}/{name}".lstrip("/")) or b"")
        try:
            yield Path(folder)
        except BundleError as error:
            raise BundleError(str(error).replace(folder, f"{files.location}/{path}".rstrip("/"))) from None


@contextmanager
def fetched_version(files: Files, name: str) -> Iterator[Path]:
    """Raises BundleError unless the version is there and whole."""
    with fetched(files, f"{FOLDER}/{name}") as folder:
        if read_manifest(folder).name != name:
            raise BundleError(f"bundle {folder} is not the version that its folder is named for")
        yield folder


def load_version(files: Files, name: str) -> Scorer:
    with fetched_version(files, name) as folder:
        return Scorer.load(folder)
