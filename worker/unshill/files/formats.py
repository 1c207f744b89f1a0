"""Open a file or stdin, unpack it, and hand it to the reader of its format."""

import io
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Buffer
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, override

from unshill.errors import InputError
from unshill.files.delimited import delimited_rows
from unshill.files.json_rows import json_rows
from unshill.files.lines import Lines
from unshill.files.options import FileOptions
from unshill.files.parquet import parquet_rows
from unshill.files.rows import Rows, Say
from unshill.files.workbook import workbook_rows

STDIN = "-"
_HEAD_BYTES = 1 << 16
_MAX_PACKINGS = 3
_COMPRESSIONS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip,
    b"BZh": bz2,
    b"\xfd7zXZ": lzma,
    b"\x28\xb5\x2f\xfd": zstd,
}
_ZIP, _PARQUET, _OLD_WORKBOOK = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


def file_rows(path: str | Path, options: FileOptions, say: Say) -> Rows:
    """Stream the records. Raises InputError where the rest of the file cannot be read."""
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if str(path) == STDIN else stack.enter_context(Path(path).open("rb"))
            yield from _rows(stream, Path(path).name, options, say, stack)
    except _DAMAGE as error:
        raise InputError(f"the compressed data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror or error})") from None


def _rows(stream: IO[bytes], name: str, options: FileOptions, say: Say, stack: ExitStack) -> Rows:
    # Stdin has no name, so the first bytes say what a stream holds.
    for _ in range(_MAX_PACKINGS):
        head = stream.read(_HEAD_BYTES)
        if not head.startswith((_ZIP, _PARQUET, _OLD_WORKBOOK)):
            stream = io.BufferedReader(_Rewound(head, stream), _HEAD_BYTES)
            compression = next((c for magic, c in _COMPRESSIONS.items() if head.startswith(magic)), None)
            if compression is None:
                return _text_rows(stream, head, name, options, say)
            stream = stack.enter_context(compression.open(stream))
            continue
        stream = _seekable(head, stream, stack)
        if head.startswith(_PARQUET):
            return parquet_rows(stream)
        if head.startswith(_OLD_WORKBOOK) or _is_workbook(archive := zipfile.ZipFile(stream)):
            stream.seek(0)
            return workbook_rows(stream, options, say)
        member = _only_member(archive)
        stream, name = stack.enter_context(archive.open(member)), member.filename
    raise InputError("is packed several times over. Unpack it first")


def _text_rows(stream: IO[bytes], head: bytes, name: str, options: FileOptions, say: Say) -> Rows:
    lines = Lines(stream, options.encoding)
    start = lines.decode_start(head)
    suffixes = set(Path(name.lower()).suffixes[-2:])
    if suffixes.isdisjoint({".csv", ".tsv"}) and (
        start.startswith(("{", "[")) or suffixes & {".json", ".jsonl", ".ndjson"}
    ):
        return json_rows(lines, start, options)
    return delimited_rows(lines, options, say)


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(f"is an archive of {len(members)} files. Unpack it, and name the one to read")
    if members[0].flag_bits & 1:
        raise InputError("is an archive with a password. Unpack it first")
    return members[0]


def _seekable(head: bytes, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    if not (isinstance(stream, io.BufferedReader) and stream.seekable()):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.write(head)
        shutil.copyfileobj(stream, copy)
        stream = copy
    stream.seek(0)
    return stream


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, which a pipe cannot do for itself."""

    def __init__(self, head: bytes, rest: Any) -> None:  # noqa: ANN401
        self._head, self._rest = io.BytesIO(head), rest

    @override
    def readable(self) -> bool:
        return True

    @override
    def readinto(self, buffer: Buffer) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto1(buffer))
