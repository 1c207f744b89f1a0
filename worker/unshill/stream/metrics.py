"""Every metric that the worker serves. Each help text ends with what to do when it looks wrong."""

from collections.abc import Iterator
from time import perf_counter
from typing import get_args, override

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from unshill.events.outcomes import Skip
from unshill.records import Decision
from unshill.store.report import LabelCounts, Outcome

DEAD_LETTER_CAUSES = (
    "undecodable",
    "too_large",
    "invalid_json",
    "invalid_avro",
    "unknown_schema",
    "invalid_review",
    "scorer_error",
)
STAGES = ("poll", "parse", "score", "publish", "commit")
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
SCORES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class BatchHistogram(Collector):
    """A histogram that takes a whole array at once, where `Histogram.observe` costs a lock a value."""

    def __init__(self, name: str, help_text: str, edges: tuple[float, ...]) -> None:
        self._name, self._help, self._edges = name, help_text, np.array([*edges, np.inf])
        self._counts_and_sum = np.zeros(len(self._edges), np.int64), 0.0

    def observe(self, values: NDArray[np.float64]) -> None:
        counts, total = self._counts_and_sum
        added = np.bincount(np.searchsorted(self._edges, values), minlength=len(counts))
        self._counts_and_sum = counts + added, total + float(values.sum())  # One store, so no torn scrape.

    @override
    def collect(self) -> Iterator[HistogramMetricFamily]:
        counts, total = self._counts_and_sum
        buckets = list(zip(map(floatToGoString, self._edges), counts.cumsum().tolist(), strict=True))
        yield HistogramMetricFamily(self._name, self._help, buckets, total)


class Stopwatch:
    """Times the stages of one batch, each from the end of the last."""

    def __init__(self, stage_seconds: Histogram) -> None:
        self._stage_seconds, self._last = stage_seconds, perf_counter()

    def lap(self, stage: str) -> None:
        started, self._last = self._last, perf_counter()
        self._stage_seconds.labels(stage).observe(self._last - started)


