"""Give a bundle new thresholds, set on a site's own reviews."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np

from unshill.errors import InputError
from unshill.manifest import Calibration, Manifest
from unshill.records import LabelledReview, Review
from unshill.scorer import Scorer
from unshill_training.history.starter import for_starter
from unshill_training.sealing import seal, staging
from unshill_training.thresholds import describe_reference, fit_thresholds
from unshill_training.trained_rows import rows_trained_on

_DAY = timedelta(days=1)
_FEWEST_REVIEWS = 20


@dataclass(frozen=True)
class Budget:
    """As many flags as the moderators can handle."""

    flags_per_day: float
    reviews_per_day: float | None = None  # by default, from the reviews' dates


def calibrate(
    bundle: Path, reviews: Sequence[Review], out: Path, target: float | Budget | None = None,
    export: Sequence[Review] = (),
) -> Manifest:  # fmt: skip
    """Write a copy of `bundle` at `out`. `target` is a false-flag rate, by default its own, or a budget.

    For a rate, a review counts as truthful unless it is labelled deceptive. For a budget, all of them count.
    A bundle that uses history replays them among the site's other reviews, `export`.
    """
    scorer = Scorer.load(bundle)
    target = target or scorer.manifest.calibration.false_flag_rate
    with staging(out) as folder:
        seen = rows_trained_on(bundle, reviews)
        scores, words, unknown_words = _assess(scorer, reviews, export)
        # The model is surer of its training reviews than of any others.
        judged = ~np.isnan(scores) & ~seen
        if isinstance(target, Budget):
            counted, basis = judged, f"for {target.flags_per_day:g} flags a day"
        else:
            fake = [isinstance(review, LabelledReview) and review.label == "deceptive" for review in reviews]
            counted, basis = judged & ~np.array(fake, bool), "not labelled deceptive"
        if counted.sum() < _FEWEST_REVIEWS:
            raise InputError(
                f"only {counted.sum():,} of {len(reviews):,} reviews can set a threshold, and "
                f"{_FEWEST_REVIEWS} are needed: the model was trained on {seen.sum():,}, abstains on "
                f"{(~judged & ~seen).sum():,}, "
                f"and {(judged & ~counted).sum():,} are labelled deceptive"
            )
        rate = _rate(target, reviews, judged.sum() / (~seen).sum()) if isinstance(target, Budget) else target
        rows = np.flatnonzero(counted)
        thresholds, warnings = fit_thresholds([reviews[row] for row in rows.tolist()], scores[rows], rate)
        if scorer.manifest.is_starter:
            thresholds = for_starter(thresholds)
        if scorer.uses_history and not export:
            warnings.append(
                "With no --history, the reviews were scored as on a new deployment. "
                "The rate may differ once history has grown."
            )
        if seen.any():
            warnings.append(f"Left out {seen.sum():,} reviews that the model was trained on.")
        for name in scorer.manifest.checksums:
            shutil.copyfile(bundle / name, folder / name)
        calibration = Calibration(
            false_flag_rate=rate,
            basis=f"{len(rows):,} of the site's reviews, {basis}",
            warnings=warnings,
            calibrated_from=scorer.name,
        )
        reference = describe_reference(scores[judged], words[~seen], unknown_words[~seen])
        changes = {"thresholds": thresholds, "calibration": calibration, "reference": reference}
        return seal(folder, scorer.manifest.model_copy(update=changes))


def _assess(scorer: Scorer, reviews: Sequence[Review], export: Sequence[Review]) -> list[np.ndarray]:
    if not reviews:
        raise InputError("there are no reviews to calibrate on")
    parts = [
        (places, part.scores, part.words, part.unknown_words)
        for places, part in scorer.assess_in_time(reviews, scorer.replay(export, own_labels=True))
    ]
    order, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    return [column[np.argsort(order)] for column in columns]


def _rate(budget: Budget, reviews: Sequence[Review], judged_share: float) -> float:
    daily = budget.reviews_per_day or _reviews_per_day(reviews)
    rate = budget.flags_per_day / (daily * judged_share)
    if rate >= 0.5:
        raise InputError(
            f"{budget.flags_per_day:g} flags a day would be half or more of the {daily:,.1f} reviews a day. "
            "Ask for fewer, or give --reviews-per-day if the file is only a sample."
        )
    return rate


def _reviews_per_day(reviews: Sequence[Review]) -> float:
    """From the middle 90% in time, so that a few absurd dates do not matter."""
    dates = sorted(review.created_at for review in reviews if review.created_at)
    middle = dates[len(dates) // 20 : len(dates) - len(dates) // 20]
    if not middle or middle[-1] - middle[0] < _DAY:
        raise InputError("the reviews' dates do not cover a day, so --flags-per-day needs --reviews-per-day")
    count, days = len(middle), (middle[-1] - middle[0]) / _DAY
    if len({date.time() for date in middle}) == 1:  # dates without times: each stands for a whole day
        count, days = sum(middle[0] <= date <= middle[-1] for date in dates), days + 1
    return count / days * len(reviews) / len(dates)
