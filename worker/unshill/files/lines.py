"""Bytes to lines of text, with a limit on a line's length."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from unshill.errors import InputError, SettingError

MAX_ROW_CHARACTERS = 4_000_000
TOO_LONG = f"is longer than {MAX_ROW_CHARACTERS:,} characters"


class Lines:
    """Undecodable bytes are kept as surrogates, so that they cost only their own row."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        try:
            self._codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            self.text = io.TextIOWrapper(stream, self._codec, errors="surrogateescape")
        except LookupError:
            raise SettingError(f"--encoding: {encoding!r} is not a text encoding") from None
        self.wrong_encoding = (
            f"is not {encoding} text. Save the file as UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16"
        )

    def decode_start(self, head: bytes) -> str:
        """The first bytes as text, for telling formats apart."""
        start = head.decode(self._codec, errors="replace").lstrip()
        if not start:
            raise InputError("is empty")
        if "\0" in start[:4]:
            raise InputError(self.wrong_encoding)
        return start

    def __iter__(self) -> Iterator[str | None]:
        """None stands for a line that is too long."""
        readline = self.text.readline
        try:
            while line := readline(MAX_ROW_CHARACTERS):
                if len(line) < MAX_ROW_CHARACTERS:
                    yield line
                    continue
                while line and not line.endswith("\n"):
                    line = readline(MAX_ROW_CHARACTERS)
                yield None
        except UnicodeError:
            raise InputError(self.wrong_encoding) from None


def undecodable(text: str) -> bool:
    try:
        return not (text.isascii() or text.encode())
    except UnicodeEncodeError:
        return True
