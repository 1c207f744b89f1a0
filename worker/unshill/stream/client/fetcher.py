"""Bound a poll by bytes as well as by records, since a small fetch can decompress to any size."""

from collections.abc import Iterator
from typing import Any, override

from kafka.consumer.fetcher import ConsumerRecord, Fetcher


class BoundedFetcher(Fetcher):  # type: ignore[misc]
    """A poll ends with the record that takes it to `max_poll_bytes`. The rest wait, still encoded."""

    max_poll_bytes: int

    @override
    def fetched_records(self, *args: object, **options: object) -> tuple[object, bool]:
        self._room = self.max_poll_bytes
        records, has_more = super().fetched_records(*args, **options)
        # A fetch sent now would leave out the half-read partition, and make it wait while the others idle.
        return records, has_more or bool(self._next_partition_records)

    @override
    def _append(self, drained: object, part: Any, max_records: int, update_offsets: bool) -> int:
        records, start = part.record_iterator, part.bytes_read

        def until_full() -> Iterator[ConsumerRecord]:
            for record in records:
                yield record
                if part.bytes_read - start >= self._room:
                    return

        part.record_iterator = until_full()
        try:
            taken: int = super()._append(drained, part, max_records, update_offsets)
        finally:
            if part:
                part.record_iterator = records
        self._room -= part.bytes_read - start
        return taken if self._room > 0 else max_records
