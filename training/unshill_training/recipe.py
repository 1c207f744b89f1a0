"""From labelled reviews to a bundle."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from unshill.combiner import Scores, sigmoid
from unshill.errors import InputError
from unshill.history.features import Features
from unshill.manifest import Calibration, HeldOut, Manifest
from unshill.records import LabelledReview, Review
from unshill.text.passages import review_texts
from unshill_training.fingerprints import remember_texts
from unshill_training.history.training import HistoryTrainer, Lessons
from unshill_training.progress import Progress, silent
from unshill_training.sealing import seal, staging
from unshill_training.settings import TrainingSettings
from unshill_training.text_training import TrainedText, train_text
from unshill_training.thresholds import describe_reference, fit_thresholds
from unshill_training.trained_rows import remember_rows
from unshill_training.weighting import repeated

type Mask = NDArray[np.bool_]
type Weights = NDArray[np.float64]


def train(
    rows: Sequence[LabelledReview], out: Path, settings: TrainingSettings, progress: Progress = silent, *,
    export: Sequence[Review] = (), features: Features | None = None, weights: Weights | None = None,
) -> Manifest:  # fmt: skip
    """Write a bundle at `out`, which must be new or empty. Raises `InputError` if the rows will not do.

    History is replayed from the rows and the site's other reviews, `export`, unless the `features` that each
    row had are given. `weights` are one over each row's chance of being sampled. A row whose weight is NaN is
    learnt from, but sets no threshold and no figure.
    """
    deceptive = np.array([row.label == "deceptive" for row in rows], bool)
    if not rows:
        raise InputError("there are no reviews to train on")
    if deceptive.all() or not deceptive.any():
        raise InputError(f"every review is labelled {rows[0].label}, and training needs both classes")
    weights = np.ones(len(rows)) if weights is None else weights
    with_history = wants_history(settings, rows, bool(export) or features is not None)
    with staging(out) as folder:
        text, notes = _train_text(rows, deceptive, folder, settings, progress, is_optional=with_history)
        counted = np.nan_to_num(weights) * (_share_held_out(text) if text else 1)
        log_odds = text.log_odds if text else np.full(len(rows), np.nan)
        scores, signals, history = sigmoid(log_odds), dict(text.signals) if text else {}, None
        if with_history:
            history = HistoryTrainer(
                Lessons(rows, deceptive, weights, log_odds, counted), export, features, settings
            )
            notes += history.fit(folder, progress)
            remember_rows(folder, rows)
            scores, signals["history"] = history.scores, history.alone
        held = ~np.isnan(scores) & (counted > 0)
        truthful = np.flatnonzero(held & ~deceptive)
        if not (len(truthful) and deceptive[held].any()):
            raise InputError(
                "thresholds need held-out reviews of both classes whose chance of being sampled is known"
            )
        thresholds, warnings = fit_thresholds(
            [rows[row] for row in truthful.tolist()],
            scores[truthful],
            settings.false_flag_rate,
            counted[truthful],
        )
        abstained = (text.abstained if text else True) & (history.silent if history else True)
        words = (text.words, text.unknown_words) if text else (np.zeros(1, np.int64),) * 2
        draft = Manifest(
            signals=list(signals),
            settings=settings.model_dump(mode="json") | ({"word_vectors": text.word_vectors} if text else {}),
            training_reviews=len(rows),
            held_out=_held_out(
                scores,
                signals,
                scores > thresholds.of(rows),
                deceptive,
                counted * held,
                int(np.sum(abstained)),
            ),
            text=text.recipe if text else None,
            history=history.recipe(thresholds) if history else None,
            thresholds=thresholds,
            calibration=Calibration(
                false_flag_rate=settings.false_flag_rate,
                basis=f"{len(truthful):,} held-out truthful reviews",
                warnings=notes + warnings,
            ),
            reference=describe_reference(scores[repeated(np.flatnonzero(held), counted)], *words),
        )
        return seal(folder, draft)


def wants_history(settings: TrainingSettings, rows: Sequence[Review], is_given: bool) -> bool:
    """Left to us, it is learnt where most reviews have an author and a date, or an id and no text."""
    if settings.history_signal != "auto":
        return settings.history_signal == "on"
    suited = sum(
        (row.user_id is not None and row.created_at is not None)
        or (not row.text and (row.user_id, row.product_id) != (None, None))
        for row in rows
    )
    return is_given or bool(settings.links) or 2 * suited > len(rows)


def _train_text(
    rows: Sequence[Review], deceptive: Mask, folder: Path, settings: TrainingSettings, progress: Progress,
    is_optional: bool,
) -> tuple[TrainedText | None, list[str]]:  # fmt: skip
    texts = review_texts(rows)
    try:
        text = train_text(texts, deceptive, folder, settings, progress)
    except InputError as error:
        if not is_optional:
            raise
        for path in folder.iterdir():
            path.unlink()
        remember_texts(folder, [])
        return None, [f"The bundle reads no text: {error}."] * any(texts)
    remember_texts(folder, texts)
    return text, []


def _share_held_out(text: TrainedText) -> Weights:
    """A large corpus holds out only some of its texts, and rows without one must not outweigh those."""
    held = ~np.isnan(text.log_odds)
    return np.where(text.abstained, held.sum() / (~text.abstained).sum(), held)


def _held_out(
    scores: Scores,
    signals: dict[str, Scores],
    flagged: Mask,
    deceptive: Mask,
    weights: Weights,
    abstained: int,
) -> HeldOut:
    held = weights > 0
    truth, own = deceptive[held], weights[held]
    spoke = {name: held & ~np.isnan(values) for name, values in signals.items()}
    return HeldOut(
        reviews=len(truth),
        deceptive=int(truth.sum()),
        abstained=abstained,
        auc=roc_auc_score(truth, scores[held], sample_weight=own),
        average_precision=average_precision_score(truth, scores[held], sample_weight=own),
        accuracy=np.average((scores[held] > 0.5) == truth, weights=own),
        recall=np.average(flagged[held][truth], weights=own[truth]),
        false_flag_rate=np.average(flagged[held][~truth], weights=own[~truth]),
        signal_auc={
            name: roc_auc_score(deceptive[rows], signals[name][rows], sample_weight=weights[rows])
            for name, rows in spoke.items()
            if len(np.unique(deceptive[rows])) == 2
        },
    )
