"""Collapsed Gibbs sampling for UTSJ. With one sentiment it is LDA, and with the levels swapped, JST."""

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import vector_kernel
from unshill.signals.utsj import TopicModel


class Sampler:
    """Holds each word's (topic, sentiment) pair, numbered `topic * sentiments + sentiment`."""

    def __init__(
        self, words: NDArray[np.int32], review_words: NDArray[np.int64], vocabulary_size: int, seed: int, *,
        topics: int, sentiments: int = 2, alpha: float = 0.1, beta: float = 0.01, mu: float = 0.1,
    ) -> None:  # fmt: skip
        self._words, self._review_words = words.astype(np.uint32), review_words
        self._shape = (vocabulary_size, topics, sentiments)
        self._priors = (alpha, beta, mu)
        self._modelled_words = len(np.unique(words))
        self._random = np.random.default_rng(seed)
        self.pairs = self._random.integers(topics * sentiments, size=len(words), dtype=np.uint32)
        # Floats, so that the inner loop converts nothing; they count exactly up to 16 million.
        self._word_pairs = np.zeros((vocabulary_size, topics * sentiments), np.float32)
        np.add.at(self._word_pairs, (words, self.pairs), 1)

    def sweep(self) -> None:
        """Redraw every word's pair once."""
        totals = np.bincount(self.pairs, minlength=self._word_pairs.shape[1]).astype(np.float32)
        uniform = self._random.random(len(self.pairs), np.float32)
        alpha, beta, mu = map(np.float32, self._priors)
        smoothing = beta * np.float32(self._modelled_words)
        _sweep(
            self._words, self._review_words, self.pairs, self._word_pairs, totals, uniform,
            self._shape[2], alpha, beta, mu, smoothing,
        )  # fmt: skip

    def model(self) -> TopicModel:
        return TopicModel(self._word_pairs.astype(np.int32).reshape(self._shape), *self._priors)


@vector_kernel
def _sweep(
    words: NDArray[np.uint32], review_words: NDArray[np.int64], pairs: NDArray[np.uint32],
    n_wz: NDArray[np.float32], n_z: NDArray[np.float32], uniform: NDArray[np.float32],
    sentiments: int, alpha: np.float32, beta: np.float32, mu: np.float32, v_beta: np.float32,
) -> None:  # fmt: skip
    """p(k,t) ∝ (n_mk + α) · (n_mkt + μ)/(n_mk + Tμ) · (n_ktw + β)/(n_kt + Vβ), with z = (k, t).

    `n_wz` is [V, K·T]. `factor` keeps all but the word's own term, and changes in one topic at a time.
    """
    count = len(n_z)
    one, t_mu = np.float32(1), np.float32(sentiments) * mu
    topic_of = (np.arange(count) // sentiments).astype(np.uint32)
    n_mz, n_mk = np.empty(count, np.float32), np.empty(count // sentiments, np.float32)
    factor, weights = np.empty(count, np.float32), np.empty(count, np.float32)

    def refresh(k: int) -> None:
        topic = (n_mk[k] + alpha) / (n_mk[k] + t_mu)
        for z in range(np.uint64(k * sentiments), np.uint64((k + 1) * sentiments)):
            factor[z] = topic * (n_mz[z] + mu) / (n_z[z] + v_beta)

    def move(word: np.uint32, z: np.uint32, step: np.float32) -> None:
        n_wz[word, z] += step
        n_z[z] += step
        n_mz[z] += step
        n_mk[topic_of[z]] += step
        refresh(topic_of[z])

    for review in range(len(review_words) - 1):
        first, last = np.uint64(review_words[review]), np.uint64(review_words[review + 1])
        n_mz[:], n_mk[:] = 0, 0
        for position in range(first, last):
            n_mz[pairs[position]] += one
            n_mk[topic_of[pairs[position]]] += one
        for k in range(len(n_mk)):
            refresh(k)
        for position in range(first, last):
            word = words[position]
            move(word, pairs[position], -one)
            total = np.float32(0)
            for z in range(count):
                total += factor[z] * (n_wz[word, z] + beta)
                weights[z] = total
            target = uniform[position] * total
            drawn = np.uint32(0)
            for z in range(count - 1):
                drawn = np.uint32(drawn + (weights[z] <= target))
            pairs[position] = drawn
            move(word, drawn, one)
