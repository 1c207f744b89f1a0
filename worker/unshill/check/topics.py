"""Whether each topic keeps its records long enough, and safely."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError

from unshill.check.findings import Finding
from unshill.errors import ServiceError
from unshill.stream.settings import WorkerSettings
from unshill.stream.topics import Use

_CONFIGS = ["retention.ms", "retention.bytes", "cleanup.policy"]
_LEAST_DAYS = 3  # A weekend.
_COMPACTED = "a compacted topic refuses a dead letter that has no key. Set cleanup.policy to delete"


def topic_findings(
    admin: KafkaAdminClient, settings: WorkerSettings, uses: Sequence[Use], topics: Mapping[str, Any]
) -> Iterator[Finding]:
    """Of those that exist. `topics` are the broker's descriptions of them."""
    brokers = len(admin.describe_cluster()["brokers"])
    for use in uses:
        if partitions := topics[use.topic]["partitions"]:
            config = _config(admin, use.topic)
            replicas = min(len(partition["replica_nodes"]) for partition in partitions)
            kept = f"keeps records {_duration(config)}" if config else "its retention is hidden from us"
            yield Finding(
                "ok", "topic", f"{use.topic}: partitions {len(partitions)}, replicas {replicas}, {kept}"
            )
            for risk in _risks(config, replicas, brokers, is_snapshots=use.topic == settings.snapshot_topic):
                yield Finding("warning", "topic", f"{use.topic}: {risk}")
            if use.topic == settings.dead_letter_topic and "compact" in config.get("cleanup.policy", ""):
                yield Finding("failed", "topic", f"{use.topic}: {_COMPACTED}", ServiceError.exit_code)


def _risks(config: Mapping[str, str], replicas: int, brokers: int, *, is_snapshots: bool) -> Iterator[str]:
    if _days(config) < _LEAST_DAYS:
        yield f"a reader that is away {_duration(config)} loses records. Raise retention.ms"
    # Only the newest snapshot matters.
    if (size := int(config.get("retention.bytes", -1))) >= 0 and not is_snapshots:
        yield f"retention.bytes drops a partition's oldest records beyond {size:,} bytes, read or not"
    if replicas == 1 and brokers > 1:
        yield "it has one replica, so losing a broker loses records"


def _config(admin: KafkaAdminClient, topic: str) -> dict[str, str]:
    """Empty without the right to describe it, which the worker can do without."""
    with suppress(KafkaError):
        found = admin.describe_configs([ConfigResource("topic", topic, _CONFIGS)], config_filter="all")
        return {name: each["value"] for name, each in found["topic"].get(topic, {}).items() if each["value"]}
    return {}


def _days(config: Mapping[str, str]) -> float:
    milliseconds = int(config.get("retention.ms", -1))
    return inf if milliseconds < 0 or config.get("cleanup.policy") == "compact" else milliseconds / 86_400_000


def _duration(config: Mapping[str, str]) -> str:
    days = _days(config)
    return "for ever" if days == inf else f"for {days:.0f} days" if days >= 2 else f"for {24 * days:.2g} h"
