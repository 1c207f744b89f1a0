"""The worker's settings. Each field is a flag (`--group-id`) and a variable (`UNSHILL_GROUP_ID`)."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, FilePath, model_validator

from unshill.events.settings import EventSettings
from unshill.history.settings import DEFAULT_CAPACITY, DEFAULT_RETENTION_DAYS, MAX_CAPACITY


def setting_name(field: str) -> str:
    """Spell a field as the user writes it, for messages."""
    return f"--{field.replace('_', '-')} (UNSHILL_{field.upper()})"


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _check_address(address: str) -> str:
    match = re.fullmatch(r"(?:[\w.-]+|\[[\w:.%]+\])(?::(\d+))?", address, re.ASCII)
    if not match or not 0 < int(match[1] or 9092) < 65536:
        raise ValueError("write each broker as host:port, with no scheme or user name")
    return address


def _check_topic(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,249}", name, re.ASCII) or name in (".", ".."):
        raise ValueError("a topic's name has 1 to 249 ASCII letters, digits, '.', '_' or '-'")
    return name


CommaSeparated = BeforeValidator(_split_commas)
Address = Annotated[str, AfterValidator(_check_address)]
Topic = Annotated[str, AfterValidator(_check_topic)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
type Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"]


class ConnectionSettings(BaseModel):
    """How to reach Kafka and log in."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    bootstrap_servers: Annotated[tuple[Address, ...], CommaSeparated] = Field(
        ("127.0.0.1:9092",), min_length=1, description="Brokers to connect to: host:port, comma-separated."
    )
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = Field(
        "PLAINTEXT", description="The protocol of the brokers' listener. SSL means TLS."
    )
    ssl_ca_file: FilePath | None = Field(
        None, description="PEM certificates that the brokers' must chain to. Default: the system's."
    )
    ssl_cert_file: FilePath | None = Field(None, description="Our PEM certificate, for mutual TLS.")
    ssl_key_file: FilePath | None = Field(
        None, description="Our PEM key, unless the certificate file holds it."
    )
    ssl_key_password_file: FilePath | None = Field(None, description="File that holds the key's password.")
    sasl_mechanism: Mechanism | None = Field(None, description="How to log in under a SASL protocol.")
    sasl_username: str | None = Field(None, description="User name, or the OAuth client's id.")
    sasl_password_file: FilePath | None = Field(
        None, description="File that holds the password, or the OAuth client's secret."
    )
    oauth_token_file: FilePath | None = Field(
        None, description="File that holds an OAUTHBEARER token. It is read again at each login."
    )
    oauth_token_url: str | None = Field(
        None, description="Endpoint that grants OAUTHBEARER tokens for client credentials."
    )
    oauth_scope: str | None = Field(None, description="Scope to ask the token endpoint for.")
    connect_timeout_seconds: float = Field(
        15, ge=1, description="How long a command waits for Kafka when it starts."
    )


