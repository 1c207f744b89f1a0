"""Train the history signal, and its blend with the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unshill.combiner import Combiner, Scores, SignalScale, sigmoid
from unshill.errors import InputError
from unshill.history.activity import written_at
from unshill.history.conditions import Conditions, Mask
from unshill.history.features import Features
from unshill.manifest import HistoryRecipe, HistoryTrees
from unshill.records import Review
from unshill.signals.history import TREES_FILE, blend, rule_strength, with_rules
from unshill.signals.onnx_session import open_session
from unshill.thresholds import Thresholds
from unshill_training.history.boosting import export_mean, fit_trees
from unshill_training.history.folds import NOT_HELD, deal_folds
from unshill_training.history.handicaps import fit_handicaps, yardstick
from unshill_training.history.replays import Past, Variant
from unshill_training.history.rules import fit_rules, rushed_hours
from unshill_training.progress import Progress
from unshill_training.settings import TrainingSettings
from unshill_training.text_training import FEWEST_OF_A_CLASS, fit_combiner
from unshill_training.trees import Tree
from unshill_training.weighting import repeated

_MOST_FOR_A_GAP = 150_000
_VARIANT_SHARE = 0.03  # of the training rows, for each cold start and each gap
_OLDEST_WEIGHT = 0.15  # of the newest row's
_RULES_SHARE = 0.5  # of the false-flag rate
# The first two only grow, so reviews to come would lie beyond all that the trees had seen.
_NO_INPUTS = ("product_rank", "site_reviews", "site_hours")
_AS_IT_IS = SignalScale(weight=1, slope=1, intercept=0)


@dataclass(frozen=True)
class Lessons:
    """Arrays over the training rows."""

    rows: Sequence[Review]
    deceptive: Mask
    weights: NDArray[np.float64]  # NaN where the row's chance of being sampled is unknown
    text: Scores  # held-out log-odds, or NaN
    counted: NDArray[np.float64]  # the weight with which a row may set thresholds, or 0


class HistoryTrainer:
    """Fits trees for each fold, and ships their mean.

    A refit on all rows would be surer of itself than the models that set the thresholds, and break them.

    After `fit`, `scores` and `alone` are held-out scores, or NaN. `recipe` needs the thresholds set on them.
    """

    def __init__(
        self, lessons: Lessons, export: Sequence[Review], stored: Features | None, settings: TrainingSettings
    ) -> None:
        self._lessons, self._settings, rows = lessons, settings, lessons.rows
        self._conditions, self._random = Conditions(settings.links), np.random.default_rng(settings.seed)
        self._weights = np.nan_to_num(lessons.weights, nan=1)
        self._rushed_hours = rushed_hours([*rows, *export], np.append(self._weights, np.ones(len(export))))
        if stored is None:
            self._past: Past | None = (past := Past(rows, export, settings.links, settings.seed))
            order, features = past.order, past.features()
        else:
            shuffled = self._random.permutation(len(rows))
            order = shuffled[np.argsort(written_at(rows)[shuffled], kind="stable")]
            self._past, features = None, stored
        self._features = self._conditions.unrushed(features, self._rushed_hours)
        self._recency = np.argsort(order) / len(rows)
        self._folds = deal_folds(np.argsort(order), lessons.counted > 0, is_sample=stored is not None)
        self._held = self._folds != NOT_HELD
        self.silent = self._conditions.anonymous(self._features)
        self._rules = fit_rules(
            self._features[self._held], settings.links, self._weights[self._held],
            _RULES_SHARE * settings.false_flag_rate, lessons.deceptive[self._held],
        )  # fmt: skip
        self._combiner: Combiner | None = None

    def fit(self, folder: Path, progress: Progress) -> list[str]:
        """Write the trees into `folder`, and return warnings. Beside text, the rules can do without trees."""
        log_odds, margins, warnings = self._lessons.text, np.full(len(self._held), np.nan), []
        try:
            self._fit_trees(folder, progress)
        except InputError as error:
            if np.isnan(log_odds).all():
                raise
            self.silent[:] = True
            warnings.append(f"History flags only copies and bursts: {error}.")
        else:
            held = self._held & ~self.silent
            margins[held] = self._margins[: held.sum()]
            self._combiner = self._fit_combiner(margins)
            log_odds = blend(self._combiner, log_odds, margins)
        strength = rule_strength(self._features, self._conditions.names, self._rules)
        self.scores, self.alone = (
            np.where(self._held, with_rules(log_odds, strength), np.nan),
            sigmoid(margins),
        )
        return warnings

    def recipe(self, thresholds: Thresholds) -> HistoryRecipe:
        return HistoryRecipe(
            links=list(self._settings.links),
            rules=self._rules,
            rushed_hours=self._rushed_hours,
            typical_text=_quantile(self._lessons.text[~self._lessons.deceptive], 0.75) or 0,
            trees=self._describe_trees(self._combiner, thresholds) if self._combiner else None,
        )

    def _fit_trees(self, folder: Path, progress: Progress) -> None:
        natural = Variant(
            np.flatnonzero(~self.silent), self._conditions.for_trees(self._features[~self.silent])
        )
        varies = np.fmax.reduce(self._features) > np.fmin.reduce(self._features)
        self._inputs = np.flatnonzero(varies & ~np.isin(self._conditions.names, _NO_INPUTS))
        fewest = np.bincount(self._lessons.deceptive[natural.rows], minlength=2).min()
        if fewest < FEWEST_OF_A_CLASS or not len(self._inputs) or not self._held[natural.rows].any():
            raise InputError(
                f"history needs {FEWEST_OF_A_CLASS} deceptive and {FEWEST_OF_A_CLASS} truthful reviews "
                "that have a user_id or a product_id"
            )
        self._stages = int(np.median(self._conditions.stages(natural.features[self._held[natural.rows]])))
        variants, share = self._variants(natural), 1 + int(_VARIANT_SHARE * len(natural.rows))
        taught = Variant.join([natural, *(self._some(variant, share) for variant in variants)])
        self._scored = scored = Variant.join(
            [each.where(self._held[each.rows]) for each in (natural, *variants)]
        )
        self._margins = np.empty(len(scored.rows))
        models = []
        for fold in progress(np.unique(self._folds[scored.rows]).tolist(), "History"):
            models.append(self._trees(taught.where(self._folds[taught.rows] != fold)))
            own, session = (
                self._folds[scored.rows] == fold,
                open_session(export_mean(models[-1:], len(self._inputs))),
            )
            inputs = scored.features[own].take(self._inputs, axis=1)
            self._margins[own] = session.run(None, {"features": inputs})[0][:, 0]
        (folder / TREES_FILE).write_bytes(export_mean(models, len(self._inputs)))

    def _variants(self, natural: Variant) -> list[Variant]:
        """The rows as a new deployment would see them, and with each thing that can be lacking taken away."""
        variants = list(self._past.cold_starts(self._held, self._stages)) if self._past else []
        mature = natural.where(self._conditions.stages(natural.features) >= self._stages)
        some = self._some(mature, _MOST_FOR_A_GAP)
        gaps = self._conditions.gaps(some.features)
        self._unusual_gaps = [gap for gap, lacking in gaps.items() if lacking.mean() < 0.5]
        variants += [
            Variant(some.rows, self._conditions.without(some.features, gap)) for gap in self._unusual_gaps
        ]
        return [variant.where(~self._conditions.anonymous(variant.features)) for variant in variants]

    def _some(self, variant: Variant, most: int) -> Variant:
        return variant.where(self._random.permutation(len(variant.rows)) < most)

    def _trees(self, taught: Variant) -> list[Tree]:
        deceptive = self._lessons.deceptive[taught.rows]
        if deceptive.all() or not deceptive.any():
            raise InputError("history needs reviews of each class from more than one stretch of time")
        weights = self._weights[taught.rows] * np.interp(
            self._recency[taught.rows], (0, 1), (_OLDEST_WEIGHT, 1)
        )
        features = taught.features.take(self._inputs, axis=1)
        return fit_trees(features, deceptive, weights, int(np.sum(~self.silent)), self._settings.seed)

    def _fit_combiner(self, margins: Scores) -> Combiner:
        text, deceptive = self._lessons.text, self._lessons.deceptive
        if np.isnan(text).all():
            return Combiner(bias=0, signals={"history": _AS_IT_IS})
        both = np.flatnonzero(~np.isnan(text + margins))
        if len(np.unique(deceptive[both])) < 2:
            halved = _AS_IT_IS.model_copy(update={"weight": 0.5})
            return Combiner(bias=0, signals={"text": halved, "history": halved})
        both = repeated(both, self._weights)
        combiner = fit_combiner({"text": text[both], "history": margins[both]}, deceptive[both])
        # Where the text abstains, the trees' own log-odds stand: they learnt from such reviews too.
        combiner.signals["history"] = _AS_IT_IS.model_copy(
            update={"weight": combiner.signals["history"].weight}
        )
        return combiner

    def _describe_trees(self, combiner: Combiner, thresholds: Thresholds) -> HistoryTrees:
        lessons, scored, names = self._lessons, self._scored, self._conditions.names
        truthful = lessons.counted * (self._held & ~lessons.deceptive)
        handicaps = fit_handicaps(
            yardstick(lessons.rows, thresholds, truthful, self._settings.false_flag_rate),
            self._conditions,
            scored,
            blend(combiner, lessons.text[scored.rows], self._margins),
            blend(combiner, lessons.text, np.full(len(lessons.rows), np.nan)),
            self._stages,
            self._unusual_gaps,
        )
        honest = self._features[self._held & ~self.silent & ~lessons.deceptive]
        typical = {names[column]: _quantile(honest[:, column], 0.5) for column in self._inputs}
        return HistoryTrees(typical=typical, combiner=combiner, handicaps=handicaps)


def _quantile(values: NDArray[np.floating], share: float) -> float | None:
    known = values[~np.isnan(values)]
    return float(np.quantile(known, share)) if len(known) else None
