"""Kafka to Kafka, exactly once, with default settings on one Apache Kafka broker."""

import json
import re
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.speed import inputs
from benchmarks.speed.plain_training import plain_stack_file
from benchmarks.speed.timing import row
from tests.support.kafka_broker import Cluster, wait_for
from tests.support.kafka_topics import Topics
from tests.support.kafka_worker import WorkerProcess
from unshill import Scorer

_PEERS_PYTHON = Path(__file__).parents[2] / ".tools" / "peers" / "bin" / "python"
_REVIEWS = "unshill_reviews_total"


def encoded(texts: list[str]) -> list[bytes]:
    return [json.dumps(event).encode() for event in inputs.events(texts, len(texts))]


def producer(topics: Topics) -> Producer:
    """librdkafka makes the load and reads the flags, to leave the cores to the worker and broker."""
    return Producer(
        {
            "bootstrap.servers": topics.cluster.bootstrap_servers,
            "linger.ms": 2,
            "delivery.report.only.error": True,
        }
    )


def filled(cluster: Cluster, texts: list[str], count: int) -> Topics:
    topics = Topics(cluster)
    sender = producer(topics)
    for number, value in enumerate(islice(cycle(encoded(texts)), count)):
        sender.produce(topics.input, value, partition=number % 2)
        if number % 10_000 == 0:
            sender.flush()
    sender.flush()
    return topics


def worker_on(topics: Topics, folder: Path) -> WorkerProcess:
    return WorkerProcess(topics.env | {"UNSHILL_MODEL": inputs.bundle()}, folder / "worker.log")


def drain(topics: Topics, folder: Path, count: int) -> tuple[float, float, int]:
    """Reviews a processor second and a second of the clock, once under way, and the peak memory in MB."""
    with worker_on(topics, folder) as worker:
        worker.wait_ready()
        samples = []
        while not samples or samples[-1][0] < count:
            samples.append(
                (worker.metric(_REVIEWS), worker.metric("process_cpu_seconds_total"), time.monotonic())
            )
            time.sleep(0.5)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())
    busy = [sample for sample in samples if 0 < sample[0] < count]
    reviews, processor, clock = np.subtract(busy[-1], busy[0])
    return reviews / processor, reviews / clock, int(peak[1]) // 1024


def peer(python: object, module: str, topics: Topics, model: Path, count: int) -> float:
    arguments = topics.cluster.bootstrap_servers, topics.input, topics.flagged, model, count
    return float(
        subprocess.check_output([*map(str, (python, "-m", f"benchmarks.speed.{module}", *arguments))])
    )


def latencies(topics: Topics, texts: list[str], rate: float, seconds: float) -> list[float]:
    """Milliseconds from when each flagged review was due to be produced until a reader has its flag."""
    settings = {"isolation.level": "read_committed", "fetch.wait.max.ms": 100, "group.id": "latency"}
    reader, sender = (
        Consumer({"bootstrap.servers": topics.cluster.bootstrap_servers} | settings),
        producer(topics),
    )
    reader.assign([TopicPartition(topics.flagged, partition, OFFSET_END) for partition in range(2)])
    reader.poll(1)
    values, found, sent, start = cycle(list(map(json.dumps, texts))), [], 0, time.monotonic()
    while (now := time.monotonic() - start) < seconds + 2:
        while sent < min(now, seconds) * rate:
            sender.produce(topics.input, f'{{"review_id":{sent},"text":{next(values)}}}')
            sent += 1
        for flag in reader.consume(1000, timeout=0.002):
            found.append(1000 * (time.monotonic() - start - int(flag.key()) / rate))
    sender.flush()
    reader.close()
    return found


def main() -> None:
    texts, bundle = inputs.unseen("li2014"), inputs.bundle()
    fakes = [review for review in inputs.corpus("li2014") if review.label == "deceptive"]
    verdicts = Scorer.load(bundle).score(fakes)
    flagged = [fake.text for fake, verdict in zip(fakes, verdicts, strict=True) if verdict.decision == "flag"]
    with TemporaryDirectory() as name, Cluster(folder := Path(name)) as cluster:
        row("Kafka to Kafka", "Reviews a processor second", "Ours is", "MB")
        ours, peak_load, megabytes = drain(topics := filled(cluster, texts, 200_000), folder, 200_000)
        row(f"`unshill run`, {peak_load:,.0f} a second by the clock", round(ours), "", megabytes)
        rate, _, megabytes = drain(filled(cluster, flagged, 80_000), folder, 80_000)
        row("the same, nothing but flags", round(rate), f"{ours / rate:.2f}×", megabytes)
        rate = peer(sys.executable, "plain_loop", topics, plain_stack_file(), 4_000)
        row("the plain stack in a kafka-python loop", round(rate), f"{ours / rate:.1f}×", "")
        rate = peer(_PEERS_PYTHON, "quix_application", topics, bundle, 20_000)
        row("our Scorer in Quix Streams", round(rate), f"{ours / rate:.1f}×", "")

        with worker_on(topics := Topics(cluster), folder) as worker:
            worker.wait_ready()
            latencies(topics, texts, peak_load / 4, seconds=10)  # joins the group, and warms the broker
            wait_for(lambda: worker.metric(_REVIEWS), "the first review")
            print()
            row("Produced to flag visible", "Flags", "Median, ms", "p99, ms")
            for own, rate, seconds in ((texts, peak_load / 2, 30), (flagged, 1, 100)):
                found = latencies(topics, own, rate, seconds)
                row(f"{rate:,.0f} a second", len(found), *np.percentile(found, [50, 99]).tolist())
