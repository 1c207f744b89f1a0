"""A dead letter is the original record, with six headers of ours after its own."""

from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from unshill.stream.client.consumer import Source
from unshill.stream.client.producer import Message
from unshill.stream.parsing import Rejection

HEADERS = tuple(f"unshill.{name}" for name in ("cause", "error", "topic", "partition", "offset", "cut-down"))
_EXCERPT_BYTES = 200


class DeadLetter(NamedTuple):
    """A dead letter read back. If it was cut down, `original` is None and only the source has it."""

    source: Source
    original: Message | None


def dead_letter_message(rejection: Rejection, topic: str, max_bytes: int) -> Message:
    """The whole record if it fits, and otherwise the start of its key and value."""

    def ours(error: str, cut_down: str) -> list[tuple[str, bytes]]:
        values = (rejection.cause, error, *rejection.source, cut_down)
        return [(name, str(value).encode()) for name, value in zip(HEADERS, values, strict=True)]

    key, value = None, b""
    if record := rejection.record:
        whole = Message(topic, record.key, record.value, [*record.headers, *ours(rejection.error, "false")])
        if whole.size() <= max_bytes:
            return whole
        key, value = record.key and record.key[:_EXCERPT_BYTES], record.value[:_EXCERPT_BYTES]
    return Message(topic, key, value, ours(rejection.error[:_EXCERPT_BYTES], "true"), cut_down=True)


def read_dead_letter(record: ConsumerRecord) -> DeadLetter | None:
    """None if Unshill did not write it. Only the last headers count: the record's own may bear our names."""
    theirs, ours = record.headers[: -len(HEADERS)], record.headers[-len(HEADERS) :]
    if tuple(name for name, _ in ours) != HEADERS:
        return None
    try:
        _, _, topic, partition, offset, cut_down = ((value or b"").decode() for _, value in ours)
        source = Source(topic, int(partition), int(offset))
    except ValueError:
        return None
    return DeadLetter(
        source, None if cut_down == "true" else Message(topic, record.key, record.value, theirs)
    )
