"""The message that announces a flag."""

from collections.abc import Iterator

from kafka.consumer.fetcher import ConsumerRecord
from pydantic_core import to_json

from unshill.records import Verdict
from unshill.stream.client.producer import Message
from unshill.stream.parsing import source_of


def flag_message(record: ConsumerRecord, verdict: Verdict, topic: str, max_bytes: int) -> Message:
    """The verdict with `review` and `source`, or the fullest cut-down form of it that fits."""
    for message in _ever_smaller(record, verdict, topic):
        if message.size() <= max_bytes:
            break
    return message


def _ever_smaller(record: ConsumerRecord, verdict: Verdict, topic: str) -> Iterator[Message]:
    source = to_json(source_of(record)._asdict())

    def message(verdict: Verdict, review: bytes | None) -> Message:
        ending = b'"review":%b' % review if review else b'"review":null,"cut_down":true'
        value = b'%b,"source":%b,%b}' % (to_json(verdict)[:-1], source, ending)
        return Message(topic, str(verdict.review_id).encode(), value, cut_down=not review)

    # The review goes in as it came, so no field of it changes. In valid JSON a line break is only spacing.
    yield message(verdict, record.value.replace(b"\n", b" ").replace(b"\r", b" "))
    yield message(verdict, None)
    bare = [reason.model_copy(update={"evidence": []}) for reason in verdict.reasons[:1]]
    yield message(verdict.model_copy(update={"reasons": bare}), None)
