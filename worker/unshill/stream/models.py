"""Load the model, and follow the store's pointer from a thread, so that the loop never waits for either."""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import get_args

from unshill.errors import BundleError, UnshillError
from unshill.scorer import Scorer
from unshill.store.files import Files, StoreError
from unshill.store.opening import existing_pointer, is_store, local_bundle, nothing_loads
from unshill.store.pointer import read_pointer
from unshill.store.report import Outcome, Report, read_report
from unshill.store.versions import load_version
from unshill.stream.metrics import Metrics

log = logging.getLogger(__name__)

_MOST_SKIPPED_POLLS = 30

type Offer = Callable[[Scorer], None]  # raises UnshillError for a model that this worker cannot serve


class Models:
    """`latest` is at first the version in use, or else the last before it that loads."""

    def __init__(self, location: str, metrics: Metrics) -> None:
        self._files, self._metrics = Files(location), metrics
        self._is_store = is_store(self._files)
        self._move = self._failures = self._polls_to_skip = 0
        self._complaint = ""
        self.latest = self._first()

    def watch(self, seconds: float, stopping: Event, offer: Offer) -> None:
        """Poll until `stopping` is set. A plain bundle is not watched."""

        def follow() -> None:
            self.poll(offer)
            while not stopping.wait(seconds):
                self.poll(offer)

        if self._is_store:
            Thread(target=follow, name="models", daemon=True).start()

    def poll(self, offer: Offer) -> None:
        """Offer a new model once it is loaded and warm. Whatever goes wrong only shows in the metrics."""
        try:
            self._follow_pointer(offer)
            if report := read_report(self._files):
                self._export(report)
        except StoreError as error:
            self._metrics.store_up.set(0)
            self._complain(str(error))
        else:
            self._metrics.store_up.set(1)

    def _first(self) -> Scorer:
        if not self._is_store:
            with local_bundle(self._files) as folder:
                return Scorer.load(folder)
        pointer = existing_pointer(self._files)
        self._metrics.load_failed.set(pointer.is_damaged)
        for name in pointer.lineage:
            with suppress(BundleError):
                return self._load(name, lambda _: None)
        raise nothing_loads(self._files)

    def _follow_pointer(self, offer: Offer) -> None:
        pointer = read_pointer(self._files)
        if not pointer.number:
            raise StoreError(f"the pointer of the model store {self._files.location} is gone")
        if pointer.number != self._move:
            self._move, self._failures, self._polls_to_skip = pointer.number, 0, 0
        if pointer.is_damaged:
            self._metrics.load_failed.set(1)
            self._complain("the store's pointer is damaged; `unshill rollback` repairs it")
        elif self._polls_to_skip:
            self._polls_to_skip -= 1
        else:
            try:
                if pointer.lineage[0] != self.latest.name:
                    self.latest = self._load(pointer.lineage[0], offer)
            except BundleError:
                # An upload may yet finish, but a bad bundle is not worth fetching at every poll.
                self._polls_to_skip = min(self._failures, _MOST_SKIPPED_POLLS)
                self._failures += 1
            else:
                self._metrics.load_failed.set(0)
                self._complaint = ""

    def _load(self, name: str, offer: Offer) -> Scorer:
        try:
            offer(scorer := load_version(self._files, name))
        except StoreError:
            raise
        except Exception as error:  # Whole files can still be more than onnxruntime or the disk will take.
            self._metrics.load_failed.set(1)
            cause = str(error) if isinstance(error, UnshillError) else repr(error)
            self._complain(f"cannot load version {name}: {cause}")
            raise BundleError(cause) from None
        return scorer

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            log.error("%s", message)
        self._complaint = message

    def _export(self, report: Report) -> None:
        """The job is gone before Prometheus could scrape it, so the workers speak for it."""
        metrics = self._metrics
        metrics.retrain_run.set(report.finished_at.timestamp())
        metrics.retrain_success.set(report.last_success_at.timestamp() if report.last_success_at else 0)
        for outcome in get_args(Outcome.__value__):
            metrics.retrain_outcome.labels(outcome).set(outcome == report.outcome)
        for kind, count in report.labels:
            metrics.retrain_labels.labels(kind).set(count)
