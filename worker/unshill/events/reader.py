"""Read one record as a review."""

import threading
from functools import partial

from kafka.consumer.fetcher import ConsumerRecord
from pydantic import ValidationError
from pydantic_core import from_json

from unshill.events.debezium import Event, changed_fields
from unshill.events.outcomes import Skip, UnreadableError
from unshill.events.registry import Registry
from unshill.events.settings import EventSettings
from unshill.events.wire_format import WireFormat
from unshill.mapping import ABSENT, joined, lookup
from unshill.records import Review, describe_invalid

# Room for a text and a title of the greatest length, with every character escaped.
MAX_RECORD_BYTES = 5_000_000


class EventReader:
    """Waits only for the registry, at the first sight of a schema, and as `Registry` describes."""

    def __init__(
        self, settings: EventSettings, patience_seconds: float = 0, stopping: threading.Event | None = None
    ) -> None:
        self._paths = settings.paths
        self._unmapped = [field for field in Review.model_fields if field not in self._paths]
        registry = Registry(settings, patience_seconds, stopping) if settings.schema_registry_url else None
        self._wire_format = WireFormat(registry)

    def read(self, record: ConsumerRecord) -> Review | Skip:
        """Raises UnreadableError for a fault of the record's, and ServiceError for one of the registry's."""
        if record.value is None:
            return Skip.TOMBSTONE
        try:
            event = self.event(record)
            if not self._is_plain(event):
                found = changed_fields(event, partial(self._fields_of, event))
                if isinstance(found, Skip):
                    return found
                row, fields = found
                event = {name: value for name, value in row.items() if name not in self._paths} | fields
            return review_of(event)
        except ValidationError as invalid:
            raise UnreadableError("invalid_review", describe_invalid(invalid) + self._hint(event)) from None
        except ValueError as invalid:
            raise UnreadableError("invalid_json", str(invalid)) from None

    def event(self, record: ConsumerRecord) -> Event:
        """The record's value as the site wrote it. Raises ValueError too, if that is not JSON."""
        if (size := len(record.value)) > MAX_RECORD_BYTES:
            raise UnreadableError("too_large", f"{size:,} bytes, and the limit is {MAX_RECORD_BYTES:,}")
        # NaN is refused, because a flag that embeds it would not be JSON.
        event = from_json(self._wire_format.as_json(record), allow_inf_nan=False, cache_strings="keys")
        if not isinstance(event, dict):
            raise UnreadableError("invalid_review", "is not a JSON object")
        return event

    def embedded(self, record: ConsumerRecord) -> bytes:
        """The members of a JSON object that show a record that was read: `review`, and perhaps `mapped`."""
        # The event goes in as it came, so no field of it changes. In valid JSON a line break is only spacing.
        original = self._wire_format.as_json(record).replace(b"\n", b" ").replace(b"\r", b" ")
        if self._is_plain(from_json(original)) or isinstance(review := self.read(record), Skip):
            return b'"review":%b' % original
        mapped = review.model_dump_json(include=set(Review.model_fields), exclude_unset=True)
        return b'"review":%b,"mapped":%b' % (original, mapped.encode())

    def _is_plain(self, event: Event) -> bool:
        return not self._paths and "review_id" in event and "__deleted" not in event

    def _fields_of(self, event: Event, row: Event) -> Event:
        """A path starts at the event, or else at the row inside its envelope."""
        fields = {field: row[field] for field in self._unmapped if field in row}
        for field, paths in self._paths.items():
            values = [lookup(row, path) for path in paths]
            if row is not event:
                values = [lookup(event, p) if v is ABSENT else v for p, v in zip(paths, values, strict=True)]
            if (value := joined(values)) is not ABSENT:
                fields[field] = value
        return fields

    def _hint(self, fields: Event) -> str:
        absent = [path for field, paths in self._paths.items() if field not in fields for path in paths]
        return f". The event has nothing at {', '.join(absent)}" if absent else ""


def review_of(fields: Event) -> Review:
    """From an event in our field names. Raises ValidationError."""
    if type(moment := fields.get("created_at")) is int:
        fields["created_at"] = _seconds(moment)
    return Review.model_validate(fields)


def _seconds(count: int) -> float:
    """Databases count days, microseconds or nanoseconds since 1970. The model reads milliseconds itself."""
    if 0 <= count < 100_000:
        return count * 86_400
    return count / 1e9 if 1e17 <= count < 1e20 else count / 1e6 if 1e14 <= count < 1e17 else count
