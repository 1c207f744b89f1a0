"""From labelled reviews to a bundle."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from unshill.combiner import Scores, sigmoid
from unshill.errors import InputError
from unshill.manifest import Calibration, HeldOut, Manifest
from unshill.records import LabelledReview
from unshill.text.passages import review_texts
from unshill_training.fingerprints import remember_texts
from unshill_training.progress import Progress, silent
from unshill_training.sealing import seal, staging
from unshill_training.settings import TrainingSettings
from unshill_training.text_training import train_text
from unshill_training.thresholds import describe_reference, fit_thresholds


def train(
    rows: Sequence[LabelledReview], out: Path, settings: TrainingSettings, progress: Progress = silent
) -> Manifest:
    """Write a bundle at `out`, which must be new or empty. Raises `InputError` if the rows will not do."""
    deceptive = np.array([row.label == "deceptive" for row in rows], bool)
    if not rows:
        raise InputError("there are no reviews to train on")
    if deceptive.all() or not deceptive.any():
        raise InputError(f"every review is labelled {rows[0].label}, and training needs both classes")
    texts = review_texts(rows)
    with staging(out) as folder:
        text = train_text(texts, deceptive, folder, settings, progress)
        remember_texts(folder, texts)
        scores = sigmoid(text.log_odds)
        held = ~np.isnan(scores)
        truthful = np.flatnonzero(held & ~deceptive)
        thresholds, warnings = fit_thresholds(
            [rows[row] for row in truthful], scores[truthful], settings.false_flag_rate
        )
        draft = Manifest(
            signals=list(text.signals),
            settings=settings.model_dump() | {"word_vectors": text.word_vectors},
            training_reviews=len(rows),
            held_out=_held_out(scores, text.signals, scores > thresholds.of(rows), deceptive, text.abstained),
            text=text.recipe,
            thresholds=thresholds,
            calibration=Calibration(
                false_flag_rate=settings.false_flag_rate,
                basis=f"{len(truthful):,} held-out truthful reviews",
                warnings=warnings,
            ),
            reference=describe_reference(scores[held], text.words, text.unknown_words),
        )
        return seal(folder, draft)


def _held_out(
    scores: Scores, signals: dict[str, Scores], flagged: NDArray[np.bool_], deceptive: NDArray[np.bool_],
    abstained: NDArray[np.bool_],
) -> HeldOut:  # fmt: skip
    held = ~np.isnan(scores)
    truth = deceptive[held]
    return HeldOut(
        reviews=len(truth),
        deceptive=int(truth.sum()),
        abstained=int(abstained.sum()),
        auc=roc_auc_score(truth, scores[held]),
        average_precision=average_precision_score(truth, scores[held]),
        accuracy=np.mean((scores[held] > 0.5) == truth),
        recall=flagged[held][truth].mean(),
        false_flag_rate=flagged[held][~truth].mean(),
        signal_auc={name: roc_auc_score(truth, values[held]) for name, values in signals.items()},
    )
