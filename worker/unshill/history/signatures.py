"""Text signatures: MinHash over pairs of neighbouring words.

Two texts agree in each value with a probability equal to the Jaccard similarity of their word pairs. That is
about 0.66 with a tenth of the words changed, and under 0.05 for unrelated reviews.
"""

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import kernel
from unshill.text.hashing import EMPTY_HASH, extend, finish
from unshill.text.tokeniser import MARK, Tokens

VALUES = 24
BANDS = 8  # the first pairs of values, under which a text is indexed
FEWEST_WORDS = 14  # anything shorter is nobody's copy
SHORT_WORDS = 25  # honest texts below this share many stock phrases, so they must agree more
AGREEMENT, SHORT_AGREEMENT = 11, 17

# Stored signatures depend on these, so they come from a formula rather than a library's generator.
_MULTIPLIERS = np.array([pow(0x9E3779B1, 2 * n + 1, 2**32) for n in range(VALUES)], np.uint32)


def sign(tokens: Tokens) -> tuple[NDArray[np.uint16], NDArray[np.uint32], NDArray[np.uint8]]:
    """Each review's signature, a digest of its tokens, and the agreement that makes it a copy (0: none)."""
    return _sign(tokens.hashes, tokens.kinds, tokens.review_tokens)


@kernel
def _sign(
    hashes: NDArray[np.uint64], kinds: NDArray[np.uint8], review_tokens: NDArray[np.int64]
) -> tuple[NDArray[np.uint16], NDArray[np.uint32], NDArray[np.uint8]]:
    reviews = len(review_tokens) - 1
    signatures = np.zeros((reviews, VALUES), np.uint16)
    digests, agreements = np.empty(reviews, np.uint32), np.zeros(reviews, np.uint8)
    pairs = np.empty(len(hashes), np.uint32)
    for review in range(reviews):
        digest, last, words = EMPTY_HASH, EMPTY_HASH, 0
        for token in range(review_tokens[review], review_tokens[review + 1]):
            digest = extend(digest, hashes[token])
            pairs[words] = finish(extend(last, hashes[token] >> np.uint64(1))) >> np.uint64(32)
            if kinds[token] != MARK:
                last = hashes[token]
                words += 1
        digests[review] = finish(digest) >> np.uint64(32)
        if words >= FEWEST_WORDS:
            agreements[review] = SHORT_AGREEMENT if words < SHORT_WORDS else AGREEMENT
            _take_minima(pairs[1:words], signatures[review])
    return signatures, digests, agreements


@kernel
def _take_minima(pairs: NDArray[np.uint32], signature: NDArray[np.uint16]) -> None:
    for value in range(VALUES):
        multiplier, least = _MULTIPLIERS[value], np.uint32(0xFFFFFFFF)
        for pair in range(len(pairs)):
            least = min(least, np.uint32(pairs[pair] * multiplier))
        signature[value] = least & 0xFFFF  # the high bits of a minimum are mostly zero
