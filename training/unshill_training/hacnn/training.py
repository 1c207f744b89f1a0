"""Train the HACNN signal."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from unshill.signals.hacnn import NETWORK_FILE, TABLE_FILE, equal_length_groups, sum_rows
from unshill.text.vocabulary import Batch
from unshill_training.corpus import Corpus
from unshill_training.hacnn.export import export_network, fold_table
from unshill_training.hacnn.fitting import Fitting
from unshill_training.progress import Progress
from unshill_training.settings import TrainingSettings
from unshill_training.splits import Rows, Split

_REVIEWS_AN_EPOCH = (800, 50_000)


def train_hacnn(
    corpus: Corpus, vectors: NDArray[np.float32], deceptive: NDArray[np.bool_], splits: list[Split],
    folder: Path, settings: TrainingSettings, progress: Progress,
) -> NDArray[np.float64]:  # fmt: skip
    """Write the signal's files, and return the margins of the held-out rows (NaN for the others)."""
    epochs = epochs_for(len(deceptive), settings)
    fits = [*splits, (np.arange(len(deceptive)), np.arange(0))]
    margins = np.full(len(deceptive), np.nan)
    for step in progress(range(len(fits) * epochs), "HACNN"):
        fitted, held = fits[step // epochs]
        if step % epochs == 0:
            fitting = Fitting(corpus.batch, fitted, deceptive, vectors, epochs, settings.seed)
        fitting.epoch()
        if step % epochs == epochs - 1 and len(held):
            margins[held] = predict(fitting, corpus.batch, held)
    np.save(folder / TABLE_FILE, fold_table(fitting.network, fitting.vectors))
    (folder / NETWORK_FILE).write_bytes(export_network(fitting.network))
    return margins


def epochs_for(reviews: int, settings: TrainingSettings) -> int:
    """A small corpus needs more passes to get enough steps, and a large one fewer."""
    return -(-int(np.clip(reviews, *_REVIEWS_AN_EPOCH)) * settings.epochs // reviews)


def predict(fitting: Fitting, batch: Batch, wanted: Rows) -> NDArray[np.float64]:
    """The margins that the fit would give once exported, without the seconds that exporting takes."""
    table = fold_table(fitting.network.eval(), fitting.vectors)
    margins = np.zeros(len(batch.words))
    for reviews, sentences in equal_length_groups(batch.tokens.review_sentences, wanted):
        inputs = sum_rows(table, batch.rows, batch.tokens.sentence_tokens, sentences)
        with torch.inference_mode():
            margins[reviews] = fitting.network(*map(torch.from_numpy, inputs))[0].numpy()
    return margins[wanted]
