"""Read whole topics outside any group."""

from kafka import TopicPartition

from unshill.stream.clients import Clients
from unshill.stream.settings import TopicSettings, setting_name
from unshill.stream.topics import Use, check_topics


def readable_partitions(clients: Clients, settings: TopicSettings, *fields: str) -> list[TopicPartition]:
    """Those of the topics that these settings name. Raises ServiceError if one is missing or denied."""
    uses = [Use(getattr(settings, field), "READ", setting_name(field)) for field in fields]
    with clients.admin() as admin:
        check_topics(admin, uses)
        return [
            TopicPartition(topic["name"], partition["partition_index"])
            for topic in admin.describe_topics([use.topic for use in uses])
            for partition in topic["partitions"]
        ]
