"""The two things that `unshill evaluate` measures: a bundle that exists, and the recipe that makes one."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from unshill.errors import InputError
from unshill.files.rows import Say
from unshill.records import LabelledReview, Review
from unshill.scorer import Scorer
from unshill_training.evaluation.cross_validation import cross_validate
from unshill_training.evaluation.outcomes import Outcomes, judge
from unshill_training.evaluation.splitting import Splitting
from unshill_training.evaluation.summary import Summary, summarise
from unshill_training.settings import TrainingSettings
from unshill_training.trained_rows import rows_trained_on


def study_bundle(
    bundle: Path, rows: Sequence[LabelledReview], export: Sequence[Review], source: str, seed: int, say: Say
) -> tuple[Summary, Outcomes]:
    """The bundle's training rows, and copies of their texts, are not tested, though history sees them."""
    scorer = Scorer.load(bundle)
    seen = rows_trained_on(bundle, rows)
    if seen.all():
        raise InputError(
            "the model was trained on every one of these reviews, so they cannot measure it. "
            "Give it others, or cross-validate with --split in place of --model"
        )
    subject = f"Model {scorer.name} on {source}"
    if seen.any():
        subject += f", without {seen.sum():,} reviews that it was trained on"
        say(f"left out {seen.sum():,} of {len(rows):,} reviews, which the model was trained on")
    others = [*_outside(rows, export), *compress(rows, seen)]
    if scorer.uses_history and not others:
        subject += ". History started empty, as on a new deployment: --history gives it earlier reviews"
    outcomes = judge(scorer, list(compress(rows, ~seen)), export=others)
    return summarise(outcomes, subject, scorer.manifest.calibration.false_flag_rate, seed), outcomes


def study_recipe(
    rows: Sequence[LabelledReview],
    export: Sequence[Review],
    source: str,
    splitting: Splitting,
    settings: TrainingSettings,
    say: Say,
) -> tuple[Summary, Outcomes]:
    folds, how = splitting.make(rows, settings.seed)
    outcomes = cross_validate(rows, folds, settings, say, _outside(rows, export))
    subject = f"The training recipe on {source}, {how}"
    if "history" in outcomes.signals and splitting.split != "time":
        subject += ". History was trained on reviews later than those tested: --split time is the fair test"
    return summarise(outcomes, subject, settings.false_flag_rate, settings.seed), outcomes


def _outside(rows: Sequence[Review], export: Sequence[Review]) -> list[Review]:
    """An export of the whole site holds the labelled rows too, and none may be its own history."""

    def identity(review: Review) -> tuple[object, ...]:
        # Not the id alone, since that may be a row number.
        return str(review.review_id), str(review.user_id), str(review.product_id), review.created_at

    labelled = set(map(identity, rows if export else ()))
    return [review for review in export if identity(review) not in labelled]
