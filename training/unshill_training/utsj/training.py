"""Train the UTSJ signal."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unshill.signals.utsj import FOREST_FILE
from unshill.text.tokeniser import WORD
from unshill.text.vocabulary import UNKNOWN, Batch
from unshill_training.corpus import Corpus
from unshill_training.progress import Progress
from unshill_training.settings import TrainingSettings
from unshill_training.splits import Split
from unshill_training.utsj.forest import export_forest, fit_forest
from unshill_training.utsj.sampler import Sampler

_MOST_SAMPLED_WORDS = 2_000_000  # thirty word lists are well settled by then


def train_utsj(
    corpus: Corpus, deceptive: NDArray[np.bool_], splits: list[Split], folder: Path,
    settings: TrainingSettings, progress: Progress,
) -> NDArray[np.float64]:  # fmt: skip
    """Write the signal's files, and return the margins of the held-out rows (NaN for the others)."""
    share = _MOST_SAMPLED_WORDS / corpus.batch.words.sum()
    sampled = np.random.default_rng(settings.seed).random(len(deceptive)) < share
    words, review_words = known_words(corpus.batch, sampled)
    # The sampler sees no labels, so one run serves every fold.
    sampler = Sampler(words, review_words, len(corpus.vocabulary), settings.seed, topics=settings.topics)
    for _ in progress(range(settings.sweeps), "UTSJ topics"):
        sampler.sweep()
    model = sampler.model()
    model.save(folder)

    features = model.features(corpus.batch)
    margins = np.full(len(deceptive), np.nan)
    for fitted, held in progress(splits, "UTSJ forest"):
        forest = fit_forest(features[fitted], deceptive[fitted], settings.trees, settings.seed)
        margins[held] = forest.predict_proba(features[held])[:, 1]
    forest = fit_forest(features, deceptive, settings.trees, settings.seed)
    (folder / FOREST_FILE).write_bytes(export_forest(forest))
    return margins


def known_words(batch: Batch, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The chosen reviews' vocabulary rows without digits, marks or unknown words, and their offsets."""
    review_tokens = batch.tokens.review_tokens
    kept = (batch.tokens.kinds == WORD) & (batch.rows != UNKNOWN) & np.repeat(chosen, np.diff(review_tokens))
    return batch.rows[kept], np.searchsorted(np.flatnonzero(kept), review_tokens)
