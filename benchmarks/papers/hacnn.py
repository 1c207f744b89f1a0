"""HACNN alone on li2014: within each domain, on all three mixed, and from some domains to another."""

import numpy as np

from benchmarks.corpora import load
from unshill.records import LabelledReview
from unshill.text.passages import review_texts
from unshill.text.tokeniser import tokenise
from unshill_training.corpus import Corpus
from unshill_training.evaluation.folds import Fold, domain_folds, is_deceptive, random_folds
from unshill_training.hacnn.fitting import Fitting
from unshill_training.hacnn.training import epochs_for, predict
from unshill_training.hacnn.word_vectors import word_vectors
from unshill_training.progress import silent
from unshill_training.settings import TrainingSettings

PUBLISHED_WITHIN = {"hotel": 85.5, "restaurant": 85.0, "doctor": 90.9, "mixed": 85.5}
PUBLISHED_FROM_HOTELS = {"restaurant": 87.5, "doctor": 72.7}
PUBLISHED_FROM_THE_OTHERS = {"hotel": 59.5, "restaurant": 77.5, "doctor": 74.5}


def correct(rows: list[LabelledReview], fold: Fold) -> np.ndarray:
    texts, deceptive, settings = np.array(review_texts(rows), object), is_deceptive(rows), TrainingSettings()
    corpus = Corpus.of(texts[fold.train].tolist(), settings.vocabulary_size)
    vectors, _ = word_vectors(corpus.vocabulary.spellings, settings.word_vectors, settings.seed, silent)
    epochs = epochs_for(len(fold.train), settings)
    fitting = Fitting(
        corpus.batch, np.arange(len(fold.train)), deceptive[fold.train], vectors, epochs, settings.seed
    )
    for _ in range(epochs):
        fitting.epoch()
    tested = corpus.vocabulary.look_up(tokenise(texts[fold.test].tolist()))
    return (predict(fitting, tested, np.arange(len(fold.test))) > 0) == deceptive[fold.test]


def show(experiment: str, published: float, results: np.ndarray) -> None:
    accuracy = results.mean()
    margin = 1.96 * np.sqrt(accuracy * (1 - accuracy) / len(results))
    print(
        f"| {experiment} | {len(results):,} | {published} | {100 * accuracy:.1f} ± {100 * margin:.1f} |",
        flush=True,
    )


def main() -> None:
    everything = load("li2014")
    print("| HACNN on li2014 | Reviews tested | Published accuracy | Ours |\n|---|---|---|---|")
    for domain, published in PUBLISHED_WITHIN.items():
        rows = [row for row in everything if domain in ("mixed", row.domain)]
        show(
            domain, published, np.concatenate([correct(rows, fold) for fold in random_folds(rows, 5, seed=0)])
        )
    for fold in domain_folds(everything, "domain", ["hotel"]):
        show(f"hotel → {fold.name}", PUBLISHED_FROM_HOTELS[fold.name], correct(everything, fold))
    for fold in domain_folds(everything, "domain"):
        show(f"the other two → {fold.name}", PUBLISHED_FROM_THE_OTHERS[fold.name], correct(everything, fold))
