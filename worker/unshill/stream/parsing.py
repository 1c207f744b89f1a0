"""Sort a batch's records into reviews, records to skip and records to dead-letter."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from unshill.events.outcomes import Skip, UnreadableError
from unshill.events.reader import EventReader
from unshill.records import Review
from unshill.stream.client.consumer import Batch, Source


class Rejection(NamedTuple):
    """A record that cannot be scored. `error` quotes nothing from it."""

    source: Source
    record: ConsumerRecord | None
    cause: str
    error: str


@dataclass
class Parsed:
    """`reviews[i]` came from `records[i]`."""

    records: list[ConsumerRecord] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    skipped: Counter[Skip] = field(default_factory=Counter)


def source_of(record: ConsumerRecord) -> Source:
    return Source(record.topic, record.partition, record.offset)


def reject(record: ConsumerRecord, cause: str, error: str) -> Rejection:
    return Rejection(source_of(record), record, cause, error)


def parse(batch: Batch, reader: EventReader) -> Parsed:
    """Each record ends up in exactly one of the three. Only a failure of the schema registry raises."""
    error = "its batch failed its checksum, or does not decompress within 32 MiB"
    parsed = Parsed(
        rejections=[Rejection(source, None, "undecodable", error) for source in batch.undecodable]
    )
    for record in batch.records:
        try:
            read = reader.read(record)
        except UnreadableError as unreadable:
            parsed.rejections.append(reject(record, unreadable.cause, str(unreadable)))
            continue
        if isinstance(read, Skip):
            parsed.skipped[read] += 1
        else:
            parsed.reviews.append(read)
            parsed.records.append(record)
    return parsed
