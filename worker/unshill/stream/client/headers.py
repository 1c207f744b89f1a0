"""Let every header that Kafka allows through kafka-python, by patching its record codec on import."""

from collections.abc import Sequence
from typing import Any, override

from kafka.record.default_records import DefaultRecordBatch
from kafka.record.memory_records import MemoryRecordsBuilder

type Headers = Sequence[tuple[str, bytes | None]]


class _Null(bytes):
    """Stands for a null value, which `send` refuses although the record builder can write it."""


class _LenientBuffer(bytearray):
    """A batch's bytes, in which a header key that is not UTF-8 decodes with escapes."""

    @override
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _LenientBuffer(part) if isinstance(index, slice) else part

    @override
    def decode(self, encoding: str = "utf-8", errors: str = "backslashreplace") -> str:
        return super().decode(encoding, errors)


def sendable(headers: Headers) -> list[tuple[str, bytes]]:
    """The headers in a form that `send` takes, and that reaches the broker unchanged."""
    return [(key, _Null() if value is None else value) for key, value in headers]


_read, _append = DefaultRecordBatch._read_msg, MemoryRecordsBuilder.append


def _read_any_key(batch: DefaultRecordBatch) -> object:
    # Seeking past such a record is not enough: every later record of its batch is decoded through it.
    try:
        return _read(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBuffer(batch._buffer)
        return _read(batch)


def _append_any_value(
    builder: MemoryRecordsBuilder, timestamp: int, key: bytes, value: bytes, headers: Headers = ()
) -> object:
    restored = [(name, None if isinstance(held, _Null) else held) for name, held in headers or ()]
    return _append(builder, timestamp, key, value, restored)


DefaultRecordBatch._read_msg = _read_any_key
MemoryRecordsBuilder.append = _append_any_value
