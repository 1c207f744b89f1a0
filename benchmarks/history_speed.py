"""What history costs: CPU time for each review, and the memory and restore time of a full history.

Needs the public corpora, and Java for Apache Kafka.
"""

import gc
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import click
import numpy as np

from benchmarks.corpora import load
from tests.support.kafka_broker import Cluster
from tests.support.kafka_history import KEY, keep_history
from tests.support.kafka_session import settings_for
from tests.support.kafka_topics import Topics
from unshill.history.activity import DATED, FACTS, Activity
from unshill.history.rehearsal import rehearse
from unshill.history.signatures import AGREEMENT, VALUES
from unshill.history.store import History
from unshill.scorer import Scorer
from unshill.stream.clients import Clients
from unshill.stream.history.follower import Follower
from unshill.stream.history.replica import Replica
from unshill.stream.metrics import Metrics
from unshill.stream.settings import WorkerSettings
from unshill.text.tokeniser import tokenise

BATCH, ID_BYTES = 2_000, 12


@click.group()
def main() -> None:
    """Measure history's speed or size."""


@main.command()
@click.option(
    "--model", type=click.Path(exists=True), help="A bundle of yelpzip_no_text. Default: train one."
)
def review(model: str | None) -> None:
    """The last reviews of yelpzip_no_text, given the texts of li2014, against a history of the others."""
    rows, texts = load("yelpzip_no_text"), [row.text or "" for row in load("li2014")]
    past, timed = rows[: -len(texts)], rows[-len(texts) :]
    with TemporaryDirectory() as folder:
        if not model:
            from unshill_training.recipe import train
            from unshill_training.settings import TrainingSettings

            train(past, Path(model := f"{folder}/bundle"), TrainingSettings())
        scorer = Scorer.load(model)
    history, tokens = scorer.new_history(), tokenise(texts)
    history.seed(past)
    gc.freeze()
    activity = history.describe(timed, tokens)
    with history.preview(activity) as seen:
        features = seen.features

    def enter(measured: int) -> None:
        with history.preview(
            activity.take(np.arange(measured)), [activity.take(np.arange(measured, len(timed)))]
        ):
            pass

    steps = {
        "Hash ids and sign the text": lambda: history.describe(timed, tokens),
        "Features": lambda: enter(len(timed)),
        "Trees and rules": lambda: scorer._history.judge(features, None),  # type: ignore[union-attr]
        "Add to the tables": lambda: enter(0),
    }
    total = 0.0
    for name, step in steps.items():
        laps = []
        for _ in range(15):
            started = time.process_time()
            step()
            laps.append((time.process_time() - started) / len(timed) * 1e6)
        total += np.median(laps)
        print(f"{name:28} {np.median(laps):5.1f} µs")
    print(f"{'All':28} {total:5.1f} µs")


@main.command()
@click.option("--reviews", default=10_000_000)
def restore(reviews: int) -> None:
    """Write a snapshot of made-up reviews, each with a text, and restore it in a new process."""
    with TemporaryDirectory() as folder, Cluster(Path(folder) / "kafka") as cluster:
        topics = Topics(cluster)
        settings = settings_for(topics, **keep_history(topics, Path(folder)))
        follower = Follower(Clients(settings), settings, Metrics(), Event(), lambda: False)
        follower.catch_up()
        history, started = History(secret=KEY.encode()), time.process_time()
        for start in range(0, reviews, 100_000):
            history.add(made_up(start, 100_000, reviews))
        print(f"Added {len(history):,} reviews in {time.process_time() - started:.0f} s of CPU")
        with history.preview(batch := made_up(reviews, BATCH, reviews)):
            started = time.process_time()
        with history.preview(made_up(reviews + BATCH, BATCH, reviews)):
            print(f"Features at this size: {(time.process_time() - started) / len(batch.facts) * 1e6:.1f} µs")
        started = time.monotonic()
        assert follower._snapshots.write(Replica(history, Metrics()), {}, lambda: True)
        print(f"Wrote the snapshot in {time.monotonic() - started:.0f} s")
        del history
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(restored, settings).result())


def restored(settings: WorkerSettings) -> str:
    rehearse()
    before, wall, cpu = resident(), time.monotonic(), time.process_time()
    follower = Follower(Clients(settings), settings, Metrics(), Event(), lambda: False)
    follower.catch_up()
    return (
        f"Restored {len(follower.replica.history):,} in {time.monotonic() - wall:.1f} s "
        f"({time.process_time() - cpu:.1f} s of CPU). Memory grew by {(resident() - before) / 1e6:.0f} MB."
    )


def resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def made_up(start: int, count: int, reviews: int) -> Activity:
    """An account for every three reviews, and a product for every hundred."""
    random = np.random.default_rng(start)
    numbers = [
        start + np.arange(count),
        random.integers(reviews // 3, size=count),
        random.integers(reviews // 100, size=count),
    ]
    keys = (np.column_stack(numbers).astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    facts = np.zeros(count, FACTS)
    facts["time"], facts["rating"], facts["flags"] = 1_600_000_000 + 10 * numbers[0], 400, DATED
    facts["id_length"], facts["agreement"] = ID_BYTES, AGREEMENT
    signatures = random.integers(2**16, size=(count, VALUES), dtype=np.uint16)
    return Activity(keys, facts, signatures, random.integers(48, 58, count * ID_BYTES, np.uint8))


if __name__ == "__main__":
    main()
