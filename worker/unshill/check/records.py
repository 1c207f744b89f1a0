"""Read the newest records outside any group, and show what the worker would make of them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from time import monotonic

from kafka import OffsetSpec, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from unshill.check.findings import Finding
from unshill.errors import InputError, ServiceError
from unshill.events.outcomes import Skip, UnreadableError
from unshill.events.reader import EventReader
from unshill.events.suggestion import suggested_map
from unshill.records import Review
from unshill.scorer import Scorer
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import explained
from unshill.stream.lag import list_offsets
from unshill.stream.settings import WorkerSettings, setting_name

_SHOWN_CHARACTERS = 80
_OFFSETS_A_RECORD = 4  # Markers of transactions, and tombstones, take offsets too.


def record_findings(
    clients: Clients, settings: WorkerSettings, partitions: Sequence[TopicPartition], count: int,
    scorer: Scorer | None,
) -> Iterator[Finding]:  # fmt: skip
    """Fails if some would be dead-lettered and none is a review."""
    reader, reviews, unreadable = EventReader(settings), [], 0
    records = _newest(clients, settings, partitions, count)
    for record in records:
        place = f"{record.topic}:{record.partition} at {record.offset}"
        try:
            read = reader.read(record)
        except UnreadableError as error:
            unreadable += 1
            yield Finding("warning", "record", f"{place} would be a dead letter ({error.cause}): {error}")
            continue
        if isinstance(read, Skip):
            yield Finding("ok", "record", f"{place} would be skipped ({read})")
        else:
            reviews.append(read)
            yield Finding("ok", "record", "\n".join([place, *_shown(read, scorer)]))
    has_text = any(review.text for review in reviews)
    advice = "" if has_text else _advice(reader, records)
    if not records:
        yield Finding("warning", "records", "there are none to try the field map on")
    elif unreadable and not reviews:
        raise InputError(f"none of the newest records is a review{advice}")
    elif reviews and not has_text and advice:
        yield Finding("warning", "records", f"none has a text{advice}")
    for field, paths in settings.paths.items():
        if paths and reviews and not any(field in review.model_fields_set for review in reviews):
            yield Finding("warning", "records", f"none has anything at {' or '.join(paths)}, for {field}")


def _newest(
    clients: Clients, settings: WorkerSettings, partitions: Sequence[TopicPartition], count: int
) -> list[ConsumerRecord]:
    with clients.admin() as admin:
        starts, ends = (
            list_offsets(admin, partitions, at) for at in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
    records: list[ConsumerRecord] = []
    deadline = monotonic() + settings.connect_timeout_seconds
    with explained(settings), closing(clients.consumer()) as consumer:
        consumer.assign(partitions)
        for partition, end in ends.items():
            consumer.seek(partition, max(starts[partition], end - count * _OFFSETS_A_RECORD))
        while not consumer.has_reached(ends) and monotonic() < deadline:
            records += [record for record in consumer.read(POLL_MS).records if record.value is not None]
            records = sorted(records, key=lambda record: (record.timestamp, record.offset))[-count:]
        if not (records or consumer.has_reached(ends)):
            raise ServiceError(
                "none arrived in time. Check that the brokers' addresses above can be reached from here, "
                "and that no producer has left a transaction open."
            )
    return records


def _shown(review: Review, scorer: Scorer | None) -> Iterator[str]:
    """`repr` keeps a review's control codes from the terminal."""
    for field, value in review.model_dump(
        mode="json", include=set(Review.model_fields), exclude_none=True
    ).items():
        is_long = isinstance(value, str) and len(value) > _SHOWN_CHARACTERS
        yield f"  {field}: {value[:_SHOWN_CHARACTERS] + '…' if is_long else value!r}"
    if scorer:
        [verdict] = scorer.score([review])
        score = (
            "" if verdict.score is None else f", score {verdict.score:.3f} against {verdict.threshold:.3f}"
        )
        codes = "".join(f", {reason.code}" for reason in verdict.reasons)
        yield f"  verdict{', without history' * scorer.uses_history}: {verdict.decision}{score}{codes}"


def _advice(reader: EventReader, records: Sequence[ConsumerRecord]) -> str:
    for record in records:
        with suppress(UnreadableError, ValueError):
            if suggested := suggested_map(reader.event(record)):
                return f". Try {setting_name('field_map')} {suggested}"
    return ""
