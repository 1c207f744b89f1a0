"""Cross-validate the default recipe on each text corpus: python -m benchmarks.quality [NAME...]"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.corpora import is_for_tuning, load, under_sampled
from unshill import Scorer
from unshill.records import LabelledReview, Review
from unshill_training.calibration import calibrate
from unshill_training.evaluation.folds import Fold, column_folds, domain_folds, random_folds
from unshill_training.evaluation.intervals import Figure
from unshill_training.evaluation.outcomes import Outcomes, judge
from unshill_training.evaluation.summary import Result, summarise
from unshill_training.recipe import train
from unshill_training.settings import TrainingSettings

type Rows = list[LabelledReview]

TEXT_ALONE = TrainingSettings(history_signal="off")


def five_folds(rows: Rows) -> list[Fold]:
    return random_folds(rows, 5, seed=0)


RUNS: dict[str, tuple[Callable[[], Rows], Callable[[Rows], list[Fold]]]] = {
    "li2014": (lambda: load("li2014"), five_folds),
    "op_spam": (lambda: load("op_spam"), lambda rows: column_folds(rows, "fold")),
    "from_hotels": (lambda: load("li2014"), lambda rows: domain_folds(rows, "domain", ["hotel"])),
    "yelp_hotel": (lambda: under_sampled(load("yelpchi_hotel_stemmed"), 0.5), five_folds),
    "salminen": (lambda: load("salminen"), five_folds),
    "maide_up": (lambda: load("maide_up"), five_folds),
}


def run(name: str) -> None:
    read, split = RUNS[name]
    rows, parts, trained_on = read(), [], None
    for fold in split(rows):
        with TemporaryDirectory() as folder:
            if not np.array_equal(fold.train, trained_on):
                train([rows[row] for row in fold.train], bundle := Path(folder, "bundle"), TEXT_ALONE)
                scorer, trained_on = Scorer.load(bundle), fold.train
                if (name, fold.name) == ("li2014", "1"):
                    move_to_yelp(bundle)
        parts.append(judge(scorer, [rows[row] for row in fold.test], fold.name))
    report(name, Outcomes.joined(parts))


def move_to_yelp(bundle: Path) -> None:
    """Calibrate on the earlier half of another site's reviews, unlabelled, and test on the later."""
    rows = load("yelpchi_text")
    earlier, later = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    unlabelled = [Review.model_validate(row.model_dump(exclude={"label"})) for row in earlier]
    calibrate(bundle, unlabelled, tuned := bundle.with_name("tuned"))
    for title, path in (("li2014 on yelpchi_text", bundle), ("the same, calibrated", tuned)):
        outcomes = judge(Scorer.load(path), later)
        honest, fake = outcomes.flagged[~outcomes.deceptive], outcomes.flagged[outcomes.deceptive]
        print(f"{title}: flags {honest.mean():.2%} of {len(honest):,} honest, {fake.mean():.1%} of fakes")


def report(name: str, outcomes: Outcomes) -> None:
    summary = summarise(outcomes)
    untuned = np.array([not is_for_tuning(review) for review in outcomes.reviews])
    correct = (outcomes.scores > 0.5) == outcomes.deceptive
    print(f"\n{name}: {summary.reviews:,} reviews, {percent(summary.abstention_rate)} not judged")
    describe("whole", summary)
    print(f"  accuracy on the half never tuned on {100 * correct[untuned].mean():.1f}")
    for signal, figures in summary.signals.items():
        print(f"  {signal}: accuracy {percent(figures['accuracy'])}, AUC {percent(figures['auc'])}")
    for fold, result in summary.folds.items():
        describe(f"fold {fold}", result)
    for kind in ("rating", "language"):
        counts = [f"{part.name}: {part.false_flags}/{part.truthful}" for part in summary.breakdowns[kind]]
        print(f"  false flags by {kind}: {', '.join(counts)}", flush=True)


def describe(title: str, result: Result) -> None:
    figures = [
        f"{name} {percent(result.overall[name])}" for name in ("accuracy", "macro_f1", "auc", "recall_at_1%")
    ]
    flags = [f"{name} {percent(result.at_threshold[name], 2)}" for name in ("recall", "false_flag_rate")]
    print(f"  {title}: {', '.join(figures)}; at the threshold {', '.join(flags)}")


def percent(figure: Figure | None, places: int = 1) -> str:
    if figure is None:
        return "-"
    value, low, high = (f"{100 * part:.{places}f}" for part in (figure.value, figure.low, figure.high))
    return f"{value} ({low} to {high})"


if __name__ == "__main__":
    for chosen in sys.argv[1:] or RUNS:
        run(chosen)
