"""From no labels to a model: replay YelpZip, labelling only flags and audit rows, a week late.

The store, the join, the training and the gate are those of `unshill retrain`. Only Kafka is left out.
Retraining stops where the last 20% of the reviews begin, and every model is measured on those.
"""

import argparse
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.corpora import load
from benchmarks.learning_plot import Point, plot
from unshill.history.activity import LABELS
from unshill.records import LabelledReview
from unshill.scorer import Scorer, batches
from unshill.store.files import Files
from unshill.store.moves import promote
from unshill.store.pointer import read_pointer
from unshill.store.rows import Case
from unshill.store.versions import load_version
from unshill.stream.audit import audited
from unshill.stream.labels import Ruling
from unshill.stream.settings import TopicSettings
from unshill_training.evaluation.measures import Decisions, Ranking
from unshill_training.history.starter import train_starter
from unshill_training.recipe import train
from unshill_training.retraining.arrivals import Arrivals
from unshill_training.retraining.job import RetrainSettings, retrain
from unshill_training.settings import TrainingSettings

WEEK = timedelta(weeks=1)
EXPORTED = 10_000  # the site's first reviews, which the starter bundle is made from
RETRAIN_WEEKS = 13


@dataclass
class Site:
    """A worker with its history, and moderators who label all that they are sent."""

    store: Files
    scorer: Scorer
    audit_rate: float

    def __post_init__(self) -> None:
        self.history = self.scorer.new_history()
        self.queue: deque[tuple[Case, Ruling]] = deque()
        self.labels_spent = 0
        self.models = [(0, self.scorer)]
        self.truthful_flagged: dict[int, list[bool]] = defaultdict(list)  # by year

    def post(self, reviews: list[LabelledReview]) -> np.ndarray:
        """Score at most a week's reviews, and return their features."""
        assessment = self.scorer.assess(reviews, self.history)
        for review, is_flag in zip(reviews, assessment.flagged.tolist(), strict=True):
            if review.label == "truthful":
                self.truthful_flagged[review.created_at.year].append(is_flag)
        flags = np.flatnonzero(assessment.flagged).tolist()
        for row in sorted(flags + audited(reviews, assessment.flagged, self.audit_rate)):
            review, is_flag = reviews[row], assessment.flagged[row]
            case = Case(
                **vars(review),
                origin="flag" if is_flag else "audit",
                seen_at=review.created_at,
                sampling_probability=1 if is_flag else self.audit_rate,
                history=assessment.background.fields(row)["history"],
            )
            ruling = Ruling(str(review.review_id), review.label, review.created_at + WEEK)
            self.queue.append((case, ruling))
            # History shows a label only to reviews written after it was given.
            key = self.history.hasher.key(review.review_id)
            self.history.label(key, LABELS[review.label], int(ruling.labelled_at.timestamp()))
        return assessment.background.features

    def retrain(self, today: datetime) -> None:
        due = []
        while self.queue and self.queue[0][1].labelled_at <= today:
            due.append(self.queue.popleft())
        self.labels_spent += len(due)
        arrivals = Arrivals(rulings=[ruling for _, ruling in due], cases=[case for case, _ in due])
        report = retrain(self.store, lambda *_: arrivals, RetrainSettings())
        print(f"{today:%Y-%m-%d} {self.labels_spent:>7,} labels  {report.why}", flush=True)
        if report.outcome == "promoted":
            self.scorer = load_version(self.store, read_pointer(self.store).lineage[0])
            self.models.append((self.labels_spent, self.scorer))


def replay(rows: list[LabelledReview], cut: int, audit_rate: float, scratch: Path) -> tuple[Site, np.ndarray]:
    """The site at the end, and the features that each review after the export was scored on."""
    train_starter(rows[:EXPORTED], scratch / "starter", TrainingSettings())
    promote(store := Files(scratch / "store"), str(scratch / "starter"))
    site = Site(store, Scorer.load(scratch / "starter"), audit_rate)
    site.history.seed(rows[:EXPORTED])
    features = []
    for part, is_learning in ((rows[EXPORTED:cut], True), (rows[cut:], False)):
        for number, week in groupby(part, lambda row: (row.created_at - rows[EXPORTED].created_at) // WEEK):
            reviews = list(week)
            if is_learning and number % RETRAIN_WEEKS == RETRAIN_WEEKS - 1:
                site.retrain(reviews[0].created_at)
            features += map(site.post, batches(reviews))
        if is_learning:
            site.retrain(rows[cut].created_at)
    return site, np.concatenate(features)


def measure(labels: int, scorer: Scorer, rows: list[LabelledReview], features: np.ndarray) -> Point:
    assessment = scorer.assess(rows, features=features)
    deceptive, weights = np.array([row.label == "deceptive" for row in rows]), np.ones(len(rows))
    ranking = Ranking(assessment.scores, deceptive)(weights)
    decisions = Decisions(assessment.flagged, deceptive)(weights)
    point = Point(labels, ranking["auc"], decisions["recall"], decisions["false_flag_rate"])
    print(f"{labels:>8,} {point.auc:6.3f} {point.recall:7.1%} {point.false_flag_rate:12.2%}", flush=True)
    return point


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audit-rate", type=float, default=TopicSettings().audit_rate)
    parser.add_argument("--tuning", action="store_true", help="drop the last 20%%, so as not to tune on them")
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    rows = load("yelpzip_no_text")
    rows = rows[: len(rows) * 4 // 5] if options.tuning else rows
    cut = len(rows) * 4 // 5
    with TemporaryDirectory() as scratch:
        site, features = replay(rows, cut, options.audit_rate, Path(scratch))
        print("\nTruthful reviews flagged by the model in use at the time:")
        print(", ".join(f"{year} {np.mean(own):.2%}" for year, own in site.truthful_flagged.items()))
        past, tested = np.split(features, [cut - EXPORTED])
        print(f"\nOn the last {len(tested):,} reviews:\n  labels    AUC  recall  false flags")
        points = [measure(labels, scorer, rows[cut:], tested) for labels, scorer in site.models]
        print("Trained on every label, with the same features:")
        train(rows[EXPORTED:cut], Path(scratch) / "all", TrainingSettings(), features=past)
        every_label = measure(len(past), Scorer.load(Path(scratch) / "all"), rows[cut:], tested)
    print(f"\nThe gap in AUC is {every_label.auc - points[-1].auc:.3f}, for {site.labels_spent:,} labels.")
    if options.plot:
        plot(points, every_label, options.plot)


if __name__ == "__main__":
    main()
