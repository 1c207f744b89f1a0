"""Read back the flags that are on the flagged topic."""

from collections.abc import Iterator
from contextlib import closing

from kafka import OffsetSpec

from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import explained
from unshill.stream.lag import list_offsets
from unshill.stream.settings import TopicSettings
from unshill.stream.tailing import readable_partitions


def flag_values(clients: Clients, settings: TopicSettings) -> Iterator[bytes]:
    partitions = readable_partitions(clients, settings, "flagged_topic")
    with clients.admin() as admin:
        ends = list_offsets(admin, partitions, OffsetSpec.LATEST)
    with explained(settings), closing(clients.consumer()) as consumer:
        consumer.assign(partitions)
        while not consumer.has_reached(ends):
            yield from (record.value for record in consumer.read(POLL_MS).records if record.value)
