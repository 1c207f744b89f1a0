"""The history signal: boosted trees over a review's history features, and rules for copies and bursts."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unshill.combiner import Combiner, Scores, sigmoid
from unshill.history.conditions import Conditions
from unshill.history.features import Features
from unshill.history.reasons import Explanation, explain
from unshill.history.store import Observation
from unshill.manifest import HistoryRecipe
from unshill.signals.onnx_session import open_session

TREES_FILE = "history.onnx"
STARTER_THRESHOLD = 0.5  # a starter bundle's score passes this just when a rule holds
_RULE_DOUBT = 0.001
_WEIGHTY = 0.2  # in log-odds


class Judgement(NamedTuple):
    """The whole bundle's score, and that of history alone. NaN where there is none."""

    scores: Scores
    alone: Scores


class HistorySignal:
    """Judges features, and so knows nothing of where history is kept."""

    def __init__(self, folder: Path, recipe: HistoryRecipe) -> None:
        self._recipe, self._conditions = recipe, Conditions(recipe.links)
        self.names = names = self._conditions.names
        if recipe.trees:
            self._session = open_session((folder / TREES_FILE).read_bytes())
            self._inputs = np.array([names.index(name) for name in recipe.trees.typical])
            self._typical = np.array([recipe.trees.typical.get(name) for name in names], np.float32)

    def aligned(self, features: Features, names: list[str]) -> Features:
        """The features in this bundle's order. Those of a link that `names` lacks are unknown."""
        if names == self.names:
            return features
        padded = np.column_stack([features, np.full(len(features), np.nan, np.float32)])
        return padded[:, [names.index(name) if name in names else -1 for name in self.names]]

    def judge(self, features: Features, text_log_odds: Scores | None) -> Judgement:
        """`text_log_odds` is None in a bundle that reads no text."""
        features = self._conditions.unrushed(features, self._recipe.rushed_hours)
        strength, trees = rule_strength(features, self.names, self._recipe.rules), self._recipe.trees
        nothing = np.full(len(features), np.nan)
        if not trees and text_log_odds is None:
            no_copy = np.isnan(features[:, self.names.index("copies")])
            scores = np.where(
                no_copy & self._conditions.anonymous(features), nothing, starter_scores(strength)
            )
            return Judgement(scores, scores)
        text_log_odds = nothing if text_log_odds is None else text_log_odds
        if not trees:
            return Judgement(with_rules(text_log_odds, strength), with_rules(nothing, strength))
        handicap = self._conditions.handicap(features, trees.handicaps)
        margins = self.margins(self._conditions.for_trees(features)) + 0 * handicap
        log_odds = blend(trees.combiner, text_log_odds, margins)
        log_odds -= np.where(np.isnan(handicap), trees.handicaps.silent, handicap)
        alone = _alone(trees.combiner, "history", margins)
        return Judgement(with_rules(log_odds, strength), with_rules(alone, strength))

    def margins(self, features: Features) -> Scores:
        """The trees' sum, or in a starter bundle the rules' strength."""
        if not self._recipe.trees:
            return rule_strength(features, self.names, self._recipe.rules)
        [sums] = self._session.run(None, {"features": features.take(self._inputs, axis=1)})
        return np.asarray(sums[:, 0], np.float64)

    def explain(self, observation: Observation, rows: Sequence[int]) -> list[Explanation]:
        features = self.aligned(observation.features[list(rows)], observation.names)
        features = self._conditions.unrushed(features, self._recipe.rushed_hours)
        return [
            explain(dict(zip(self.names, values, strict=True)), weighty, observation, row)
            for values, weighty, row in zip(features.tolist(), self._weighty(features), rows, strict=True)
        ]

    def _weighty(self, features: Features) -> list[list[str]]:
        """For each review, the sources that raise its margin above what a typical one would, most first."""
        if not self._recipe.trees:
            return [[] for _ in features]
        families = self._conditions.families | {"purchase": [self.names.index("verified")]}
        variants = np.tile(self._conditions.for_trees(features), (len(families) + 1, 1, 1))
        for variant, columns in zip(variants, families.values(), strict=False):
            variant[:, columns] = self._typical[columns]
        margins = self.margins(variants.reshape(-1, len(self.names))).reshape(len(variants), -1)
        silence = 0 * self._conditions.handicap(features, self._recipe.trees.handicaps)
        return [
            [source for rise, source in sorted(zip(rises, families, strict=True))[::-1] if rise > _WEIGHTY]
            for rises in (margins[-1] - margins[:-1] + silence).T.tolist()
        ]


def rule_strength(features: Features, names: list[str], rules: dict[str, float]) -> Scores:
    """How far each review goes towards its nearest rule. At 1 the rule holds."""
    ratios = features[:, [names.index(name) for name in rules]] / np.array(list(rules.values()))
    return np.asarray(np.fmax.reduce(ratios, axis=1, initial=0))


def starter_scores(strength: Scores) -> Scores:
    return np.where(strength < 1, STARTER_THRESHOLD * strength, 1 - 0.25 / np.maximum(strength, 1))


def with_rules(log_odds: Scores, strength: Scores) -> Scores:
    """Scores in which a rule outranks nearly anything learnt, as training may have held no copy or burst."""
    return np.fmax(
        sigmoid(log_odds), np.where(strength < 1, np.nan, 1 - _RULE_DOUBT / np.maximum(strength, 1))
    )


def blend(combiner: Combiner, text: Scores, history: Scores) -> Scores:
    """Log-odds from both, or from whichever has something to say."""
    alone = _alone(combiner, "history", history)
    if "text" not in combiner.signals:
        return alone
    both = combiner.log_odds({"text": text, "history": history})
    return np.where(np.isnan(text), alone, np.where(np.isnan(history), _alone(combiner, "text", text), both))


def _alone(combiner: Combiner, name: str, margins: Scores) -> Scores:
    return combiner.signals[name].slope * margins + combiner.signals[name].intercept
