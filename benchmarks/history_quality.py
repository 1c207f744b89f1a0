"""Train on the first 80% of a corpus in time, and measure on the rest."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click
import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.corpora import load
from unshill.records import LabelledReview
from unshill.scorer import Scorer, batches
from unshill_training.recipe import train
from unshill_training.settings import TrainingSettings

type Rows = Sequence[LabelledReview]

RUNS = {"yelpzip": "yelpzip_no_text", "yelpzip-labels": "yelpzip_no_text", "hotels": "yelpchi_hotel_stemmed"}
COLUMNS = ("Reviews", "AUC", "AP", "Deceptive flagged", "Truthful flagged", "Worst rating")


@click.command()
@click.argument("runs", nargs=-1, type=click.Choice(list(RUNS)))
@click.option("--tuning", is_flag=True, help="Drop the last 20%, and split the rest in the same way.")
@click.option("--hardships", is_flag=True, help="Also measure yelpzip with history, ids or dates amiss.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder in which to keep the bundles.")
def main(runs: Sequence[str], tuning: bool, hardships: bool, keep: Path | None) -> None:
    print(f"| Run | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for run in runs or RUNS:
        rows = load(RUNS[run])
        rows = rows[: len(rows) * 4 // 5] if tuning else rows
        if run == "yelpzip-labels":
            for row in rows:
                row.labelled_at = row.created_at and row.created_at + timedelta(days=7)
        past, test = rows[: len(rows) * 4 // 5], rows[len(rows) * 4 // 5 :]
        with TemporaryDirectory() as folder:
            train(past, bundle := (keep or Path(folder)) / run, TrainingSettings())
            scorer = Scorer.load(bundle)
        report(run, scorer, past, test, test)
        for name, earlier, posted, truth in (
            with_hardships(past, test) if hardships and run == "yelpzip" else ()
        ):
            report(f"{run}, {name}", scorer, earlier, posted, truth)


def with_hardships(past: Rows, test: Rows) -> Iterator[tuple[str, Rows, Rows, Rows]]:
    random, now = Random(0), datetime.now(UTC)
    for count in (2_000, 20_000, len(test)):
        yield "no history at first", [], test[:count], test[:count]
    for field in ("user_id", "product_id", "created_at"):
        yield f"no {field}", past, [row.model_copy(update={field: None}) for row in test], test
    absurd = [datetime(year, 1, 1, tzinfo=UTC) for year in (1, 1970, 2001, 9999)]
    dates = [random.choice(absurd) if random.random() < 0.1 else row.created_at for row in test]
    yield "a tenth of dates absurd", past, _dated(test, dates), test
    by_partition = sorted(test, key=lambda _: random.randrange(6))
    yield "six partitions read in turn", past, by_partition, by_partition
    start = test[0].created_at or now
    stamps = [start + timedelta(seconds=1 + number / 1000) for number in range(len(test))]
    yield "backlog stamped at 1,000 a second", past, _dated(test, stamps), test


def report(name: str, scorer: Scorer, past: Rows, posted: Rows, truth: Rows) -> None:
    """The reviews are scored in the order given, as a worker would."""
    history = scorer.replay(past, own_labels=True)
    assessments = (scorer.assess(batch, history) for batch in batches(posted))
    parts = [(np.nan_to_num(assessment.scores), assessment.flagged) for assessment in assessments]
    scores, flagged = map(np.concatenate, zip(*parts, strict=True))
    fake, ratings = (
        np.array([row.label == "deceptive" for row in truth]),
        np.array([row.rating or 0 for row in truth]),
    )
    worst = max(flagged[~fake & (ratings == rating)].mean() for rating in np.unique(ratings[~fake]))
    auc, precision = roc_auc_score(fake, scores), average_precision_score(fake, scores)
    print(
        f"| {name} | {len(truth):,} | {auc:.3f} | {precision:.3f} | "
        f"{flagged[fake].mean():.1%} | {flagged[~fake].mean():.2%} | {worst:.2%} |",
        flush=True,
    )


def _dated(rows: Rows, dates: Sequence[datetime | None]) -> Rows:
    return [row.model_copy(update={"created_at": date}) for row, date in zip(rows, dates, strict=True)]


if __name__ == "__main__":
    main()
