"""Verdicts as JSON Lines."""

import re
from collections.abc import Sequence

from unshill.records import Verdict

# JSON allows these as they are, but terminals obey them, and some readers split lines at them.
_UNSAFE = re.compile("[\x80-\x9f\u2028-\u202e\u2066-\u2069]")


def json_lines(verdicts: Sequence[Verdict]) -> bytes:
    to_json = Verdict.__pydantic_serializer__.to_json
    return b"".join([line + b"\n" if line.isascii() else _escaped(line) for line in map(to_json, verdicts)])


def _escaped(line: bytes) -> bytes:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line.decode()).encode() + b"\n"