class TopicSettings(ConnectionSettings):
    """The connection, and the topics that Unshill reads and writes."""

    input_topics: Annotated[tuple[Topic, ...], CommaSeparated] = Field(
        ("reviews",), min_length=1, description="Topics to read reviews from, comma-separated."
    )
    input_pattern: re.Pattern[str] | None = Field(
        None,
        description="Read instead every topic whose whole name matches this regular expression, "
        "except Unshill's own.",
    )
    flagged_topic: Topic = Field("reviews.flagged", description="Topic for flags.")
    dead_letter_topic: Topic = Field(
        "reviews.dead-letter", description="Topic for records that cannot be scored."
    )
    verdicts_topic: Topic | None = Field(
        None, description="Topic for every verdict, for sites that hold a review until it has passed."
    )
    audit_topic: Topic = Field("reviews.audit", description="Topic for a sample of the reviews not flagged.")
    audit_rate: float = Field(
        0.01,
        ge=0,
        le=1,
        description="The share of them in the sample. 0 also stops measuring the precision of flags.",
    )
    labels_topic: Topic = Field("reviews.labels", description="Topic that moderators' labels come on.")
    history: bool = Field(
        False,
        description="Keep history even if the model uses none, so that a later model can. It needs a key.",
    )
    activity_topic: Topic = Field("reviews.activity", description="Topic for history. It has one partition.")
    snapshot_topic: Topic = Field(
        "reviews.snapshots", description="Topic for snapshots of the history. It has one partition."
    )
    history_retention_days: int = Field(
        DEFAULT_RETENTION_DAYS, ge=1, le=36_500, description="How long history remembers a review."
    )
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = Field(
        "lz4", description="Codec for what Unshill writes. It reads all of them."
    )

    @property
    def own_topics(self) -> dict[str, str]:
        """The topics that Unshill writes, by the name of their setting."""
        fields = ["flagged_topic", "dead_letter_topic", "verdicts_topic"]
        if self.audit_rate:
            fields.append("audit_topic")
        if self.history:
            fields += ["activity_topic", "snapshot_topic"]
        return {field: topic for field in fields if (topic := getattr(self, field))}

    @property
    def reserved_topics(self) -> dict[str, str]:
        """Those, and the others that never hold reviews."""
        fields = ("audit_topic", "labels_topic", "activity_topic", "snapshot_topic")
        return self.own_topics | {field: getattr(self, field) for field in fields}

    @model_validator(mode="after")
    def _topics_are_distinct(self) -> Self:
        if self.input_pattern and "input_topics" in self.model_fields_set:
            raise ValueError(
                f"give {setting_name('input_topics')} or {setting_name('input_pattern')}, not both"
            )
        uses = {} if self.input_pattern else dict.fromkeys(self.input_topics, "input_topics")
        for field, topic in self.reserved_topics.items():
            if uses.setdefault(topic, field) != field:
                raise ValueError(f"{setting_name(field)} and {setting_name(uses[topic])} both name '{topic}'")
        return self


class HistoryTopicSettings(TopicSettings):
    """The topics, and how ids are written to the history."""

    history_key_file: FilePath | None = Field(
        None, description="File that holds the secret with which history hashes ids. All workers share it."
    )
    history_links: Annotated[tuple[Name, ...], CommaSeparated] = Field(
        (), description="Further id fields for history to follow, comma-separated. A worker adds its model's."
    )


class GroupSettings(TopicSettings):
    """The topics, and how progress through them is committed."""

    group_id: Name = Field("unshill", description="Consumer group. Transactional ids start with it too.")
    delivery: Literal["exactly-once", "at-least-once"] = Field(
        "exactly-once",
        description="At-least-once is for brokers without transactions: a failure may then double a flag.",
    )
    batch_size: int = Field(2000, ge=1, le=100_000, description="Most records in one batch and transaction.")
    batch_bytes: int = Field(
        256 << 10,
        ge=1,
        description="A batch ends once its records hold this much. Scoring takes 40 times more.",
    )
    session_timeout_seconds: float = Field(
        10, ge=1, description="How long a dead worker keeps its partitions."
    )
    transaction_timeout_seconds: float = Field(
        10, ge=1, description="How long a batch may take to commit, and a dead worker's may hold up readers."
    )


class WorkerSettings(EventSettings, HistoryTopicSettings, GroupSettings):
    """Everything that `unshill run` takes."""

    model: str = Field(
        min_length=1,
        description="A bundle, or a model store to follow: a folder, or a URL such as s3://bucket/models.",
    )
    model_poll_seconds: float = Field(10, ge=0.1, description="How often to ask the store for a new model.")
    history_capacity: int = Field(
        DEFAULT_CAPACITY,
        ge=1000,
        le=MAX_CAPACITY,
        description="Most reviews in the history. The oldest leave.",
    )
    history_snapshot_records: int = Field(
        100_000, ge=1, description="Records between snapshots. Fewer make starts quicker, and write more."
    )
    metrics_host: str = Field("0.0.0.0", description="Address that serves /metrics, /healthz and /readyz.")
    metrics_port: int = Field(9464, ge=0, le=65535, description="Their port. 0 picks a free one and logs it.")
    stall_seconds: float = Field(
        120, ge=1, description="/healthz fails when one turn of the loop takes longer than this."
    )
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = Field("INFO", description="Least level to log.")
