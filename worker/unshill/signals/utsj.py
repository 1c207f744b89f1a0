"""UTSJ (Dong et al.): fold a review into the trained topics and sentiments, and ask a forest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import vector_kernel
from unshill.signals.finding import Finding
from unshill.signals.onnx_session import open_session
from unshill.text.vocabulary import Batch, Vocabulary

COUNTS_FILE = "utsj.npz"
FOREST_FILE = "forest.onnx"
FOLD_IN_STEPS = 10
_LANES = 16  # words are padded to a multiple of this, so that no loop has a scalar tail


@dataclass
class TopicModel:
    """The sampler's counts, [vocabulary, topics, sentiments], and the priors of θ, φ and δ."""

    counts: NDArray[np.int32]
    alpha: float
    beta: float
    mu: float

    def __post_init__(self) -> None:
        # Marks, numbers and unknown words were never sampled, and take no part in fold-in.
        self.modelled = self.counts.any(axis=(1, 2))
        self.phi = (self.counts + self.beta) / (self.counts.sum(axis=0) + self.modelled.sum() * self.beta)
        self.phi = self.phi.astype(np.float32)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / COUNTS_FILE) as stored:
            return cls(stored["counts"], *stored["priors"].tolist())

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / COUNTS_FILE, counts=self.counts, priors=[self.alpha, self.beta, self.mu])

    def fold_in(self, rows: NDArray[np.int32], review_tokens: NDArray[np.int64]) -> NDArray[np.float32]:
        """Each review's δ and joint shares θ·δ, as [reviews, 2, topics, sentiments]."""
        # A tuple's length is part of its type, so numba unrolls the loops over sentiments.
        levels = tuple(range(self.phi.shape[2]))
        return _fold_in(rows, review_tokens, self.phi, self.modelled, levels, self.alpha, self.mu)

    def features(self, batch: Batch) -> NDArray[np.float32]:
        """What the forest reads."""
        return self.fold_in(batch.rows, batch.tokens.review_tokens).reshape(-1, 2 * self.phi[0].size)


class Utsj:
    """The margin is the forest's probability."""

    def __init__(self, topics: TopicModel, forest: bytes) -> None:
        self.topics = topics
        self._forest = open_session(forest)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> Self:
        return cls(TopicModel.load(folder), (folder / FOREST_FILE).read_bytes())

    def score(self, batch: Batch) -> Finding:
        (probabilities,) = self._forest.run(None, {"features": self.topics.features(batch)})
        return Finding(probabilities.ravel().astype(np.float64))


@vector_kernel
def _estimate(
    expected: NDArray[np.float64], levels: tuple[int, ...], alpha: float, mu: float,
    shares: NDArray[np.float64],
) -> None:  # fmt: skip
    """δ_kt = (n_kt + μ) / (n_k + Tμ) and θ_k = (n_k + α) / (n + Kα), from counts [K, T] into [2, K, T]."""
    topics, sentiments = len(expected), len(levels)
    total = topics * alpha
    for k in range(topics):
        for t in range(sentiments):
            total += expected[k, t]
    for k in range(topics):
        in_topic = 0.0
        for t in range(sentiments):
            in_topic += expected[k, t]
        for t in range(sentiments):
            shares[0, k, t] = (expected[k, t] + mu) / (in_topic + sentiments * mu)
            shares[1, k, t] = shares[0, k, t] * (in_topic + alpha) / total


@vector_kernel
def _expect(
    columns: NDArray[np.float64], times: NDArray[np.float64], joint: NDArray[np.float64],
    ratios: NDArray[np.float64], expected: NDArray[np.float64],
) -> None:  # fmt: skip
    """n_z = Σ_w times_w · joint_z φ_zw / Σ_z' joint_z' φ_z'w, with `columns` the words' φ as [K·T, words].

    Four pairs at a time, since starting a loop costs more than a short review's words do. Zeros pad them.
    """
    pairs, words = columns.shape
    ratios[:] = 1e-30
    for z in range(0, pairs, 4):
        a, b, c, d = joint[z], joint[z + 1], joint[z + 2], joint[z + 3]
        for word in range(words):
            ratios[word] += (
                a * columns[z, word] + b * columns[z + 1, word]
                + c * columns[z + 2, word] + d * columns[z + 3, word]
            )  # fmt: skip
    for word in range(words):
        ratios[word] = times[word] / ratios[word]
    for z in range(0, pairs, 4):
        a = b = c = d = 0.0
        for word in range(words):
            a, b = a + columns[z, word] * ratios[word], b + columns[z + 1, word] * ratios[word]
            c, d = c + columns[z + 2, word] * ratios[word], d + columns[z + 3, word] * ratios[word]
        expected[z], expected[z + 1] = joint[z] * a, joint[z + 1] * b
        expected[z + 2], expected[z + 3] = joint[z + 2] * c, joint[z + 3] * d


@vector_kernel
def _fold_in(
    rows: NDArray[np.int32], review_tokens: NDArray[np.int64], phi: NDArray[np.float32],
    modelled: NDArray[np.bool_], levels: tuple[int, ...], alpha: float, mu: float,
) -> NDArray[np.float32]:  # fmt: skip
    """EM with φ [V, K, T] frozen. In doubles, so that another CPU's rounding does not tip a tree's split."""
    words, topics, sentiments = phi.shape
    pairs = topics * sentiments
    flat_phi = phi.reshape(words, pairs)
    result = np.empty((len(review_tokens) - 1, 2, topics, sentiments), np.float32)
    padded_pairs = -(-pairs // 4) * 4
    flat_shares, flat_expected = np.zeros(pairs + padded_pairs), np.zeros(padded_pairs)
    shares, joint = flat_shares[: 2 * pairs].reshape(2, topics, sentiments), flat_shares[pairs:]
    expected = flat_expected[:pairs].reshape(topics, sentiments)
    occurrences = np.zeros(words, np.int32)
    for review in range(len(result)):
        own = rows[review_tokens[review] : review_tokens[review + 1]]
        distinct, count = np.empty(len(own) + 1, np.uint32), 0
        for row in own.view(np.uint32):
            distinct[count] = row
            count += (occurrences[row] == 0) & modelled[row]
            occurrences[row] += modelled[row]
        padded = -(-count // _LANES) * _LANES
        columns, times, ratios = np.zeros((padded_pairs, padded)), np.zeros(padded), np.empty(padded)
        for word in range(count):
            row = distinct[word]
            times[word], occurrences[row] = occurrences[row], 0
            for z in range(pairs):
                columns[z, word] = flat_phi[row, z]
        expected[:] = 0
        _estimate(expected, levels, alpha, mu, shares)
        for _ in range(FOLD_IN_STEPS):
            _expect(columns, times, joint, ratios, flat_expected)
            _estimate(expected, levels, alpha, mu, shares)
        result[review] = shares
    return result
