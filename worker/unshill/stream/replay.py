"""Send dead letters back to the topics that they came from, once each."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from kafka import OffsetAndMetadata, OffsetSpec, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from unshill.stream.client.consumer import Batch, Consumer, Source
from unshill.stream.client.producer import Message
from unshill.stream.clients import Clients
from unshill.stream.dead_letters import read_dead_letter
from unshill.stream.failures import explained
from unshill.stream.health import Health
from unshill.stream.lag import list_offsets, partitions_of
from unshill.stream.parsing import source_of
from unshill.stream.session import Session
from unshill.stream.settings import GroupSettings, setting_name
from unshill.stream.topics import Use, check_topics, max_message_bytes

_STALL_SECONDS = 120
# Originals can be huge beside their cut-down dead letters, so a transaction ends once it holds this much.
_TRANSACTION_BYTES = 16 << 20


@dataclass
class Replayed:
    """One transaction's outcome. `skipped` says why each such dead letter could not be sent."""

    sent: int = 0
    skipped: dict[Source, str] = field(default_factory=dict)


class Replay:
    """Progress is the offsets of the group `<group id>-replay`, committed with what was sent."""

    def __init__(self, settings: GroupSettings) -> None:
        self._settings = settings.model_copy(update={"group_id": f"{settings.group_id}-replay"})
        self._clients = Clients(settings)
        self._limits: dict[str, int] = {}
        self._sources: Consumer | None = None

    def close(self) -> None:
        if self._sources:
            self._sources.close()

    def run(self) -> Iterator[Replayed]:
        """Replay the dead letters that exist now. One that fails again waits for the next replay."""
        topic = self._settings.dead_letter_topic
        use = Use(topic, "READ", setting_name("dead_letter_topic"))
        with closing(Session(self._clients, self._settings, [use], Health(_STALL_SECONDS))) as session:
            session.open()
            with self._clients.admin() as admin:
                ends = list_offsets(admin, partitions_of(admin, topic), OffsetSpec.LATEST)
            while not session.has_reached(ends):
                if batch := session.poll():
                    yield from self._replay(session, batch, ends)

    def _replay(self, session: Session, batch: Batch, ends: dict[TopicPartition, int]) -> Iterator[Replayed]:
        outcome = Replayed(skipped=dict.fromkeys(batch.undecodable, "it is corrupt on the broker"))
        records = [each for each in batch.records if each.offset < ends.get((each.topic, each.partition), 0)]
        messages, size = [], 0
        offsets = {(topic, number): offset + 1 for topic, number, offset in batch.undecodable}
        for record in records:
            if isinstance(original := self._original(record), str):
                outcome.skipped[source_of(record)] = original
            else:
                messages.append(original)
                size += original.size()
            offsets[record.topic, record.partition] = record.offset + 1
            if size > _TRANSACTION_BYTES:
                yield self._commit(session, batch, messages, offsets, outcome)
                outcome, messages, size, offsets = Replayed(), [], 0, {}
        if offsets:
            yield self._commit(session, batch, messages, offsets, outcome)

    def _commit(
        self,
        session: Session,
        batch: Batch,
        messages: list[Message],
        offsets: dict[tuple[str, int], int],
        outcome: Replayed,
    ) -> Replayed:
        session.publish(messages)
        done = {
            TopicPartition(*partition): OffsetAndMetadata(offset) for partition, offset in offsets.items()
        }
        session.commit(Batch(offsets=done, member=batch.member))
        return Replayed(len(messages), outcome.skipped)

    def _original(self, record: ConsumerRecord) -> Message | str:
        """What to send for a dead letter, or why nothing can be sent."""
        if not (letter := read_dead_letter(record)):
            return "Unshill did not write it"
        limit = self._limit_of(letter.source.topic)
        if not (message := letter.original or self._fetch(letter.source)):
            return "it was cut down, and its source is gone or corrupt"
        if not message.fits(limit, self._settings.compression):
            return f"with {self._settings.compression} compression it is too large for {message.topic}"
        return message

    def _limit_of(self, topic: str) -> int:
        """Raises if the topic is missing or cannot be written."""
        if topic not in self._limits:
            with self._clients.admin() as admin:
                check_topics(admin, [Use(topic, "WRITE", "a dead letter's source")])
                self._limits |= max_message_bytes(admin, [topic])
        return self._limits[topic]

    def _fetch(self, source: Source) -> Message | None:
        with explained(self._settings):
            self._sources = self._sources or self._clients.consumer(max_poll_records=1)
            record = self._sources.read_one(source)
        return record and Message(source.topic, record.key, record.value, record.headers)
