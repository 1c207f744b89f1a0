"""Check that topics can be used, and create them when asked to. Nothing else ever creates one."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from unshill.errors import ServiceError, SettingError
from unshill.stream.failures import ACLS
from unshill.stream.settings import TopicSettings, setting_name

DEFAULT_MAX_MESSAGE_BYTES = 1_000_000
# A new snapshot is written daily, and one of the largest history takes under 3 GiB.
_SNAPSHOT_CONFIGS = {
    "retention.ms": str(3 * 86_400_000),
    "segment.ms": str(86_400_000),
    "retention.bytes": str(6 << 30),
}


class Use(NamedTuple):
    """A topic, what we do with it, and where its name came from."""

    topic: str
    operation: Literal["READ", "WRITE"]
    origin: str


def worker_uses(settings: TopicSettings) -> list[Use]:
    inputs = () if settings.input_pattern else settings.input_topics
    reads = [Use(topic, "READ", setting_name("input_topics")) for topic in inputs]
    return reads + [Use(topic, "WRITE", setting_name(field)) for field, topic in settings.own_topics.items()]


def input_pattern(settings: TopicSettings) -> re.Pattern[str] | None:
    """The pattern for kafka-python, which would match prefixes, and so `reviews.flagged` for `reviews`."""
    if not settings.input_pattern:
        return None
    own = "|".join(map(re.escape, settings.reserved_topics.values()))
    without_flags = re.sub(r"^\(\?[a-zA-Z]+\)", "", settings.input_pattern.pattern)
    return re.compile(rf"(?!(?-i:{own})\Z)(?:{without_flags})\Z", settings.input_pattern.flags)


def matching_uses(admin: KafkaAdminClient, pattern: re.Pattern[str]) -> list[Use]:
    names = [topic["name"] for topic in admin.describe_topics() if not topic["is_internal"]]
    uses = [Use(name, "READ", setting_name("input_pattern")) for name in names if pattern.match(name)]
    if not uses:
        raise ServiceError(f"no topic that we may see matches {setting_name('input_pattern')} as a whole")
    return uses


def check_topics(admin: KafkaAdminClient, uses: list[Use]) -> None:
    """Raise one ServiceError that names every topic that is missing or denied."""
    found = {topic["name"]: topic for topic in admin.describe_topics(sorted({use.topic for use in uses}))}
    missing, denied = [], []
    for use in uses:
        error = errors.for_code(found[use.topic]["error_code"])
        allowed = found[use.topic].get("authorized_operations")
        if error is errors.UnknownTopicOrPartitionError:
            missing.append(f"'{use.topic}' from {use.origin}")
        elif error is errors.TopicAuthorizationFailedError or (allowed and use.operation not in allowed):
            denied.append(f"{use.operation} on the topic '{use.topic}' from {use.origin}")
    if denied:
        raise ServiceError(f"Kafka denies {', '.join(denied)}; {ACLS}")
    if missing:
        raise ServiceError(
            f"no such topic: {', '.join(missing)}. Fix the name, or run `unshill create-topics`."
        )


def max_message_bytes(admin: KafkaAdminClient, topics: Iterable[str]) -> dict[str, int]:
    """Each topic's limit, or Kafka's default where the broker will not say."""
    limits = dict.fromkeys(topics, DEFAULT_MAX_MESSAGE_BYTES)
    with suppress(errors.KafkaError):
        resources = [ConfigResource("topic", topic, ["max.message.bytes"]) for topic in limits]
        for topic, config in admin.describe_configs(resources, config_filter="all").get("topic", {}).items():
            if "max.message.bytes" in config:
                limits[topic] = int(config["max.message.bytes"]["value"])
    return limits


def create_topics(
    admin: KafkaAdminClient,
    settings: TopicSettings,
    partitions: int,
    replicas: int | None,
    retention_days: float,
) -> dict[str, bool]:
    """Create the missing topics and leave the others as they are. Return whether each was created."""
    brokers = len(admin.describe_cluster()["brokers"])
    replicas = replicas or min(3, brokers)
    if replicas > brokers:
        raise SettingError(
            f"{setting_name('replication_factor')} is {replicas}, but brokers number {brokers}"
        )
    configs = {
        "retention.ms": str(int(retention_days * 86_400_000)),
        "min.insync.replicas": str(max(1, min(2, replicas - 1))),
        "cleanup.policy": "delete",
    }
    names = list(
        dict.fromkeys([*(use.topic for use in worker_uses(settings)), *settings.reserved_topics.values()])
    )
    missing = [topic["name"] for topic in admin.describe_topics(names) if topic["error_code"]]
    if not missing:
        return dict.fromkeys(names, False)
    shape = {"num_partitions": partitions, "replication_factor": replicas, "configs": configs}
    remembered = configs | {"retention.ms": str(settings.history_retention_days * 86_400_000)}
    special: dict[str, dict[str, object]] = {
        settings.labels_topic: {"configs": remembered},
        settings.activity_topic: {"num_partitions": 1, "configs": remembered},
        settings.snapshot_topic: {"num_partitions": 1, "configs": configs | _SNAPSHOT_CONFIGS},
    }
    shapes = {name: shape | special.get(name, {}) for name in missing}
    for answer in admin.create_topics(shapes, raise_errors=False)["topics"]:
        error = errors.for_code(answer["error_code"])
        if error is errors.TopicAlreadyExistsError:
            missing.remove(answer["name"])
        elif error is not errors.NoError:
            raise ServiceError(
                f"cannot create '{answer['name']}': {answer['error_message'] or error.description}"
            )
    admin.wait_for_topics(missing, settings.connect_timeout_seconds * 1000)
    return {name: name in missing for name in names}
