"""The steps of `unshill check`. One that depends on a failed one is left out."""

from collections.abc import Iterator
from contextlib import closing
from time import monotonic, sleep

from kafka import TopicPartition

from unshill.check.findings import Finding, attempt
from unshill.check.records import record_findings
from unshill.check.topics import topic_findings
from unshill.errors import ServiceError
from unshill.events.registry import Registry
from unshill.scorer import Scorer
from unshill.store.files import Files
from unshill.store.opening import local_bundle
from unshill.stream.clients import Clients
from unshill.stream.failures import OutageError
from unshill.stream.health import Health
from unshill.stream.history.live import with_history_of
from unshill.stream.history.opening import check_ordered
from unshill.stream.history.writing import ActivityWriter
from unshill.stream.lag import measure_lag
from unshill.stream.session import RETRY_SECONDS, Session
from unshill.stream.settings import WorkerSettings, setting_name
from unshill.stream.tailing import readable_partitions
from unshill.stream.topics import Use, check_topics, input_pattern, matching_uses, worker_uses


class Check:
    """It writes no record, commits no offset, and does not join the group, so it is safe beside a worker."""

    def __init__(self, settings: WorkerSettings) -> None:
        self._settings, self._clients = settings, Clients(settings)
        self._scorer: Scorer | None = None
        self._inputs: list[TopicPartition] = []

    def run(self, records: int) -> Iterator[Finding]:
        yield from attempt("model", self._model())
        can_decode = yield from attempt("registry", self._registry())
        if not (yield from attempt("broker", self._broker())):
            return
        if (yield from attempt("topics", self._topics())):
            yield from attempt("delivery", self._delivery())
            yield from attempt("history", self._history())
        if self._inputs:
            yield from attempt("group", self._group())
        if self._inputs and records and can_decode:
            step = record_findings(self._clients, self._settings, self._inputs, records, self._scorer)
            yield from attempt("records", step)

    def _model(self) -> Iterator[Finding]:
        with local_bundle(Files(self._settings.model)) as folder:
            self._scorer = Scorer.load(folder)
        self._settings = with_history_of(self._scorer, self._settings)
        manifest = self._scorer.manifest
        rate = f"{100 * manifest.calibration.false_flag_rate:.3g}%"
        yield Finding("ok", "model", f"{manifest.name}: {', '.join(manifest.signals)}; {rate} false flags")
        for warning in manifest.calibration.warnings:
            yield Finding("warning", "model", warning)

    def _registry(self) -> Iterator[Finding]:
        if url := self._settings.schema_registry_url:
            Registry(self._settings).check()
            yield Finding("ok", "registry", url)

    def _broker(self) -> Iterator[Finding]:
        settings = self._settings
        with self._clients.admin() as admin:
            brokers = [f"{each['host']}:{each['port']}" for each in admin.describe_cluster()["brokers"]]
        login = f", logged in with {settings.sasl_mechanism}" if settings.sasl_mechanism else ""
        yield Finding(
            "ok", "broker", f"{', '.join(sorted(brokers))} over {settings.security_protocol}{login}"
        )

    def _topics(self) -> Iterator[Finding]:
        settings, pattern = self._settings, input_pattern(self._settings)
        with self._clients.admin() as admin:
            uses = (matching_uses(admin, pattern) if pattern else []) + worker_uses(settings)
            topics = {topic["name"]: topic for topic in admin.describe_topics([use.topic for use in uses])}
            self._inputs = [
                TopicPartition(use.topic, partition["partition_index"])
                for use in uses
                if use.operation == "READ"
                for partition in topics[use.topic]["partitions"]
            ]
            yield from topic_findings(admin, settings, uses, topics)
            check_topics(admin, uses)

    def _delivery(self) -> Iterator[Finding]:
        settings = self._settings
        # Only a poll would join the group.
        session = Session(self._clients, settings, worker_uses(settings), Health(settings.stall_seconds))
        with closing(session):
            session.open()
        if settings.delivery == "exactly-once":
            yield Finding("ok", "delivery", "exactly once: the cluster offers transactions")
        else:
            yield Finding("ok", "delivery", "at least once: a failure may double a flag")

    def _history(self) -> Iterator[Finding]:
        settings = self._settings
        if settings.history:
            ActivityWriter(self._clients, settings)  # It refuses a key that is not the topic's.
            with self._clients.admin() as admin:
                check_ordered(admin, [Use(settings.snapshot_topic, "READ", setting_name("snapshot_topic"))])
            readable_partitions(self._clients, settings, "labels_topic")
            yield Finding("ok", "history", f"the key fits '{settings.activity_topic}'")
        if settings.audit_rate:
            try:
                readable_partitions(self._clients, settings, "labels_topic", "flagged_topic")
            except ServiceError as error:
                yield Finding("warning", "labels", f"the precision of flags cannot be measured: {error}")

    def _group(self) -> Iterator[Finding]:
        group = self._settings.group_id
        yield Finding("ok", "group", f"'{group}' has {self._lag():,} offsets to read")

    def _lag(self) -> int:
        """A new cluster's coordinator is still loading when first asked, and the client asks only once."""
        deadline = monotonic() + self._settings.connect_timeout_seconds
        while True:
            try:
                with self._clients.admin() as admin:
                    return sum(measure_lag(admin, self._settings.group_id, self._inputs).values())
            except OutageError:
                if monotonic() >= deadline:
                    raise
                sleep(RETRY_SECONDS)
