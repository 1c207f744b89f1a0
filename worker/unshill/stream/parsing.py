"""Sort a batch's records into reviews, tombstones and records to dead-letter."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord
from pydantic import ValidationError
from pydantic_core import from_json

from unshill.records import Review, describe_invalid
from unshill.stream.client.consumer import Batch, Source

# Room for a text and a title of the greatest length, with every character escaped.
MAX_RECORD_BYTES = 5_000_000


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
    tombstones: int = 0


def source_of(record: ConsumerRecord) -> Source:
    return Source(record.topic, record.partition, record.offset)


def reject(record: ConsumerRecord, cause: str, error: str) -> Rejection:
    return Rejection(source_of(record), record, cause, error)


def parse(batch: Batch) -> Parsed:
    """Never raises: each record ends up in exactly one of the three."""
    error = "its batch failed its checksum or could not be decompressed"
    parsed = Parsed(
        rejections=[Rejection(source, None, "undecodable", error) for source in batch.undecodable]
    )
    for record in batch.records:
        value = record.value
        if value is None:
            parsed.tombstones += 1
        elif len(value) > MAX_RECORD_BYTES:
            error = f"{len(value):,} bytes, and the limit is {MAX_RECORD_BYTES:,}"
            parsed.rejections.append(reject(record, "too_large", error))
        else:
            try:
                parsed.reviews.append(_read_review(value))
                parsed.records.append(record)
            except ValidationError as invalid:
                parsed.rejections.append(reject(record, "invalid_review", describe_invalid(invalid)))
            except ValueError as invalid:
                parsed.rejections.append(reject(record, "invalid_json", str(invalid)))
    return parsed


def _read_review(value: bytes) -> Review:
    # `model_validate_json` would let NaN through, and a flag that embeds it would not be JSON.
    return Review.model_validate(from_json(value, allow_inf_nan=False, cache_strings="keys"))
