"""Debezium's change events, and the envelope that Kafka Connect's JSON converter puts round any event."""

from collections.abc import Callable
from typing import Any

from pydantic_core import from_json

from unshill.events.outcomes import Skip

type Event = dict[str, Any]

_WITH_A_ROW = ("c", "r", "u")  # create, snapshot and update
_WITHOUT = ("d", "t", "m")  # delete, truncate and logical message
# PostgreSQL leaves a long value out of an update that did not change it.
_LEFT_OUT = "__debezium_unavailable_value"


def changed_fields(event: Event, fields_of: Callable[[Event], Event]) -> tuple[Event, Event] | Skip:
    """The row inside the event, which is the event itself if it has no envelope, and its fields."""
    inner = event["payload"] if "payload" in event and _is_envelope(event) else event
    if inner is None:
        return Skip.TOMBSTONE
    if not _is_change(inner):
        # The ExtractNewRecordState transformation flattens an event, and can mark a delete in this way.
        return Skip.DELETE if inner.get("__deleted") in ("true", True) else (inner, fields_of(inner))
    if inner["op"] in _WITHOUT:
        return Skip.DELETE
    before, after = _row(inner.get("before")), _row(inner.get("after"))
    # A path may run through `after`, so the old row is read in its place.
    inner["after"] = before
    old = fields_of(before) if before and inner["op"] == "u" else None
    inner["after"] = after
    new = fields_of(after)
    is_unchanged = inner["op"] == "u" and (new == old or new.get("text") == _LEFT_OUT)
    return Skip.UNCHANGED if is_unchanged else (after, new)


def _is_envelope(event: Event) -> bool:
    payload = event["payload"]
    if isinstance(payload, dict):
        return event.keys() == {"schema", "payload"} or _is_change(payload)
    return payload is None and event.keys() == {"schema", "payload"}


def _is_change(event: Event) -> bool:
    return event.get("op") in _WITH_A_ROW + _WITHOUT and (
        "after" in event or "before" in event or isinstance(event.get("source"), dict)
    )


def _row(value: object) -> Event:
    # The MongoDB connector writes a document as a string of JSON.
    row = from_json(value, allow_inf_nan=False) if isinstance(value, str) else value
    return row if isinstance(row, dict) else {}
