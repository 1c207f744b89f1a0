"""The loop: poll, parse, score, publish, commit."""

import logging
from itertools import chain
from threading import Event

from unshill.events.reader import EventReader
from unshill.scorer import Scorer
from unshill.stream.clients import Clients
from unshill.stream.failures import OutageError, TooLargeError
from unshill.stream.health import Health
from unshill.stream.history.live import LiveHistory, with_history_of
from unshill.stream.judging import judge
from unshill.stream.lag import LagMonitor
from unshill.stream.metrics import Metrics
from unshill.stream.output import output_of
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
            self._start_monitors(stopping)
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
        session, settings, history = self._session, self._settings, self._history
        stopwatch = self._metrics.stopwatch()
        self._health.check_in()
        self._metrics.last_turn.set_to_current_time()
        history.check(is_joining=not session.is_open)
        if not session.is_open:
            session.open()

        batch = session.poll()
        self._swap_model()
        if not batch:
            return
        stopwatch.lap("poll")

        parsed = parse(batch, reader)
        stopwatch.lap("parse")

        judged = judge(
            self._scorer, parsed, history.replica, bool(settings.verdicts_topic), settings.audit_rate
        )
        stopwatch.lap("score")

        output = output_of(judged, settings, session.max_message_bytes, reader)
        session.publish([*chain(*output), *history.messages()])
        stopwatch.lap("publish")

        session.commit(batch)
        history.committed()
        stopwatch.lap("commit")
        self._tally.count(batch, judged, output)

    def _start_monitors(self, stopping: Event) -> None:
        clients, settings, metrics = self._clients, self._settings, self._metrics
        LagMonitor(
            clients, settings.group_id, lambda: self._session.assignment or (), metrics, stopping
        ).start()
        if settings.audit_rate:
            PrecisionMonitor(clients, settings, metrics, stopping).start()

    def _swap_model(self) -> None:
        if (offered := self._offered) is not self._scorer:
            log.info("switched models", extra={"model": offered.name, "before": self._scorer.name})
            self._scorer = offered
            self._tally.use_model(offered)
            self._metrics.swaps.inc()

    def _drop_batch(self, outage: OutageError) -> None:
        log.warning("starting the Kafka clients again from the last commit: %s", outage)
        self._metrics.restarts.inc()
        self._history.dropped()
        if isinstance(outage, TooLargeError):
            self._session.halve_message_limits()
        self._session.close()
