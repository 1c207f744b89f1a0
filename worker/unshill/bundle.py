"""A bundle's folder: write its manifest, and read it back only if every byte is as it was written."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from unshill.errors import BundleError
from unshill.manifest import FORMAT_VERSION, Manifest
from unshill.records import describe_invalid

MANIFEST_FILE = "manifest.json"
MODEL_CARD_FILE = "MODEL_CARD.md"  # for people, who may add to it, so it has no checksum


def write_manifest(folder: Path, manifest: Manifest) -> Manifest:
    """Add the checksums of the folder's files, and the name that follows from them."""
    files = sorted(path for path in folder.iterdir() if path.name not in (MANIFEST_FILE, MODEL_CARD_FILE))
    fields = manifest.model_dump(mode="json") | {"checksums": {path.name: _checksum(path) for path in files}}
    fields["name"] = _name(fields)
    (folder / MANIFEST_FILE).write_text(json.dumps(fields, indent=1, allow_nan=False) + "\n")
    return Manifest.model_validate(fields)


def read_manifest(folder: Path) -> Manifest:
    """Raises `BundleError`, naming the file, unless the bundle is whole and of a known format."""
    if not folder.is_dir():
        raise BundleError(f"no bundle at {folder}: there is no such folder. `unshill train` writes one.")
    try:
        manifest = _parse(folder)
        for name, checksum in manifest.checksums.items():
            if _checksum(folder / name) != checksum:
                raise BundleError(f"bundle {folder} is damaged: {name} does not match its checksum")
    except FileNotFoundError as error:
        raise BundleError(f"bundle {folder} is incomplete: {Path(error.filename).name} is missing") from None
    except OSError as error:
        raise BundleError(f"bundle {folder} cannot be read: {error}") from None
    return manifest


def _parse(folder: Path) -> Manifest:
    damaged = f"bundle {folder} is damaged: {MANIFEST_FILE}"
    try:
        fields = json.loads((folder / MANIFEST_FILE).read_bytes())
        is_newer = fields["format_version"] > FORMAT_VERSION
    except ValueError, KeyError, TypeError, RecursionError:
        raise BundleError(f"{damaged} is not a manifest") from None
    if is_newer:
        raise BundleError(
            f"bundle {folder} has format {fields['format_version']}, and this Unshill reads up to "
            f"{FORMAT_VERSION}. Upgrade Unshill."
        )
    if fields.get("name") != _name(fields):
        raise BundleError(f"{damaged} has been changed. To set a new threshold, use `unshill calibrate`.")
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise BundleError(f"{damaged}: {describe_invalid(error)}") from None


def _name(fields: dict[str, Any]) -> str:
    canonical = json.dumps(fields | {"name": ""}, sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:12]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
