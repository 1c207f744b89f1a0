"""Confluent's wire format: a schema's id before the value, or in a header, and then Avro or JSON."""

import io
import json
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any
from uuid import UUID

import fastavro
from fastavro.types import Schema
from kafka.consumer.fetcher import ConsumerRecord
from pydantic_core import to_json

from unshill.errors import UnshillError
from unshill.events.outcomes import UnreadableError
from unshill.events.registry import Registry
from unshill.stream.settings import setting_name

_HEADER = "__value_schema_id"
_PREFIX_BYTES = {b"\0": 5, b"\1": 17}  # A magic byte, and then a 32-bit id or a GUID.

type _Decoder = Callable[[bytes], bytes]


class WireFormat:
    """Plain JSON cannot start with a magic byte, so one topic may hold both."""

    def __init__(self, registry: Registry | None) -> None:
        self._registry = registry
        # An id's schema never changes. A failure raises, so it is not kept.
        self._decoder = lru_cache(10_000)(self._fetch_decoder)

    def as_json(self, record: ConsumerRecord) -> bytes:
        """The record's value as JSON. Raises UnreadableError, or what the registry raises."""
        value: bytes = record.value
        if record.headers and (header := dict(record.headers).get(_HEADER)):
            key, _ = _split(header)
        elif value[:1] in _PREFIX_BYTES:
            key, value = _split(value)
        else:
            return value
        if self._registry and key:
            return self._decoder(key)(value)
        if key and not value.lstrip().startswith(b"{"):
            hint = f"is not JSON. If it is Avro, set {setting_name('schema_registry_url')}"
            raise UnreadableError("invalid_json", hint)
        return value

    def _fetch_decoder(self, key: str) -> _Decoder:
        assert self._registry
        found = self._registry.schema(key)
        if found is None:
            raise UnreadableError("unknown_schema", f"the registry has no schemas/{key}")
        kind = found.get("schemaType") or "AVRO"
        if kind == "JSON":
            return bytes
        if kind != "AVRO":
            return partial(_refuse, f"schemas/{key} is {kind}, and only Avro and JSON Schema are read")
        try:
            return partial(_avro_as_json, self._parsed(found, {}, set()), key)
        except UnshillError, UnreadableError:
            raise
        except Exception as error:
            return partial(_refuse, f"schemas/{key} is not a usable Avro schema ({type(error).__name__})")

    def _parsed(self, found: dict[str, Any], named: dict[str, Any], seen: set[tuple[str, int]]) -> Schema:
        """Referenced schemas are parsed first, which leaves their types in `named`."""
        assert self._registry
        for reference in found.get("references") or ():
            version = reference["subject"], reference["version"]
            if version not in seen:
                seen.add(version)
                if (referenced := self._registry.referenced(*version)) is None:
                    raise UnreadableError("unknown_schema", "the registry lacks a schema that this one uses")
                self._parsed(referenced, named, seen)
        # Java's writers let a default of the wrong type pass, and reading never uses defaults.
        return fastavro.parse_schema(json.loads(found["schema"]), named, _ignore_default_error=True)


def _split(framed: bytes) -> tuple[str | None, bytes]:
    """The schema's key in the registry, and what follows it."""
    size = _PREFIX_BYTES.get(framed[:1])
    if size is None or len(framed) < size:
        return None, framed
    name = framed[1:size]
    return f"guids/{UUID(bytes=name)}" if framed[0] else f"ids/{int.from_bytes(name)}", framed[size:]


def _avro_as_json(schema: Schema, key: str, value: bytes) -> bytes:
    stream = io.BytesIO(value)
    try:
        event = to_json(fastavro.schemaless_reader(stream, schema), bytes_mode="base64", inf_nan_mode="null")
    except Exception as error:  # Damaged Avro raises anything, in words that may quote it.
        raise UnreadableError(
            "invalid_avro", f"does not fit schemas/{key} ({type(error).__name__})"
        ) from None
    if stream.tell() < len(value):
        raise UnreadableError("invalid_avro", f"does not fit schemas/{key} (bytes are left over)")
    return event


def _refuse(message: str, _: bytes) -> bytes:
    raise UnreadableError("unknown_schema", message)
