"""Send dead letters back to the topics that they came from, once each."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from kafka import OffsetAndMetadata, OffsetSpec, TopicPartition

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
from unshill.stream.topics import Use, check_topics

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
        self._writable: set[str] = set()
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
            letter = read_dead_letter(record)
            if not letter:
                outcome.skipped[source_of(record)] = "Unshill did not write it"
            elif message := letter.original or self._fetch(letter.source):
                messages.append(message)
                size += message.size()
            else:
                outcome.skipped[source_of(record)] = "it was cut down, and its source is gone or corrupt"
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
        self._check_writable({message.topic for message in messages})
        session.publish(messages)
        done = {
            TopicPartition(*partition): OffsetAndMetadata(offset) for partition, offset in offsets.items()
        }
        session.commit(Batch(offsets=done, member=batch.member))
        return Replayed(len(messages), outcome.skipped)

    def _check_writable(self, topics: set[str]) -> None:
        if unchecked := topics - self._writable:
            with self._clients.admin() as admin:
                check_topics(admin, [Use(topic, "WRITE", "a dead letter's source") for topic in unchecked])
            self._writable |= unchecked

    def _fetch(self, source: Source) -> Message | None:
        self._check_writable({source.topic})
        with explained(self._settings):
            self._sources = self._sources or self._clients.consumer(max_poll_records=1)
            record = self._sources.read_one(source)
        return record and Message(source.topic, record.key, record.value, record.headers)