class Metrics:
    """One worker's metrics. Those that count records move only when their batch has committed."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.reviews = self._counter(
            "reviews",
            "Reviews judged, by decision. If the share of flags jumps or vanishes, look at drift.",
            decision=get_args(Decision.__value__),
        )
        self.abstentions = self._counter(
            "abstentions",
            "Abstentions, by reason code. If they rise, check the producer's text field and its language.",
            reason=(),
        )
        self.dead_letters = self._counter(
            "dead_letters",
            "Records dead-lettered, by cause. Read their unshill.error header, fix it, and replay them.",
            cause=DEAD_LETTER_CAUSES,
        )
        self.skipped = self._counter(
            "skipped_records", "Records that hold no new review, by kind. No action.", kind=tuple(Skip)
        )
        self.cut_down = self._counter(
            "cut_down_messages",
            "Messages cut down to fit their topic. If that is common, raise its max.message.bytes.",
            kind=("flag", "dead_letter"),
        )
        self.expired = self._counter(
            "expired_records",
            "Offsets that retention deleted before they were read. Lengthen retention or add workers.",
        )
        self.restarts = self._counter(
            "client_restarts",
            "Times the Kafka clients were rebuilt after a failure. Nothing is lost; the log has the cause.",
        )
        self.dead_letter_share = self._gauge(
            "recent_dead_letter_ratio",
            "Share of the last 1,000 records that were dead-lettered. Near 1, a producer changed its schema.",
        )
        self.score_drift = self._gauge(
            "score_drift",
            "Population stability index of the last 5,000 scores against the model's held-out ones; "
            "0 until there are 500. Above 0.25, calibrate or retrain.",
        )
        self.unknown_words = self._gauge(
            "recent_unknown_word_ratio",
            "Share of words that the model does not know in the last 5,000 reviews; 0 until there are 500. "
            "Far above the reference, retrain on this site's text.",
        )
        self.reference_unknown_words = self._gauge(
            "reference_unknown_word_ratio", "That share in the model's held-out reviews. For comparison."
        )
        self.model = self._gauge(
            "model_info", "1 for the model in use. Replicas should agree outside a rollout.", "model"
        )
        self.lag = self._gauge(
            "lag_records",
            "Offsets from the group's commit to the end of each of this worker's partitions, asked of Kafka "
            "apart from the loop. If it grows, add workers.",
            "topic",
            "partition",
        )
        self.partitions = self._gauge(
            "assigned_partitions", "Partitions that this worker holds. At 0 for long, add partitions."
        )
        self.kafka_up = self._gauge(
            "kafka_up", "1 if Kafka answered the last request for lag. At 0, check brokers and network."
        )
        self.last_turn = self._gauge(
            "last_turn_timestamp_seconds",
            "When the loop last came round, with or without records. If it is old, restart the worker.",
        )
        self.last_commit = self._gauge(
            "last_commit_timestamp_seconds",
            "When a batch last committed, or 0. If it is old and there is lag, read the log.",
        )
        self.stage_seconds = Histogram(
            "unshill_stage_seconds",
            "Time that a batch spent in each stage; poll includes waiting. A slow commit points at Kafka.",
            ["stage"],
            buckets=SECONDS,
            registry=self.registry,
        )
        for stage in STAGES:
            self.stage_seconds.labels(stage)
        self.scores = self._batch_histogram(
            "score", "Scores of the reviews judged. If their shape moves, look at drift.", SCORES
        )
        self.pipeline_seconds = self._batch_histogram(
            "pipeline_seconds",
            "Time from a record's Kafka timestamp to its batch's commit. If it is long, look at lag.",
            (*SECONDS[3:], 60, 300, 900, 3600, 21600, 86400),
        )
        self._define_history()
        self._define_learning()

    def _define_history(self) -> None:
        self.history_reviews = self._gauge(
            "history_reviews", "Reviews in this worker's history. Replicas should agree; at 0, seed it."
        )
        self.history_lag = self._gauge(
            "history_lag_records",
            "Activity and labels that this worker has yet to read. If it stays high, read the log.",
        )
        self.history_snapshots = self._counter(
            "history_snapshots", "Snapshots that this worker wrote. If none does for a day, read the logs."
        )
        self.history_skipped = self._counter(
            "history_skipped_records",
            "Activity and labels that history could not use. Check their producer, and the workers' key.",
            cause=("invalid_label", "invalid_activity", "other_key"),
        )

    def _define_learning(self) -> None:
        self.swaps = self._counter("model_swaps", "Times a new model took over between batches. No action.")
        self.load_failed = self._gauge(
            "model_load_failed",
            "1 while the store points to a model that this worker cannot load. Read the log, and roll back.",
        )
        self.store_up = self._gauge(
            "model_store_up", "0 while the model store does not answer. Check it and our credentials."
        )
        self.store_up.set(1)
        self.audit_rows = self._counter(
            "audit_rows", "Reviews put in the audit sample. If too many, lower the audit rate."
        )
        self.flag_precision = self._gauge(
            "flag_precision",
            "Share of the last 1,000 labelled flags that are deceptive; NaN while there is none. "
            "If it falls after a promotion, roll back.",
        )
        self.flag_precision.set(np.nan)
        self.labelled_flags = self._gauge(
            "labelled_flags", "How many flags that share rests on. At 0, check the labels topic."
        )
        self.retrain_run = self._gauge(
            "retrain_last_run_timestamp_seconds", "When retraining last ended, or 0. If old, check its job."
        )
        self.retrain_success = self._gauge(
            "retrain_last_success_timestamp_seconds",
            "When retraining last ended without failing, or 0. If it is old, read the job's log.",
        )
        self.retrain_outcome = self._gauge(
            "retrain_outcome", "1 for how retraining last ended. `unshill versions` says why.", "outcome"
        )
        for outcome in get_args(Outcome.__value__):
            self.retrain_outcome.labels(outcome)
        self.retrain_labels = self._gauge(
            "retrain_labels", "Labels at the last retraining. If many are unmatched, check their ids.", "kind"
        )
        for kind in LabelCounts.model_fields:
            self.retrain_labels.labels(kind)

    def stopwatch(self) -> Stopwatch:
        return Stopwatch(self.stage_seconds)

    def _counter(self, name: str, help_text: str, **label: tuple[str, ...]) -> Counter:
        counter = Counter(f"unshill_{name}", help_text, label, registry=self.registry)
        for values in label.values():
            for value in values:
                counter.labels(value)  # A series that starts at 0 lets rate() see its first rise.
        return counter

    def _gauge(self, name: str, help_text: str, *labels: str) -> Gauge:
        return Gauge(f"unshill_{name}", help_text, labels, registry=self.registry)

    def _batch_histogram(self, name: str, help_text: str, edges: tuple[float, ...]) -> BatchHistogram:
        histogram = BatchHistogram(f"unshill_{name}", help_text, edges)
        self.registry.register(histogram)
        return histogram
