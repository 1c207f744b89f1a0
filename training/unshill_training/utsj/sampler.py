"""Collapsed Gibbs sampling for UTSJ. With one sentiment it is LDA, and with the levels swapped, JST."""

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import kernel
from unshill.signals.utsj import TopicModel
from unshill_training.utsj.lanes import draw, load, store

# Rows of the kernel's `constants`.
_ZERO, _ALPHA, _T_MU, _MU, _BETA, _V_BETA = range(6)


class Sampler:
    """Holds each word's (topic, sentiment) pair, numbered `topic * sentiments + sentiment`."""

    def __init__(
        self, words: NDArray[np.int32], review_words: NDArray[np.int64], vocabulary_size: int, seed: int, *,
        topics: int, sentiments: int = 2, alpha: float = 0.1, beta: float = 0.01, mu: float = 0.1,
    ) -> None:  # fmt: skip
        self._words, self._review_words = words.astype(np.uint32), review_words
        self._shape, self._priors = (vocabulary_size, topics, sentiments), (alpha, beta, mu)
        self._count = count = topics * sentiments
        self._random = np.random.default_rng(seed)
        self.pairs = self._random.integers(count, size=len(words), dtype=np.uint32)
        # Rows are padded to a power of two. Floats count exactly up to 16 million.
        width = max(16, 1 << (count - 1).bit_length())
        self._word_pairs = np.zeros((vocabulary_size, width), np.float32)
        np.add.at(self._word_pairs, (words, self.pairs), 1)
        self._totals = self._word_pairs.sum(axis=0, keepdims=True)
        topic_of = np.arange(width) // sentiments
        self._own_pair = np.eye(width, dtype=np.float32)
        self._own_topic = (topic_of[:, None] == topic_of).astype(np.float32)
        constants = [0, alpha, sentiments * mu, mu, beta, beta * len(np.unique(words))]
        self._constants = np.repeat(np.array(constants, np.float32)[:, None], width, axis=1)
        self._constants[_BETA, count:] = 0  # so that the padding is never drawn

    def sweep(self) -> None:
        """Redraw every word's pair once."""
        _sweep(
            self._words, self._review_words, self.pairs, self._random.random(len(self.pairs), np.float32),
            self._word_pairs, self._totals, self._own_pair, self._own_topic, self._constants,
            (0,) * len(self._own_pair),
        )  # fmt: skip

    def model(self) -> TopicModel:
        counts = self._word_pairs[:, : self._count].astype(np.int32)
        return TopicModel(counts.reshape(self._shape), *self._priors)


@kernel
def _sweep(
    words: NDArray[np.uint32], review_words: NDArray[np.int64], pairs: NDArray[np.uint32],
    uniform: NDArray[np.float32], word_pairs: NDArray[np.float32], totals: NDArray[np.float32],
    own_pair: NDArray[np.float32], own_topic: NDArray[np.float32], constants: NDArray[np.float32],
    width: tuple[int, ...],
) -> None:  # fmt: skip
    """p(k,t) ∝ (n_mk + α) · (n_mkt + μ)/(n_mk + Tμ) · (n_ktw + β)/(n_kt + Vβ), with a lane for each (k, t).

    `word_pairs` is [V, width]. Row z of `own_pair` is 1 at z, and of `own_topic` at every pair of z's topic.
    """
    alpha, t_mu, mu = (
        load(constants, _ALPHA, width),
        load(constants, _T_MU, width),
        load(constants, _MU, width),
    )
    beta, v_beta, n_kt = (
        load(constants, _BETA, width),
        load(constants, _V_BETA, width),
        load(totals, 0, width),
    )
    for review in range(len(review_words) - 1):
        first, last = np.uint64(review_words[review]), np.uint64(review_words[review + 1])
        n_mk = n_mkt = load(constants, _ZERO, width)
        for z in pairs[first:last]:
            n_mk, n_mkt = n_mk + load(own_topic, z, width), n_mkt + load(own_pair, z, width)
        for position in range(first, last):
            word, z = words[position], pairs[position]
            pair, topic = load(own_pair, z, width), load(own_topic, z, width)
            # The other words' counts.
            o_mk, o_mkt, o_kt = n_mk - topic, n_mkt - pair, n_kt - pair
            o_ktw = load(word_pairs, word, width) - pair
            weights = (o_mk + alpha) * (o_mkt + mu) * (o_ktw + beta) / ((o_mk + t_mu) * (o_kt + v_beta))
            drawn = draw(weights, uniform[position])
            # Most words stay put. The processor bets on that, and draws the next ones meanwhile.
            if drawn != z:
                pair, topic = load(own_pair, drawn, width), load(own_topic, drawn, width)
                pairs[position], n_mk, n_mkt, n_kt = drawn, o_mk + topic, o_mkt + pair, o_kt + pair
                store(word_pairs, word, o_ktw + pair)
    store(totals, 0, n_kt)
