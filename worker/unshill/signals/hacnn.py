"""HACNN (Liu, Wang and Kakanakou): a sentence is a sum of table rows, and an ONNX graph reads the sentences.

The word convolutions are linear and then averaged, so training folds them into the table.
"""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import vector_kernel
from unshill.signals.finding import Finding
from unshill.signals.onnx_session import open_session
from unshill.text.vocabulary import Batch, Vocabulary

TABLE_FILE = "hacnn-words.npy"
NETWORK_FILE = "hacnn.onnx"
MOST_SENTENCES = 1000  # read from each review; bounds the memory of a text that is all full stops
_SENTENCES_A_CALL = 256  # keeps the graph's tensors in the processor's cache


class Hacnn:
    """The margin is the network's log-odds."""

    def __init__(self, table: NDArray[np.float32], network: bytes) -> None:
        self._table = table
        self._network = open_session(network)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> Self:
        return cls(np.load(folder / TABLE_FILE), (folder / NETWORK_FILE).read_bytes())

    def score(self, batch: Batch) -> Finding:
        sentence_tokens, review_sentences = batch.tokens.sentence_tokens, batch.tokens.review_sentences
        margins = np.zeros(len(review_sentences) - 1)
        evidence = np.zeros(len(sentence_tokens) - 1, np.float32)
        for reviews, sentences in equal_length_groups(review_sentences, np.arange(len(margins))):
            sums, lengths = sum_rows(self._table, batch.rows, sentence_tokens, sentences)
            margins[reviews], evidence[sentences] = self._network.run(
                None, {"sums": sums, "lengths": lengths}
            )
        return Finding(margins, sentence_evidence=evidence)


def equal_length_groups(
    review_sentences: NDArray[np.int64], wanted: NDArray[np.int64]
) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Reviews with equally many sentences, and those sentences as [sentences, reviews]. Nothing is padded."""
    counts = np.minimum(review_sentences[wanted + 1] - review_sentences[wanted], MOST_SENTENCES)
    groups = []
    for count in set(counts.tolist()) - {0}:
        reviews = wanted[counts == count]
        step = -(-_SENTENCES_A_CALL // count)
        for first in range(0, len(reviews), step):
            part = reviews[first : first + step]
            groups.append((part, review_sentences[part] + np.arange(count)[:, None]))
    return groups


@vector_kernel
def sum_rows(
    table: NDArray[np.float32],
    rows: NDArray[np.int32],
    sentence_tokens: NDArray[np.int64],
    sentences: NDArray[np.int64],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For `sentences` [S, B], the sum of each one's rows [S, B, width] and its length [S, B]."""
    width = table.shape[1]
    sums, lengths = np.zeros((sentences.size, width), np.float32), np.empty(sentences.size, np.float32)
    for index, sentence in enumerate(sentences.ravel()):
        token, last = sentence_tokens[sentence], sentence_tokens[sentence + 1]
        lengths[index] = last - token
        # Four rows at a time, so that their cache misses overlap.
        while token + 4 <= last:
            a, b, c, d = rows[token], rows[token + 1], rows[token + 2], rows[token + 3]
            for column in range(width):
                sums[index, column] += (
                    table[a, column] + table[b, column] + table[c, column] + table[d, column]
                )
            token += 4
        for row in rows[token:last]:
            for column in range(width):
                sums[index, column] += table[row, column]
    return sums.reshape(*sentences.shape, width), lengths.reshape(sentences.shape)
