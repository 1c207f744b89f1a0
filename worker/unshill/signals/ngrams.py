"""A linear model on hashed n-grams, in two blocks: runs of tokens, and runs of letters inside a token.

An n-gram counts once a review. With w its weight and r its rarity (inverse document frequency), a block's
margin is Σ w / √(Σ r²) over the review's n-grams.
"""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import kernel
from unshill.signals.finding import Finding
from unshill.text.hashing import EMPTY_HASH, extend, finish
from unshill.text.tokeniser import MARK, Tokens
from unshill.text.vocabulary import UNKNOWN, Batch, Vocabulary

FILE = "ngrams.npz"
FAMILIES = 4  # n-grams that end at each token: the token, the pair, the triple, and the triple's shape
WEIGHT, RARITY_SQUARED = range(2)
_SHORTEST_RUN, _LONGEST_RUN = 2, 5
_LONGEST_SPELLING = 32  # letters of a token that are read
MOST_LETTER_RUNS = (_LONGEST_RUN - _SHORTEST_RUN + 1) * (_LONGEST_SPELLING + 2)


class Ngrams:
    """`token_table` and `letter_table` are [buckets, 2], with a power of two of buckets."""

    def __init__(
        self, token_table: NDArray[np.float32], letter_table: NDArray[np.float32], words: int
    ) -> None:
        self._token_table, self._letter_table = token_table, letter_table
        # A known word's letter runs are summed the first time it is met, and looked up from then on.
        self._spelt = np.zeros((words, 2), np.float32)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> Self:
        with np.load(folder / FILE) as stored:
            return cls(stored["tokens"], stored["letters"], len(vocabulary))

    def score(self, batch: Batch) -> Finding:
        margins, evidence = _score(
            batch.tokens, batch.rows, self._token_table, self._letter_table, self._spelt
        )
        return Finding(margins, token_evidence=evidence)


@kernel
def token_runs(tokens: Tokens, review: int, buckets: int) -> NDArray[np.uint32]:
    """The buckets [tokens + 1, FAMILIES] of the n-grams ending at each token, and at the end of the text."""
    first, last = tokens.review_tokens[review], tokens.review_tokens[review + 1]
    hashes, shapes = np.full(last - first + 3, EMPTY_HASH), np.full(last - first + 3, EMPTY_HASH)
    kinds, cases = tokens.kinds[first:last], tokens.cases[first:last]
    for position, value in enumerate(tokens.hashes[first:last]):
        hashes[position + 2] = value
        shapes[position + 2] = (
            value if kinds[position] == MARK else np.uint64(4 * kinds[position] + cases[position])
        )
    runs = np.empty((last - first + 1, FAMILIES), np.uint32)
    mask = np.uint64(buckets - 1)
    for position in range(len(runs)):
        single = extend(EMPTY_HASH, hashes[position + 2])
        pair = extend(single, hashes[position + 1])
        shape = extend(
            extend(extend(np.uint64(1), shapes[position + 2]), shapes[position + 1]), shapes[position]
        )
        runs[position, 0] = finish(single) & mask
        runs[position, 1] = finish(pair) & mask
        runs[position, 2] = finish(extend(pair, hashes[position])) & mask
        runs[position, 3] = finish(shape) & mask
    return runs


@kernel
def letter_runs(tokens: Tokens, token: int, buckets: int, runs: NDArray[np.uint32]) -> int:
    """Fill `runs` with the buckets of a token's letter n-grams, its two edges included. Return how many."""
    first = tokens.token_letters[token]
    length = min(tokens.token_letters[token + 1] - first, _LONGEST_SPELLING)
    count = 0
    for start in range(-1, length):
        state = EMPTY_HASH
        for position in range(start, min(start + _LONGEST_RUN, length + 1)):
            state = extend(
                state, tokens.letters[first + position] if 0 <= position < length else np.uint32(32)
            )
            if position - start + 1 >= _SHORTEST_RUN:
                runs[count] = finish(state) & np.uint64(buckets - 1)
                count += 1
    return count


@kernel
def shares(runs: NDArray[np.uint32]) -> NDArray[np.float32]:
    """One over the times that each bucket occurs, so that its occurrences add up to one."""
    size = 64
    while size < 4 * runs.size:
        size *= 2
    mask = np.uint32(size - 1)
    keys, counts = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    slots = np.empty(runs.size, np.uint32)
    for index, bucket in enumerate(runs.ravel()):
        slot = bucket & mask
        while (counts[slot] != 0) & (keys[slot] != bucket):
            slot = (slot + np.uint32(1)) & mask
        keys[slot], slots[index] = bucket, slot
        counts[slot] += 1
    result = np.empty(runs.size, np.float32)
    for index, slot in enumerate(slots):
        result[index] = np.float32(1) / np.float32(counts[slot])
    return result.reshape(-1, FAMILIES)


@kernel
def _spell(
    tokens: Tokens, token: int, table: NDArray[np.float32], runs: NDArray[np.uint32]
) -> tuple[float, float]:
    weight = rarity = np.float32(0)
    for index in range(letter_runs(tokens, token, len(table), runs)):
        weight += table[runs[index], WEIGHT]
        rarity += table[runs[index], RARITY_SQUARED]
    return weight, rarity  # type: ignore[return-value]


@kernel
def _score(
    tokens: Tokens,
    rows: NDArray[np.int32],
    token_table: NDArray[np.float32],
    letter_table: NDArray[np.float32],
    spelt: NDArray[np.float32],
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    margins = np.zeros(len(tokens.review_tokens) - 1)
    evidence = np.empty(len(rows), np.float32)
    scratch = np.empty(MOST_LETTER_RUNS, np.uint32)
    for review in range(len(margins)):
        first, last = tokens.review_tokens[review], tokens.review_tokens[review + 1]
        runs = token_runs(tokens, review, len(token_table))
        share = shares(runs)
        # Two spare places in front take the part of an n-gram that lies before the text.
        from_tokens, token_norm = np.zeros(len(runs) + 2, np.float32), 1e-9
        for position in range(len(runs)):
            rarity = np.float32(0)
            for family in range(FAMILIES):
                rarity += share[position, family] * token_table[runs[position, family], RARITY_SQUARED]
                share[position, family] *= token_table[runs[position, family], WEIGHT] if family else 1
            token_norm += rarity
            triples = (share[position, 2] + share[position, 3]) / np.float32(3)
            pair = share[position, 1] / np.float32(2)
            from_tokens[position] += triples
            from_tokens[position + 1] += triples + pair
            from_tokens[position + 2] = (
                triples + pair + share[position, 0] * token_table[runs[position, 0], WEIGHT]
            )
        from_letters, letter_norm = np.empty(last - first, np.float32), 1e-9
        for position, row in enumerate(rows[first:last]):
            if spelt[row, RARITY_SQUARED] == 0:
                weight, rarity_squared = _spell(tokens, first + position, letter_table, scratch)
                if row != UNKNOWN:
                    spelt[row, WEIGHT], spelt[row, RARITY_SQUARED] = weight, rarity_squared
            else:
                weight, rarity_squared = spelt[row, WEIGHT], spelt[row, RARITY_SQUARED]
            from_letters[position] = share[position, 0] * weight
            letter_norm += share[position, 0] * rarity_squared
        token_scale, letter_scale = token_norm**-0.5, letter_norm**-0.5
        margin = token_scale * (from_tokens[0] + from_tokens[1] + from_tokens[-1])
        for position in range(last - first):
            part = token_scale * from_tokens[position + 2] + letter_scale * from_letters[position]
            evidence[first + position] = part
            margin += part
        margins[review] = margin
    return margins, evidence
