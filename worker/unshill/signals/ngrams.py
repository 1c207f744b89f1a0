"""A linear model on hashed n-grams, in two blocks: runs of tokens, and runs of letters inside a token.

An n-gram counts once a review. With w its weight and r its rarity (inverse document frequency), a block's
margin is Σ w / √(Σ r²) over the review's n-grams.
"""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unshill.branchless import select
from unshill.kernel import kernel
from unshill.signals.finding import Finding
from unshill.text.hashing import EMPTY_HASH, extend, finish
from unshill.text.tokeniser import MARK, Tokens
from unshill.text.vocabulary import UNKNOWN, Batch, Vocabulary

FILE = "ngrams.npz"
# The n-grams that end at each token: itself; with the one before; with the one before that; the three in
# outline, where only common words are spelt out; and itself again if it is in the first or last sentence.
SINGLE, PAIR, GAPPED, OUTLINE, PLACED = range(5)
FAMILIES = 5
NOTHING = 0  # the bucket of a repeat, whose weight and rarity are 0
WEIGHT, RARITY_SQUARED = range(2)
_EDGE = np.uint64(0xFFFF)  # stands for the tokens before and after the text
_COMMON_WORDS = 150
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
        self._spelt = np.full((words, 2), np.nan, np.float32)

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
def token_runs(tokens: Tokens, rows: NDArray[np.int32], review: int, buckets: int) -> NDArray[np.uint32]:
    """The buckets [FAMILIES, tokens + 1] of the n-grams ending at each token, and at the end of the text."""
    first, last = tokens.review_tokens[review], tokens.review_tokens[review + 1]
    hashes, outlines = np.full(last - first + 3, _EDGE), np.full(last - first + 3, _EDGE)
    kinds, cases, own_rows = tokens.kinds[first:last], tokens.cases[first:last], rows[first:last]
    for position, value in enumerate(tokens.hashes[first:last]):
        is_spelt = (kinds[position] == MARK) | (
            (own_rows[position] != UNKNOWN) & (own_rows[position] < _COMMON_WORDS)
        )
        hashes[position + 2] = value
        outlines[position + 2] = select(is_spelt, value, np.uint64(4 * kinds[position] + cases[position]))
    sentences = tokens.sentence_tokens[
        tokens.review_sentences[review] : tokens.review_sentences[review + 1] + 1
    ]
    opening_end, closing_start = (
        sentences[min(1, len(sentences) - 1)] - first,
        sentences[-min(2, len(sentences))] - first,
    )
    runs, mask = np.empty((FAMILIES, last - first + 1), np.uint32), np.uint64(buckets - 1)
    for position in range(last - first + 1):
        single = extend(EMPTY_HASH, hashes[position + 2])
        outline = extend(extend(np.uint64(OUTLINE), outlines[position + 2]), outlines[position + 1])
        is_opening = position < opening_end
        placed = finish(extend(single, np.uint64(is_opening))) & mask
        runs[SINGLE, position] = finish(single) & mask
        runs[PAIR, position] = finish(extend(single, hashes[position + 1])) & mask
        runs[GAPPED, position] = finish(extend(extend(single, np.uint64(GAPPED)), hashes[position])) & mask
        runs[OUTLINE, position] = finish(extend(outline, outlines[position])) & mask
        runs[PLACED, position] = placed * np.uint64(is_opening | (position >= closing_start))
    _drop_repeats(runs.ravel())
    return runs


@kernel
def _drop_repeats(runs: NDArray[np.uint32]) -> None:
    """By a bit for each bucket's remainder, which also takes up to 1 n-gram in 128 for a repeat by chance."""
    words = 1
    while words < len(runs):
        words *= 2
    seen, mask = np.zeros(words, np.uint64), np.uint64(words - 1)
    for index, bucket in enumerate(runs):
        word, bit = np.uint64(bucket >> 6) & mask, np.uint64(1) << np.uint64(bucket & 63)
        runs[index] = select(seen[word] & bit != 0, np.uint32(NOTHING), bucket)
        seen[word] |= bit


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
def _spell(
    tokens: Tokens, token: int, table: NDArray[np.float32], runs: NDArray[np.uint32]
) -> tuple[np.float32, np.float32]:
    weight = rarity = np.float32(0)
    for index in range(letter_runs(tokens, token, len(table), runs)):
        weight += table[runs[index], WEIGHT]
        rarity += table[runs[index], RARITY_SQUARED]
    return weight, rarity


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
        runs = token_runs(tokens, rows, review, len(token_table))
        from_tokens, token_norm = _weigh(runs, token_table)
        from_letters, letter_norm = np.empty(last - first, np.float32), 1e-9
        for position, row in enumerate(rows[first:last]):
            weight, rarity_squared = spelt[row, WEIGHT], spelt[row, RARITY_SQUARED]
            if np.isnan(weight + rarity_squared):
                weight, rarity_squared = _spell(tokens, first + position, letter_table, scratch)
                if row != UNKNOWN:
                    spelt[row, WEIGHT], spelt[row, RARITY_SQUARED] = weight, rarity_squared
            is_first = np.float32(runs[SINGLE, position] != NOTHING)
            from_letters[position] = is_first * weight
            letter_norm += is_first * rarity_squared
        token_scale, letter_scale = token_norm**-0.5, letter_norm**-0.5
        margin = token_scale * (from_tokens[0] + from_tokens[1] + from_tokens[-1])
        for position in range(last - first):
            part = token_scale * from_tokens[position + 2] + letter_scale * from_letters[position]
            evidence[first + position] = part
            margin += part
        margins[review] = margin
    return margins, evidence


@kernel
def _weigh(runs: NDArray[np.uint32], table: NDArray[np.float32]) -> tuple[NDArray[np.float32], float]:
    """Σ r², and the weights shared out among each n-gram's tokens, after two places for the text's start."""
    weights, norm = np.empty(runs.shape, np.float32), 1e-9
    flat = weights.ravel()
    # Nothing else happens in this loop, so that many of its cache misses are in flight at once.
    for index, bucket in enumerate(runs.ravel()):
        flat[index] = table[bucket, WEIGHT]
        norm += table[bucket, RARITY_SQUARED]
    parts = np.zeros(runs.shape[1] + 2, np.float32)
    for position in range(runs.shape[1]):
        pair, gapped = weights[PAIR, position] / np.float32(2), weights[GAPPED, position] / np.float32(2)
        outline = weights[OUTLINE, position] / np.float32(3)
        parts[position] += outline + gapped
        parts[position + 1] += outline + pair
        parts[position + 2] = outline + gapped + pair + weights[SINGLE, position] + weights[PLACED, position]
    return parts, norm
