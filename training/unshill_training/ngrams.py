"""Train the n-gram signal: a linear SVM on features scaled by rarity and by their naive-Bayes ratio."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import LinearSVC

from unshill.kernel import kernel
from unshill.signals import ngrams
from unshill.signals.ngrams import FAMILIES, MOST_LETTER_RUNS, NOTHING, SINGLE, letter_runs, token_runs
from unshill.text.vocabulary import Batch
from unshill_training.corpus import Corpus
from unshill_training.progress import Progress
from unshill_training.settings import TrainingSettings
from unshill_training.splits import Rows, Split

_LETTER_BUCKETS = 1 << 19
_LETTER_BLOCK_WEIGHT = 0.6
_RATIO_FLOOR = 0.5  # keeps an n-gram that both classes use equally in the model
_PENALTY_C = 1.0
_MOST_TOKENS = 3_000_000  # a fit's design matrix takes about 300 bytes a token


def train_ngrams(
    corpus: Corpus, deceptive: NDArray[np.bool_], splits: list[Split], folder: Path,
    settings: TrainingSettings, progress: Progress,
) -> NDArray[np.float64]:  # fmt: skip
    """Write the signal's file, and return the margins of the held-out rows (NaN for the others)."""
    # A table that fits the corpus stays in the processor's cache.
    buckets = 1 << int(np.clip(np.ceil(np.log2(2 * len(corpus.batch.rows))), 16, 22))
    margins = np.full(len(deceptive), np.nan)
    for fitted, held in progress([*splits, (np.arange(len(deceptive)), np.arange(0))], "N-grams"):
        token_table, letter_table = _fit(corpus.batch, fitted, deceptive, buckets, settings.seed)
        if len(held):
            signal = ngrams.Ngrams(token_table, letter_table, len(corpus.vocabulary))
            margins[held] = signal.score(corpus.batch).margins[held]
    np.savez_compressed(folder / ngrams.FILE, tokens=token_table, letters=letter_table)
    return margins


def _fit(
    batch: Batch, reviews: Rows, deceptive: NDArray[np.bool_], buckets: int, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A large corpus is fitted in shards that share its n-gram counts, and their weights are averaged."""
    count = -(-np.diff(batch.tokens.review_tokens)[reviews].sum() // _MOST_TOKENS)
    by_class = reviews[np.argsort(deceptive[reviews], kind="stable")]
    shards = [by_class[shard::count] for shard in range(min(count, *np.bincount(deceptive[reviews])))]
    seen = np.zeros((2, buckets + _LETTER_BUCKETS))
    for shard in shards:
        matrix = design_matrix(batch, shard, buckets)
        for label in range(2):
            seen[label] += np.bincount(matrix[deceptive[shard] == label].indices, minlength=seen.shape[1])
    scaling = _Scaling.of(seen, len(reviews), buckets)
    weights = np.zeros(seen.shape[1])
    for shard in shards:
        matrix = scaling.apply(matrix if len(shards) == 1 else design_matrix(batch, shard, buckets))
        svm = LinearSVC(C=_PENALTY_C, tol=1e-2, dual=True, class_weight="balanced", random_state=seed)
        weights += svm.fit(matrix, deceptive[shard]).coef_[0] / len(shards)
    table = np.column_stack([weights * scaling.scale, scaling.rarity**2]).astype(np.float32)
    table[NOTHING] = 0
    return table[:buckets], table[buckets:]


@dataclass(frozen=True)
class _Scaling:
    rarity: NDArray[np.float64]
    scale: NDArray[np.float64]
    token_buckets: int

    @classmethod
    def of(cls, seen: NDArray[np.float64], reviews: int, token_buckets: int) -> Self:
        """`seen` is [truthful or deceptive, bucket]: the reviews that have each n-gram."""
        rarity = np.log((1 + reviews) / (1 + seen.sum(axis=0))) + 1
        prior = seen.sum(axis=1, keepdims=True) / seen.sum()
        truthful, deceptive = np.log(seen / prior + 2)
        scale = rarity * (np.abs(deceptive - truthful) + _RATIO_FLOOR)
        scale[token_buckets:] *= _LETTER_BLOCK_WEIGHT
        return cls(rarity, scale, token_buckets)

    def apply(self, matrix: sparse.csr_array) -> sparse.csr_array:
        in_letters = matrix.indices >= self.token_buckets
        block = 2 * np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr)) + in_letters
        norms = np.sqrt(np.bincount(block, matrix.data * (self.rarity**2)[matrix.indices]))
        values = matrix.data * self.scale[matrix.indices] / norms[block]
        return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def design_matrix(batch: Batch, reviews: Rows, buckets: int) -> sparse.csr_array:
    return sparse.csr_array(_occurrences(batch, reviews, buckets), (len(reviews), buckets + _LETTER_BUCKETS))


@kernel
def _occurrences(
    batch: Batch, reviews: Rows, buckets: int
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]:
    """Each review's n-gram counts as the scorer sees them, in compressed sparse rows."""
    tokens, room = batch.tokens, 0
    for review in reviews:
        first, last = tokens.review_tokens[review], tokens.review_tokens[review + 1]
        room += FAMILIES * (last - first + 1) + 4 * (tokens.token_letters[last] - tokens.token_letters[first])
    values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    offsets = np.zeros(len(reviews) + 1, np.int32)
    totals, spelt = np.zeros(buckets + _LETTER_BUCKETS, np.float32), np.empty(MOST_LETTER_RUNS, np.uint32)
    count = 0
    for index, review in enumerate(reviews):
        runs = token_runs(tokens, batch.rows, review, buckets)
        for position in range(runs.shape[1]):
            token = tokens.review_tokens[review] + position
            is_new_word = position < runs.shape[1] - 1 and runs[SINGLE, position] != NOTHING
            letters = letter_runs(tokens, token, _LETTER_BUCKETS, spelt) if is_new_word else 0
            for run in range(FAMILIES + letters):
                column = np.int64(runs[run, position]) if run < FAMILIES else buckets + spelt[run - FAMILIES]
                if column != NOTHING:
                    if totals[column] == 0:
                        columns[count] = column
                        count += 1
                    totals[column] += 1
        for entry in range(offsets[index], count):
            values[entry], totals[columns[entry]] = totals[columns[entry]], 0
        offsets[index + 1] = count
    return values[:count], columns[:count], offsets
