"""A first bundle for a site that has no labels: it flags copies and bursts, and nothing else."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unshill.errors import InputError
from unshill.manifest import Calibration, HistoryRecipe, Manifest
from unshill.records import Review
from unshill.signals.history import STARTER_THRESHOLD, HistorySignal
from unshill.thresholds import Thresholds
from unshill_training.fingerprints import remember_texts
from unshill_training.history.replays import Past
from unshill_training.history.rules import fit_rules, rushed_hours
from unshill_training.sealing import seal, staging
from unshill_training.settings import TrainingSettings
from unshill_training.thresholds import describe_reference, fit_thresholds

_RULES_SHARE = 0.8  # of the rate: the rest is the margin for a finite sample
_RECENT_REVIEWS = 100_000


def train_starter(
    rows: Sequence[Review], out: Path, settings: TrainingSettings, export: Sequence[Review] = ()
) -> Manifest:
    """Write a bundle that flags at most the false-flag rate of all reviews like these. Labels are ignored."""
    if not rows:
        raise InputError("there are no reviews to train on")
    with staging(out) as folder:
        past, rate, links = (
            Past(rows, export, settings.links, settings.seed),
            settings.false_flag_rate,
            settings.links,
        )
        recent = past.order[-_RECENT_REVIEWS:]
        features = past.features()[recent]
        recipe = HistoryRecipe(
            links=list(links),
            rules=fit_rules(features, links, np.ones(len(recent)), _RULES_SHARE * rate),
            rushed_hours=rushed_hours([*rows, *export], np.ones(len(rows) + len(export))),
        )
        scores = HistorySignal(folder, recipe).judge(features, None).scores
        judged = ~np.isnan(scores)
        if not judged.any():
            raise InputError("no review has a user_id, a product_id or a text long enough to be a copy")
        thresholds, warnings = fit_thresholds([rows[row] for row in recent[judged]], scores[judged], rate)
        if (limit := recipe.rules["copies"]) > 1:
            warnings.append(
                f"These reviews hold more copies than a rate of {100 * rate:.3g}% can flag, so a text is "
                f"flagged only after {limit:.0f} earlier ones. A higher --false-flag-rate flags more."
            )
        remember_texts(folder, [])
        no_words = np.zeros(1, np.int64)
        draft = Manifest(
            signals=["history"],
            settings=settings.model_dump(mode="json"),
            training_reviews=len(rows),
            held_out=None,
            text=None,
            history=recipe,
            thresholds=for_starter(thresholds),
            calibration=Calibration(
                false_flag_rate=rate, basis=f"{judged.sum():,} unlabelled reviews", warnings=warnings
            ),
            reference=describe_reference(scores[judged], no_words, no_words),
        )
        return seal(folder, draft)


def for_starter(thresholds: Thresholds) -> Thresholds:
    """Flags to spare are not spent on reviews that break no rule."""
    return thresholds.model_copy(update={"overall": max(thresholds.overall, STARTER_THRESHOLD)})
