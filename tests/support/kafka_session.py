"""The worker's own parts, run inside the test's process with short timeouts."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event
from types import SimpleNamespace

from tests.support.kafka_broker import wait_for
from unshill.stream.clients import Clients
from unshill.stream.health import Health
from unshill.stream.metrics import Metrics
from unshill.stream.session import Session
from unshill.stream.settings import WorkerSettings
from unshill.stream.topics import worker_uses


def settings_for(topics, **changes):
    fields = {"model": "unused", "connect_timeout_seconds": 60, **topics.settings, **changes}
    return WorkerSettings(**{name: value for name, value in fields.items() if value is not None})


@contextmanager
def open_session(topics, **changes):
    settings = settings_for(topics, **changes)
    with closing(
        Session(Clients(settings), settings, worker_uses(settings), Health(settings.stall_seconds))
    ) as session:
        session.open()
        yield session


def poll_records(session):
    """The next batch that holds records."""
    return wait_for(lambda: (batch := session.poll()) and batch.records and batch, "records")


@contextmanager
def running(topics, scorer, **changes):
    """A worker in a thread. Leaving the block stops it, and raises whatever it raised."""
    from unshill.stream.worker import Worker

    settings, metrics, stopping = settings_for(topics, **changes), Metrics(), Event()
    health = Health(settings.stall_seconds)

    def metric(name, **labels):
        samples = (sample for family in metrics.registry.collect() for sample in family.samples)
        return sum(
            each.value for each in samples if each.name == name and labels.items() <= each.labels.items()
        )

    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(Worker(settings, Clients(settings), scorer, metrics, health).run, stopping)
        try:
            wait_for(lambda: health.is_ready or outcome.done(), "the worker to start")
            if outcome.done():
                outcome.result()
            yield SimpleNamespace(
                metric=metric, metrics=metrics, health=health, stopping=stopping, outcome=outcome
            )
        finally:
            stopping.set()
        outcome.result()


def consume(topics, scorer, **changes):
    """Run a worker until it has committed all of the input. Return it, stopped, for its metrics."""
    with running(topics, scorer, **changes) as worker:
        topics.wait_until_consumed()
    return worker


def flags_on(topics):
    return [json.loads(record.value) for record in topics.read(topics.flagged)]


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)
