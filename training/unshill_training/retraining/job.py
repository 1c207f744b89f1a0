"""One run: collect, train, compare, promote, report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from unshill.errors import BundleError, UnshillError
from unshill.scorer import Scorer
from unshill.store.files import ConflictError, Files, StoreError
from unshill.store.moves import put_in_use
from unshill.store.opening import existing_pointer
from unshill.store.report import Figures, LabelCounts, Outcome, Report, read_report, write_report
from unshill.store.versions import add_version, fetched_version
from unshill_training.progress import Progress, silent
from unshill_training.retraining.arrivals import Arrivals, Offsets
from unshill_training.retraining.contest import Contest, inherited_settings
from unshill_training.retraining.ledger import Ledger

type Source = Callable[[Offsets, Scorer], Arrivals]  # from the last run's offsets, and the model in use


@dataclass(frozen=True)
class RetrainSettings:
    """`training` holds the fields of `TrainingSettings` that are not to be taken from the model in use."""

    min_new_labels: int = 200
    wait_days: int = 180
    keep_days: int = 730
    training: Mapping[str, object] = field(default_factory=dict)


def retrain(files: Files, source: Source, settings: RetrainSettings, progress: Progress = silent) -> Report:
    """Leave a report in the store, even if this raises. Only the last step changes the model in use."""
    run = _Run(files, settings, progress)
    try:
        report = run.report(*run.attempt(source))
    except Exception as error:
        # Other errors' messages may quote a review.
        why = str(error) if isinstance(error, UnshillError) else type(error).__name__
        with suppress(StoreError):
            write_report(files, run.report("failed", f"Failed: {why}"))
        raise
    with _after(report.outcome, report.warnings):
        write_report(files, report)
    return report


@contextmanager
def _after(outcome: Outcome, warnings: list[str]) -> Iterator[None]:
    """Once the pointer has moved, the run has not failed."""
    try:
        yield
    except StoreError as error:
        if outcome != "promoted":
            raise
        warnings.append(f"After the promotion: {error}")


class _Run:
    def __init__(self, files: Files, settings: RetrainSettings, progress: Progress) -> None:
        self._files, self._settings, self._progress = files, settings, progress
        self._pointer = existing_pointer(files)
        self._counts, self._held_out_rows = LabelCounts(), 0
        self._candidate: Figures | None = None
        self._in_use: Figures | None = None
        self._warnings: list[str] = []

    def attempt(self, source: Source) -> tuple[Outcome, str]:
        files, settings = self._files, self._settings
        if self._pointer.is_damaged:
            raise BundleError(f"the pointer of {files.location} is damaged. `unshill rollback` repairs it.")
        ledger = Ledger(
            files, datetime.now(UTC), timedelta(settings.wait_days), timedelta(settings.keep_days)
        )
        with fetched_version(files, self._pointer.lineage[0]) as bundle:
            in_use = Scorer.load(bundle)
            collected = ledger.collect(source(ledger.bookmark.offsets, in_use))
            self._counts = collected.counts
            if (new := collected.counts.new) < settings.min_new_labels:
                return "nothing_to_do", f"Nothing to do: {new:,} of {settings.min_new_labels:,} new labels."
            contest = Contest(
                collected, bundle, in_use, inherited_settings(in_use.manifest, settings.training)
            )
        if shortage := contest.shortage():
            return "nothing_to_do", f"Nothing to do: {shortage}."
        with TemporaryDirectory(prefix="unshill-") as scratch:
            contest.train(folder := Path(scratch) / "candidate", self._progress)
            candidate = Scorer.load(folder)
            self._warnings = list(candidate.manifest.calibration.warnings)
            trials = contest.trial(candidate), contest.trial(in_use)
            self._candidate, self._in_use = map(contest.gate.figures, trials)
            self._held_out_rows = len(contest.gate.rows)
            if objection := contest.gate.objection(*trials):
                ending: tuple[Outcome, str] = "refused", f"Refused the candidate: {objection}."
                if broken := contest.gate.broken_promise(trials[1]):
                    ending = "refused", f"{ending[1]} Calibrate the model in use: {broken}."
            else:
                ending = self._promote(add_version(files, folder))
        with _after(ending[0], self._warnings):
            ledger.mark_trained()
        return ending

    def report(self, outcome: Outcome, why: str) -> Report:
        now, last = datetime.now(UTC), read_report(self._files)
        return Report(
            outcome=outcome,
            why=why,
            finished_at=now,
            last_success_at=now if outcome != "failed" else last.last_success_at if last else None,
            labels=self._counts,
            held_out_rows=self._held_out_rows,
            candidate=self._candidate,
            in_use=self._in_use,
            warnings=self._warnings,
        )

    def _promote(self, name: str) -> tuple[Outcome, str]:
        remedy = f"`unshill promote {name}` puts it in use."
        if self._pointer.is_held:
            return "held", f"Stored {name} without promoting it, because of the rollback. {remedy}"
        try:
            put_in_use(self._files, self._pointer, "retrain", [name, *self._pointer.lineage])
        except ConflictError:
            return (
                "held",
                f"Stored {name} without promoting it, because the pointer moved meanwhile. {remedy}",
            )
        return "promoted", f"Promoted {name} in place of {self._pointer.lineage[0]}."
