"""Fit one HACNN. torch trains the network; numba sums and updates the word vectors that a step touches."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from unshill.kernel import vector_kernel
from unshill.signals.hacnn import sum_rows
from unshill.text.vocabulary import Batch
from unshill_training.hacnn.network import Network
from unshill_training.splits import Rows

_BATCH_SIZE = 32
_MOST_SENTENCES = 40  # of a review in one step
_LEARNING_RATE = 4e-3
_WORD_LEARNING_RATE = 0.3
_WEIGHT_DECAY = 0.05
_WORD_DROPOUT = 0.1
_INPUT_DROPOUT = 0.2
_LABEL_SMOOTHING = 0.05
_CLASSIFIER_NORM_LIMIT = 3.0


class Fitting:
    """The state of one fit. Call `epoch` as many times as `epochs` says; the learning rate ends at zero."""

    def __init__(
        self, batch: Batch, reviews: Rows, deceptive: NDArray[np.bool_], vectors: NDArray[np.float32],
        epochs: int, seed: int,
    ) -> None:  # fmt: skip
        torch.manual_seed(seed)
        self.network, self.vectors = Network(), vectors.copy()
        self._batch, self._reviews = batch, reviews
        self._random = np.random.default_rng(seed)
        self._squared_gradients = np.zeros(len(vectors), np.float32)
        self._targets = torch.from_numpy(np.where(deceptive, 1 - _LABEL_SMOOTHING, _LABEL_SMOOTHING)).float()
        self._weights = torch.from_numpy(
            0.5 * len(reviews) / np.bincount(deceptive[reviews])[deceptive * 1]
        ).float()
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
        )
        steps = epochs * -(-len(reviews) // _BATCH_SIZE)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda step: min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps))
        )

    def epoch(self) -> None:
        tokens = self._batch.tokens
        kept = self._random.random(len(self._batch.rows), np.float32) >= _WORD_DROPOUT
        kept[tokens.sentence_tokens[:-1]] |= ~np.logical_or.reduceat(kept, tokens.sentence_tokens[:-1])
        rows = self._batch.rows[kept]
        sentence_tokens = np.insert(
            np.cumsum(np.add.reduceat(kept, tokens.sentence_tokens[:-1], dtype=int)), 0, 0
        )
        for reviews, sentences in self._steps():
            sums, lengths = map(torch.from_numpy, sum_rows(self.vectors, rows, sentence_tokens, sentences))
            sums.requires_grad_()
            filtered = self.network.word_filters(functional.dropout(sums, _INPUT_DROPOUT))
            margins, _ = self.network(filtered, lengths)
            loss = functional.binary_cross_entropy_with_logits(
                margins, self._targets[reviews], self._weights[reviews]
            )
            self._optimiser.zero_grad()
            loss.backward()
            assert sums.grad is not None
            rate = _WORD_LEARNING_RATE * float(self._schedule.get_last_lr()[0]) / _LEARNING_RATE
            _update_words(
                self.vectors,
                self._squared_gradients,
                rows,
                sentence_tokens,
                sentences,
                sums.grad.numpy(),
                rate,
            )
            self._optimiser.step()
            self._schedule.step()
            with torch.no_grad():
                self.network.classifier.mul_(
                    (_CLASSIFIER_NORM_LIMIT / self.network.classifier.norm()).clamp(max=1)
                )

    def _steps(self) -> Iterator[tuple[Rows, NDArray[np.int64]]]:
        """Reviews of like length, cut to the shortest by leaving out random sentences, so none is padded."""
        review_sentences = self._batch.tokens.review_sentences
        counts = np.diff(review_sentences)
        ordered = self._reviews[np.argsort(counts[self._reviews] + self._random.random(len(self._reviews)))]
        steps = np.array_split(ordered, -(-len(ordered) // _BATCH_SIZE))
        for step in self._random.permutation(len(steps)):
            reviews = steps[step]
            order = self._random.random((counts[reviews].max(), len(reviews)))
            order[np.arange(len(order))[:, None] >= counts[reviews]] = np.inf
            chosen = np.sort(np.argsort(order, axis=0)[: min(counts[reviews].min(), _MOST_SENTENCES)], axis=0)
            yield reviews, review_sentences[reviews] + chosen


@vector_kernel
def _update_words(
    vectors: NDArray[np.float32], squared_gradients: NDArray[np.float32], rows: NDArray[np.int32],
    sentence_tokens: NDArray[np.int64], sentences: NDArray[np.int64], gradients: NDArray[np.float32],
    rate: float,
) -> None:  # fmt: skip
    """Adagrad with one accumulator a word. A word's gradient is its sentence's: [S, B, width]."""
    width = vectors.shape[1]
    flat = gradients.reshape(-1, width)
    for index, sentence in enumerate(sentences.ravel()):
        squared = np.float32(0)
        for column in range(width):
            squared += flat[index, column] * flat[index, column]
        for row in rows[sentence_tokens[sentence] : sentence_tokens[sentence + 1]]:
            squared_gradients[row] += squared / width
            step = np.float32(rate / np.sqrt(squared_gradients[row] + 1e-12))
            for column in range(width):
                vectors[row, column] -= step * flat[index, column]
