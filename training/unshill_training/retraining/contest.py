"""Train a candidate on some of the rows, and try it against the model in use on the others."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from unshill.history.features import Features, feature_names
from unshill.manifest import Manifest
from unshill.scorer import Scorer, batches
from unshill.store.rows import JoinedCase
from unshill_training.progress import Progress
from unshill_training.recipe import train
from unshill_training.retraining.gate import Gate, Trial
from unshill_training.retraining.ledger import Collected
from unshill_training.retraining.sample import FEWEST_AUDIT_ROWS, effective_count, hold_out, weigh
from unshill_training.settings import TrainingSettings
from unshill_training.text_training import FEWEST_OF_A_CLASS
from unshill_training.thresholds import fewest_reviews
from unshill_training.trained_rows import rows_trained_on

_FEWEST_HELD_OUT = 5  # of each class, in effect


def inherited_settings(manifest: Manifest, changes: Mapping[str, object]) -> TrainingSettings:
    """Those of the model in use, with the rate that it was last calibrated to. The rows decide on history."""
    own = {"false_flag_rate": manifest.calibration.false_flag_rate, "history_signal": "auto"}
    return TrainingSettings.model_validate({**manifest.settings, **own, **changes})


class Contest:
    """`bundle` is the folder of the model `in_use`."""

    def __init__(
        self, collected: Collected, bundle: Path, in_use: Scorer, settings: TrainingSettings
    ) -> None:
        rows, self._in_use, self._settings = collected.rows, in_use, settings
        weights = weigh(rows, collected.labelled_shares)
        deceptive = np.array([row.label == "deceptive" for row in rows], bool)
        held = hold_out(rows, weights, rows_trained_on(bundle, rows))
        self._taught = [rows[row] for row in np.flatnonzero(~held)]
        self._weights, self._deceptive = weights[~held], deceptive[~held]
        self._held = [rows[row] for row in np.flatnonzero(held)]
        self.gate = Gate(self._held, deceptive[held], weights[held], settings.false_flag_rate)

    def shortage(self) -> str | None:
        """What is missing for a candidate to be trained and judged fairly, if anything."""
        gate, needed = self.gate, fewest_reviews(self._settings.false_flag_rate)
        if np.isnan(self._weights).all():
            return (
                f"no row has a known sampling probability. Label {FEWEST_AUDIT_ROWS} audit rows or more, or "
                "give --sampling-probability with an export that is a fair sample"
            )
        if (count := int(self._deceptive.sum())) < FEWEST_OF_A_CLASS:
            return f"{count} deceptive rows are there to train on, and {FEWEST_OF_A_CLASS} are needed"
        if (worth := effective_count(self._weights[~self._deceptive])) < needed:
            return (
                f"the truthful rows are worth {int(worth):,} sampled at random, and the false-flag promise "
                f"takes {needed:,}. Label more audit rows"
            )
        for label, own in (("deceptive", gate.deceptive), ("truthful", ~gate.deceptive)):
            if (worth := effective_count(gate.weights[own])) < _FEWEST_HELD_OUT:
                return (
                    f"the held-out {label} rows are worth {int(worth)} sampled at random, and a "
                    f"comparison takes {_FEWEST_HELD_OUT}. Label more audit rows"
                )
        if (
            self._in_use.uses_history
            and not self._in_use.manifest.is_starter
            and not _have_history(self._held)
        ):
            return "the model in use reads history, and most recent rows have none. Give --history-from"
        return None

    def train(self, out: Path, progress: Progress) -> None:
        """History is learnt only from features that were stored: a replay of a sample would be false."""
        wanted = self._settings.history_signal != "off"
        with_history = wanted and _have_history(self._taught) and _have_history(self._held)
        features = _features(self._taught, self._settings.links) if with_history else None
        settings = self._settings.model_copy(update={"history_signal": "on" if with_history else "off"})
        train(self._taught, out, settings, progress, features=features, weights=self._weights)

    def trial(self, scorer: Scorer) -> Trial:
        links = scorer.manifest.history.links if scorer.manifest.history else ()
        scores, flagged = [], []
        for batch in batches(self._held):
            assessment = scorer.assess(batch, features=_features(batch, links))
            scores.append(assessment.scores)
            flagged.append(assessment.flagged)
        return Trial(scorer.name, np.concatenate(scores), np.concatenate(flagged))


def _have_history(rows: Sequence[JoinedCase]) -> bool:
    have = [bool(row.history) for row in rows if row.sampling_probability]
    return 2 * sum(have) > len(have)


def _features(rows: Sequence[JoinedCase], links: Sequence[str]) -> Features:
    names = feature_names(links)
    features = np.full((len(rows), len(names)), np.nan, np.float32)
    for own, row in zip(features, rows, strict=True):
        if row.history:
            own[:] = [row.history.get(name, np.nan) for name in names]
    return features
