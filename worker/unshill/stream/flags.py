"""The messages that announce a flag, an audit row, and any verdict."""

from collections.abc import Iterator

from kafka.consumer.fetcher import ConsumerRecord
from pydantic_core import to_json

from unshill.events.reader import EventReader
from unshill.records import Verdict
from unshill.stream.client.producer import Message
from unshill.stream.parsing import source_of


def flag_message(
    record: ConsumerRecord, verdict: Verdict, topic: str, max_bytes: int, reader: EventReader
) -> Message:
    """The verdict with `review` and `source`, or the fullest cut-down form of it that fits."""
    whole = _message(record, verdict, topic, b"," + reader.embedded(record))
    return _fitting(whole, _cut_down(record, verdict, topic, b',"review":null'), max_bytes)


def audit_message(
    record: ConsumerRecord, verdict: Verdict, topic: str, max_bytes: int, reader: EventReader, rate: float
) -> Message:
    """As a flag, with the chance that it had of being sampled."""
    chance = b',"sampling_probability":%b' % to_json(rate)
    whole = _message(record, verdict, topic, chance + b"," + reader.embedded(record))
    return _fitting(whole, _cut_down(record, verdict, topic, chance + b',"review":null'), max_bytes)


def verdict_message(record: ConsumerRecord, verdict: Verdict, topic: str, max_bytes: int) -> Message:
    """As a flag, but without the review, which would double the traffic of the input."""
    return _fitting(_message(record, verdict, topic), _cut_down(record, verdict, topic), max_bytes)


def _message(record: ConsumerRecord, verdict: Verdict, topic: str, members: bytes = b"") -> Message:
    source = to_json(source_of(record)._asdict())
    value = b'%b,"source":%b%b}' % (to_json(verdict)[:-1], source, members)
    return Message(topic, str(verdict.review_id).encode(), value)


def _cut_down(
    record: ConsumerRecord, verdict: Verdict, topic: str, members: bytes = b""
) -> Iterator[Message]:
    bare = [reason.model_copy(update={"evidence": []}) for reason in verdict.reasons[:1]]
    for smaller in (verdict, verdict.model_copy(update={"reasons": bare})):
        yield _message(record, smaller, topic, members + b',"cut_down":true')._replace(cut_down=True)


def _fitting(message: Message, smaller: Iterator[Message], max_bytes: int) -> Message:
    while message.size() > max_bytes and (next_one := next(smaller, None)):
        message = next_one
    return message
