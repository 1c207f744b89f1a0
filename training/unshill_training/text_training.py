"""Train the three text signals and their combiner."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from unshill.abstention import FEWEST_WORDS, JUDGED, abstentions
from unshill.combiner import Combiner, Scores, SignalScale
from unshill.errors import InputError
from unshill.manifest import TextRecipe
from unshill_training.corpus import Corpus, count_words
from unshill_training.hacnn.training import train_hacnn
from unshill_training.hacnn.word_vectors import word_vectors
from unshill_training.ngrams import train_ngrams
from unshill_training.progress import Progress
from unshill_training.settings import TrainingSettings
from unshill_training.splits import copy_groups, stratified_splits
from unshill_training.utsj.training import train_utsj

FEWEST_OF_A_CLASS = 20
_ENOUGH_HELD_OUT = 2_000  # of each class: a large corpus stops after the folds that give this many
_MOST_UNKNOWN_RANGE = (0.5, 0.9)
_UNFAMILIAR_SHARE = 0.005  # of the training reviews themselves


@dataclass(frozen=True)
class TrainedText:
    """Arrays have an entry for each text given. Scores come from fits that left the text out, or are NaN."""

    recipe: TextRecipe
    word_vectors: str
    log_odds: Scores
    signals: dict[str, Scores]
    abstained: NDArray[np.bool_]
    words: NDArray[np.int64]
    unknown_words: NDArray[np.int64]


def train_text(
    texts: Sequence[str],
    deceptive: NDArray[np.bool_],
    folder: Path,
    settings: TrainingSettings,
    progress: Progress,
) -> TrainedText:
    """Write the text signals' files into `folder`."""
    words = count_words(texts)
    used = np.flatnonzero(words >= FEWEST_WORDS)
    texts, deceptive = [texts[row] for row in used.tolist()], deceptive[used]
    groups = copy_groups(texts)
    _check_enough(deceptive[np.unique(groups)], settings.folds)
    splits = stratified_splits(groups, deceptive, settings.folds, settings.seed)
    splits = splits[: -(-_ENOUGH_HELD_OUT * settings.folds // np.bincount(deceptive).min())]

    corpus = Corpus.of(texts, settings.vocabulary_size)
    corpus.vocabulary.save(folder)
    vectors, source = word_vectors(
        corpus.vocabulary.spellings, settings.word_vectors, settings.seed, progress
    )
    margins = {
        "utsj": train_utsj(corpus, deceptive, splits, folder, settings, progress),
        "hacnn": train_hacnn(corpus, vectors, deceptive, splits, folder, settings, progress),
        "ngrams": train_ngrams(corpus, deceptive, splits, folder, settings, progress),
    }

    usual = np.quantile(corpus.unknown_words / corpus.batch.words, 1 - _UNFAMILIAR_SHARE)
    most_unknown = float(np.clip(usual, *_MOST_UNKNOWN_RANGE))
    unknown_words = np.zeros_like(words)
    unknown_words[used] = corpus.unknown_words
    abstained = abstentions(words, unknown_words, most_unknown) != JUDGED
    held = ~np.isnan(margins["ngrams"]) & ~abstained[used]
    if len(np.unique(deceptive[held])) < 2:
        raise InputError("these reviews share too few words for a model to learn from")
    margins = {name: values[held] for name, values in margins.items()}
    combiner = fit_combiner(margins, deceptive[held])

    def for_all(values: Scores) -> Scores:
        spread = np.full(len(words), np.nan)
        spread[used[held]] = values
        return spread

    return TrainedText(
        TextRecipe(combiner=combiner, most_unknown=most_unknown),
        source,
        for_all(combiner.log_odds(margins)),
        {name: for_all(scores) for name, scores in combiner.each_alone(margins).items()},
        abstained,
        words,
        unknown_words,
    )


def fit_combiner(margins: dict[str, Scores], deceptive: NDArray[np.bool_]) -> Combiner:
    *weights, bias = _logistic(np.column_stack(list(margins.values())), deceptive)
    signals = {}
    for weight, (name, values) in zip(weights, margins.items(), strict=True):
        slope, intercept = _logistic(values[:, None], deceptive)
        signals[name] = SignalScale(weight=weight, slope=slope, intercept=intercept)
    return Combiner(bias=bias, signals=signals)


def _logistic(margins: NDArray[np.float64], deceptive: NDArray[np.bool_]) -> list[float]:
    """Ridge logistic regression: a weight for each column, then the bias.

    Weights are positive, which scikit-learn cannot ask for, so that evidence always counts upwards.
    """
    centres, spreads = margins.mean(axis=0), margins.std(axis=0) + 1e-6
    design = np.column_stack([(margins - centres) / spreads, np.ones(len(margins))])
    ridge = np.append(np.ones(len(spreads)), 0)

    def loss(theta: Scores) -> tuple[float, Scores]:
        log_odds = design @ theta
        value = (np.logaddexp(0, log_odds) - deceptive * log_odds).sum() + 0.5 * ridge @ theta**2
        return value, design.T @ (expit(log_odds) - deceptive) + ridge * theta

    theta = minimize(loss, ridge, jac=True, bounds=[*[(0.01, None)] * len(spreads), (None, None)]).x
    weights = theta[:-1] / spreads
    return [*weights.tolist(), float(theta[-1] - weights @ centres)]


def _check_enough(deceptive: NDArray[np.bool_], folds: int) -> None:
    truthful_count, deceptive_count = np.bincount(deceptive, minlength=2)
    if min(truthful_count, deceptive_count) < (fewest := max(FEWEST_OF_A_CLASS, folds)):
        raise InputError(
            f"too few reviews to train on: {deceptive_count:,} deceptive and {truthful_count:,} truthful "
            f"ones have different texts of {FEWEST_WORDS} words or more, and each class needs {fewest}"
        )
