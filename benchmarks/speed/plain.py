"""The plain stack: what a competent first version would serve, with the same three kinds of model.

Regular expressions and a dict for tokens, 20 Gibbs sweeps in numba for fold-in, scikit-learn's forest and
TF-IDF in batches, and the paper's HACNN in onnxruntime, one review a call since padded batches are slower.
It validates nothing and gives no reasons.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numba
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline

from unshill.signals.onnx_session import onnxruntime, open_session

BATCH = 256
_SENTENCE, _WORD = re.compile(r"[^.!?。]+"), re.compile(r"[\u4e00-\u9fff]|\w+")
_LONGEST_SENTENCE = 60


def sentences(text: str, vocabulary: dict[str, int]) -> list[tuple[int, ...]]:
    rows = (
        [vocabulary.get(word, 0) for word in _WORD.findall(part)] for part in _SENTENCE.findall(text.lower())
    )
    return [piece for row in rows for piece in batched(row, _LONGEST_SENTENCE, strict=False)] or [(0,)]


def padded(review: list[tuple[int, ...]]) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.array([len(sentence) for sentence in review])
    words = np.zeros((len(review), lengths.max()), np.int64)
    for row, sentence in zip(words, review, strict=True):
        row[: len(sentence)] = sentence
    return words, lengths


@numba.njit(cache=True)
def fold_in(words: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """δ and the joint shares, by Gibbs sampling with φ [V, K, 2] frozen."""
    topics = phi.shape[1]
    counts, sums = np.zeros((topics, 2)), np.empty(2 * topics)
    pairs = np.random.randint(0, 2 * topics, len(words))  # noqa: NPY002
    for pair in pairs:
        counts[pair // 2, pair % 2] += 1
    for _ in range(20):
        for position, word in enumerate(words):
            counts[pairs[position] // 2, pairs[position] % 2] -= 1
            total = 0.0
            for k in range(topics):
                topic = (counts[k, 0] + counts[k, 1] + 0.1) / (counts[k, 0] + counts[k, 1] + 0.2)
                for t in range(2):
                    total += topic * (counts[k, t] + 0.1) * phi[word, k, t]
                    sums[2 * k + t] = total
            pairs[position] = pair = np.searchsorted(sums, np.random.random() * total)  # noqa: NPY002
            counts[pair // 2, pair % 2] += 1
    delta = (counts + 0.1) / (counts.sum(axis=1)[:, None] + 0.2)
    return np.concatenate((delta.ravel(), counts.ravel() / len(words)))


@dataclass
class PlainStack:
    """It is pickled before its first use."""

    vocabulary: dict[str, int]
    phi: np.ndarray
    forest: RandomForestClassifier
    tfidf: Pipeline
    hacnn: bytes

    @cached_property
    def _network(self) -> onnxruntime.InferenceSession:
        return open_session(self.hacnn)

    def features(self, reviews: list[list[tuple[int, ...]]]) -> list[np.ndarray]:
        return [fold_in(np.array([word for part in review for word in part]), self.phi) for review in reviews]

    def score(self, events: list[dict[str, object]]) -> list[dict[str, object]]:
        return [verdict for batch in batched(events, BATCH, strict=False) for verdict in self._score(batch)]

    def _score(self, events: tuple[dict[str, object], ...]) -> list[dict[str, object]]:
        texts = [event["text"] for event in events]
        reviews = [sentences(text, self.vocabulary) for text in texts]
        utsj = self.forest.predict_proba(self.features(reviews))[:, 1]
        inputs = ({"words": words[None], "lengths": lengths[None]} for words, lengths in map(padded, reviews))
        hacnn = np.array([np.diff(self._network.run(None, own)[0]).item() for own in inputs])
        scores = (utsj + 1 / (1 + np.exp(-hacnn)) + self.tfidf.predict_proba(texts)[:, 1]) / 3
        return [
            {"review_id": event["review_id"], "score": score, "decision": "flag" if score > 0.65 else "pass"}
            for event, score in zip(events, scores.tolist(), strict=True)
        ]
