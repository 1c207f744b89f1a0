"""The tokens that a bundle knows, and the look-up from a token's hash to its row in the signals' tables."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import kernel
from unshill.text.tokeniser import WORD, Tokens

UNKNOWN = 0  # the row of every token outside the vocabulary
_FILE = "vocabulary.json"


class Batch(NamedTuple):
    """What every text signal reads."""

    tokens: Tokens
    rows: NDArray[np.int32]  # each token's vocabulary row
    words: NDArray[np.int64]  # for each review
    unknown_words: NDArray[np.int64]


class Vocabulary:
    """Row 0 stands for unknown tokens; the others come most frequent first."""

    def __init__(self, spellings: Sequence[str], hashes: NDArray[np.uint64]) -> None:
        self.spellings = list(spellings)
        self.hashes = hashes
        self._slots = _index(hashes, 1 << (4 * len(hashes)).bit_length())

    def __len__(self) -> int:
        return len(self.hashes)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / _FILE).read_bytes())
        return cls(stored["spellings"], np.array(stored["hashes"], np.uint64))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps({"spellings": self.spellings, "hashes": self.hashes.tolist()}))

    def look_up(self, tokens: Tokens) -> Batch:
        return Batch(
            tokens, *_look_up(tokens.hashes, tokens.kinds, tokens.review_tokens, self.hashes, self._slots)
        )


@kernel
def _slot(wanted: np.uint64, known: NDArray[np.uint64], slots: NDArray[np.int32]) -> np.uint64:
    """Linear probing: the slot that holds `wanted`, or the empty one where it would go."""
    mask = np.uint64(len(slots) - 1)
    slot = wanted & mask
    while slots[slot] != UNKNOWN and known[np.uint32(slots[slot])] != wanted:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _index(known: NDArray[np.uint64], size: int) -> NDArray[np.int32]:
    slots = np.zeros(size, np.int32)
    for row in range(1, len(known)):
        slots[_slot(known[row], known, slots)] = row
    return slots


@kernel
def _look_up(
    hashes: NDArray[np.uint64],
    kinds: NDArray[np.uint8],
    review_tokens: NDArray[np.int64],
    known: NDArray[np.uint64],
    slots: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    rows = np.empty(len(hashes), np.int32)
    words, unknown = np.zeros(len(review_tokens) - 1, np.int64), np.zeros(len(review_tokens) - 1, np.int64)
    for review in range(len(words)):
        for token in range(np.uint64(review_tokens[review]), np.uint64(review_tokens[review + 1])):
            row = rows[token] = slots[_slot(hashes[token], known, slots)]
            words[review] += kinds[token] == WORD
            unknown[review] += (kinds[token] == WORD) & (row == UNKNOWN)
    return rows, words, unknown
