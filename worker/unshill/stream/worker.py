"""The loop: poll, parse, score, publish, commit."""

import logging
from threading import Event

from unshill.events.reader import EventReader
from unshill.scorer import Scorer
from unshill.stream.client.producer import Message
from unshill.stream.clients import Clients
from unshill.stream.dead_letters import dead_letter_message
from unshill.stream.failures import OutageError, TooLargeError
from unshill.stream.flags import audit_message, flag_message, verdict_message
from unshill.stream.health import Health
from unshill.stream.history.live import LiveHistory, with_history_of
from unshill.stream.judging import Judged, judge
from unshill.stream.lag import LagMonitor
from unshill.stream.metrics import Metrics
from unshill.stream.parsing import parse
from unshill.stream.precision import PrecisionMonitor
from unshill.stream.session import RETRY_SECONDS, Session
from unshill.stream.settings import WorkerSettings
from unshill.stream.tally import Tally
from unshill.stream.topics import worker_uses

log = logging.getLogger(__name__)


class Worker:
    """Takes a scorer that is already warm, so that it never holds partitions that it cannot serve."""

    def __init__(
        self, settings: WorkerSettings, clients: Clients, scorer: Scorer, metrics: Metrics, health: Health
    ) -> None:
        settings = with_history_of(scorer, settings)
        self._settings, self._clients, self._scorer = settings, clients, scorer
        self._metrics, self._health = metrics, health
        self._tally = Tally(metrics, scorer)
        self._session = Session(clients, settings, worker_uses(settings), health)
        self._offered = scorer
        self._history = LiveHistory(clients, settings, metrics, self._session)

    def offer(self, scorer: Scorer) -> None:
        """Use this warm model from the next batch on. Any thread may call it.

        Raises `SettingError` if it needs history that this worker does not keep.
        """
        self._history.check_serves(scorer)
        self._offered = scorer

    def run(self, stopping: Event) -> None:
        """Work until `stopping` is set, and finish the batch in hand.

        Any failure at the start raises. Later, an outage is waited out, and only a refusal raises.
        """
        reader = EventReader(self._settings, self._settings.stall_seconds / 4, stopping)
        try:
            self._history.start(stopping)
            if stopping.is_set():
                return
            self._session.open()
            LagMonitor(
                self._clients,
                self._settings.group_id,
                lambda: self._session.assignment or (),
                self._metrics,
                stopping,
            ).start()
            if self._settings.audit_rate:
                PrecisionMonitor(self._clients, self._settings, self._metrics, stopping).start()
            self._health.is_ready = True
            log.info("started", extra={"model": self._scorer.name, "delivery": self._settings.delivery})
            while not stopping.is_set():
                try:
                    self._turn(reader)
                except OutageError as outage:
                    self._drop_batch(outage)
                    stopping.wait(RETRY_SECONDS)
        finally:
            self._health.is_ready = False
            stopping.set()
            self._session.close()

    def _turn(self, reader: EventReader) -> None:
        session, settings, stopwatch = self._session, self._settings, self._metrics.stopwatch()
        self._metrics.last_turn.set_to_current_time()
        self._history.check(is_joining=not session.is_open)
        if not session.is_open:
            session.open()

        batch = session.poll()
        self._swap_model()
        if not batch:
            return
        stopwatch.lap("poll")

        parsed = parse(batch, reader)
        stopwatch.lap("parse")

        every_verdict = bool(settings.verdicts_topic)
        judged = judge(
            self._scorer,
            parsed,
            self._history.replica,
            every_verdict=every_verdict,
            audit_rate=settings.audit_rate,
        )
        stopwatch.lap("score")

        topic, limit = settings.flagged_topic, session.max_message_bytes[settings.flagged_topic]
        flags = [flag_message(record, verdict, topic, limit, reader) for record, verdict in judged.flags]
        topic, limit = settings.dead_letter_topic, session.max_message_bytes[settings.dead_letter_topic]
        dead_letters = [dead_letter_message(rejection, topic, limit) for rejection in judged.rejections]
        others = self._audit_messages(judged, reader) + self._verdict_messages(judged)
        session.publish(flags + dead_letters + others + self._history.messages())
        stopwatch.lap("publish")

        session.commit(batch)
        self._history.committed()
        stopwatch.lap("commit")
        self._tally.count(batch, judged, flags, dead_letters)

    def _swap_model(self) -> None:
        if (offered := self._offered) is not self._scorer:
            log.info("switched models", extra={"model": offered.name, "before": self._scorer.name})
            self._scorer = offered
            self._tally.use_model(offered)
            self._metrics.swaps.inc()

    def _audit_messages(self, judged: Judged, reader: EventReader) -> list[Message]:
        topic, rate, limits = self._settings.audit_topic, judged.audit_rate, self._session.max_message_bytes
        return [audit_message(*audit, topic, limits[topic], reader, rate) for audit in judged.audits]

    def _verdict_messages(self, judged: Judged) -> list[Message]:
        if not (topic := self._settings.verdicts_topic):
            return []
        limit = self._session.max_message_bytes[topic]
        return [verdict_message(record, verdict, topic, limit) for record, verdict in judged.verdicts]

    def _drop_batch(self, outage: OutageError) -> None:
        log.warning("starting the Kafka clients again from the last commit: %s", outage)
        self._metrics.restarts.inc()
        self._history.dropped()
        if isinstance(outage, TooLargeError):
            self._session.halve_message_limits()
        self._session.close()
