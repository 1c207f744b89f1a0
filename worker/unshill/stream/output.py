"""All the messages that a judged batch gives."""

from collections.abc import Mapping
from typing import NamedTuple

from unshill.events.reader import EventReader
from unshill.stream.client.producer import Message
from unshill.stream.dead_letters import dead_letter_message
from unshill.stream.flags import audit_message, flag_message, verdict_message
from unshill.stream.judging import Judged
from unshill.stream.settings import WorkerSettings


class Output(NamedTuple):
    """`others` are audit rows, and the verdicts if a topic takes them."""

    flags: list[Message]
    dead_letters: list[Message]
    others: list[Message]


def output_of(
    judged: Judged, settings: WorkerSettings, max_bytes: Mapping[str, int], reader: EventReader
) -> Output:
    """Each message fits its topic's `max_bytes`."""
    topic = settings.flagged_topic
    flags = [flag_message(*flag, topic, max_bytes[topic], reader) for flag in judged.flags]
    topic = settings.dead_letter_topic
    dead_letters = [dead_letter_message(rejected, topic, max_bytes[topic]) for rejected in judged.rejections]
    topic, rate = settings.audit_topic, settings.audit_rate
    others = [audit_message(*audit, topic, max_bytes[topic], reader, rate) for audit in judged.audits]
    if verdicts_topic := settings.verdicts_topic:
        limit = max_bytes[verdicts_topic]
        others += [verdict_message(*verdict, verdicts_topic, limit) for verdict in judged.verdicts]
    return Output(flags, dead_letters, others)
