"""What `unshill demo` does: train, start a broker, and stream reviews through the worker's own loop."""

import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from kafka import OffsetSpec

from unshill.demo.broker import embedded_broker
from unshill.demo.sample import sample_reviews
from unshill.demo.screen import Screen
from unshill.errors import ServiceError
from unshill.records import LabelledReview
from unshill.scorer import Scorer
from unshill.stream.client.producer import Message
from unshill.stream.clients import POLL_MS, Clients
from unshill.stream.failures import explained
from unshill.stream.health import Health
from unshill.stream.lag import list_offsets, partitions_of
from unshill.stream.metrics import Metrics
from unshill.stream.sending import send_reviews
from unshill.stream.settings import WorkerSettings
from unshill.stream.worker import Worker
from unshill_training.progress import bars
from unshill_training.recipe import train
from unshill_training.settings import TrainingSettings

TRAINING_REVIEWS, STREAMED_REVIEWS = 1200, 500
BRIEF_TRAINING = TrainingSettings(word_vectors="none", folds=3, sweeps=100, trees=50, epochs=3)
# So that an abstention and a dead letter show in the metrics.
ODD_RECORDS = (b'{"review_id": "too-short", "text": "Nice."}', b'{"review_id": "broken", "text": ')


def run_tour() -> None:
    logging.disable(logging.WARNING)  # The worker's log would break into the story.
    screen = Screen()
    screen.introduce()
    with TemporaryDirectory() as folder:
        bundle = Path(folder, "model")
        screen.step(f"Training on {TRAINING_REVIEWS:,} model-written reviews")
        train(sample_reviews(TRAINING_REVIEWS, seed=1), bundle, BRIEF_TRAINING, bars)
        stream_sample(bundle, screen)


def stream_sample(bundle: Path, screen: Screen) -> None:
    scorer, metrics = Scorer.load(bundle), Metrics()
    reviews = sample_reviews(STREAMED_REVIEWS, seed=2)
    screen.step(
        f"Streaming {len(reviews):,} new reviews and {len(ODD_RECORDS)} odd records through the worker"
    )
    with embedded_broker(str(bundle)) as (settings, clients):
        screen.broker(settings)
        _send(clients, settings, reviews)
        _work(clients, settings, scorer, metrics, len(reviews) + len(ODD_RECORDS))
        flags = list(_read_flags(clients, settings))
    screen.step(f"Flags read back from {settings.flagged_topic}")
    screen.flags(flags, reviews)
    screen.step("Some of the metrics that the worker serves to Prometheus")
    screen.metrics(metrics.registry)
    screen.conclude()


def _send(clients: Clients, settings: WorkerSettings, reviews: list[LabelledReview]) -> None:
    sum(send_reviews(clients, settings, reviews))
    with explained(settings), closing(clients.producer(settings.transaction_timeout_seconds)) as producer:
        producer.deliver(Message(settings.input_topics[0], None, value) for value in ODD_RECORDS)


def _work(clients: Clients, settings: WorkerSettings, scorer: Scorer, metrics: Metrics, records: int) -> None:
    """Run a worker until it has committed this many records."""
    stopping, worker = Event(), Worker(settings, clients, scorer, metrics, Health(settings.stall_seconds))
    count = metrics.registry.get_sample_value
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(worker.run, stopping)
        try:
            while not stopping.wait(0.1) and (count("unshill_pipeline_seconds_count") or 0) < records:
                if count("unshill_client_restarts_total"):
                    raise ServiceError("the embedded broker failed; run the demo again")
        finally:
            stopping.set()
        outcome.result()


def _read_flags(clients: Clients, settings: WorkerSettings) -> Iterator[dict[str, Any]]:
    with clients.admin() as admin, closing(clients.consumer()) as consumer:
        ends = list_offsets(admin, partitions_of(admin, settings.flagged_topic), OffsetSpec.LATEST)
        consumer.assign(list(ends))
        while not consumer.has_reached(ends):
            yield from (json.loads(record.value) for record in consumer.read(POLL_MS).records)
