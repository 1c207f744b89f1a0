"""Load the model, and follow the store's pointer from a thread, so that the loop never waits for either."""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread

from unshill.errors import BundleError, UnshillError
from unshill.scorer import Scorer
from unshill.store.files import Files, StoreError
from unshill.store.opening import existing_pointer, is_store, local_bundle, nothing_loads
from unshill.store.pointer import read_pointer
from unshill.store.report import Report, read_report
from unshill.store.versions import load_version
from unshill.stream.metrics import Metrics

log = logging.getLogger(__name__)

_MOST_SKIPPED_POLLS = 30


class Models:
    """`admit` raises UnshillError for a model that this worker cannot serve."""

    def __init__(self, location: str, metrics: Metrics, admit: Callable[[Scorer], None]) -> None:
        self._files, self._metrics, self._admit = Files(location), metrics, admit
        self._is_store = is_store(self._files)
        self._failed_move = self._failures = self._polls_to_skip = 0
        self._complaint = ""
        self.latest = self._first()

    def watch(self, seconds: float, stopping: Event, offer: Callable[[Scorer], None]) -> None:
        """Hand each new model, loaded and warm, to `offer`. A plain bundle is not watched."""

        def follow() -> None:
            while not stopping.is_set():
                self.poll()
                offer(self.latest)
                stopping.wait(seconds)

        if self._is_store:
            Thread(target=follow, name="models", daemon=True).start()

    def poll(self) -> None:
        """Bring `latest` up to date. Whatever goes wrong shows in the metrics, and leaves it as it was."""
        try:
            self._follow_pointer()
            self._export(read_report(self._files))
        except StoreError as error:
            self._metrics.store_up.set(0)
            self._complain(str(error))
        else:
            self._metrics.store_up.set(1)

    def _first(self) -> Scorer:
        if not self._is_store:
            with local_bundle(self._files) as folder:
                scorer = Scorer.load(folder)
            self._admit(scorer)
            return scorer
        pointer = existing_pointer(self._files)
        self._metrics.load_failed.set(pointer.is_damaged)
        for name in pointer.lineage:
            with suppress(BundleError):
                return self._load(name)
        raise BundleError(f"{nothing_loads(self._files)} Last: {self._complaint or 'the pointer is damaged'}")

    def _follow_pointer(self) -> None:
        pointer = read_pointer(self._files)
        if not pointer.number:
            raise StoreError(f"the pointer of the model store {self._files.location} is gone")
        if pointer.number != self._failed_move:
            self._failed_move, self._failures, self._polls_to_skip = pointer.number, 0, 0
        if pointer.is_damaged:
            self._metrics.load_failed.set(1)
            self._complain("the store's pointer is damaged; `unshill rollback` repairs it")
        elif self._polls_to_skip:
            self._polls_to_skip -= 1
        else:
            try:
                if pointer.lineage[0] != self.latest.name:
                    self.latest = self._load(pointer.lineage[0])
            except BundleError:
                # An upload may yet finish, but a bad bundle is not worth fetching at every poll.
                self._polls_to_skip = min(self._failures, _MOST_SKIPPED_POLLS)
                self._failures += 1
            else:
                self._metrics.load_failed.set(0)
                self._complaint = ""

    def _load(self, name: str) -> Scorer:
        try:
            scorer = load_version(self._files, name)
            self._admit(scorer)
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

    def _export(self, report: Report | None) -> None:
        if report:
            self._metrics.retrain.show(report)
