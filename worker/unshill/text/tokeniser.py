"""Cut a batch of texts into tokens and sentences, in one pass over their code points.

White space only ever ends a word. It starts no sentence and leaves no token, because in every public corpus
it gives away the scraper rather than the writer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshill.branchless import select
from unshill.kernel import kernel
from unshill.text import characters
from unshill.text.characters import CAPITAL, CLASS_SHIFT, CODE_POINT, CONTINUES, DIGIT, FULL_STOP, LETTER
from unshill.text.hashing import EMPTY_HASH, extend, finish
from unshill.text.markup import mask_markup

WORD, NUMBER, MARK = range(3)
LOWER_CASE, CAPITALISED, UPPER_CASE = range(3)
LONGEST_SENTENCE = 60  # tokens; text without full stops is cut here

# A full stop after these ends no sentence. Each is packed a byte a letter.
_TITLES = tuple(int.from_bytes(title) for title in (b"dr", b"mr", b"mrs", b"ms", b"st"))


class Tokens(NamedTuple):
    """A batch as flat arrays. `a_b` holds offsets: the b's of a number i are `a_b[i]:a_b[i + 1]`."""

    hashes: NDArray[np.uint64]
    kinds: NDArray[np.uint8]
    cases: NDArray[np.uint8]
    starts: NDArray[np.int32]  # where each token lies in its own text
    ends: NDArray[np.int32]
    letters: NDArray[np.uint32]  # folded code points
    token_letters: NDArray[np.int64]
    review_tokens: NDArray[np.int64]
    sentence_tokens: NDArray[np.int64]
    review_sentences: NDArray[np.int64]


def tokenise(texts: Sequence[str]) -> Tokens:
    """Tokenise a batch. In scripts without spaces, each character is a word."""
    joined = "".join([mask_markup(text) for text in texts])
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return _tokenise(codes, lengths, characters.FOLDS, characters.prepare_folds(codes))


@kernel
def _tokenise(
    codes: NDArray[np.uint32], lengths: NDArray[np.int64], folds: NDArray[np.uint32], room: int
) -> Tokens:
    """Word lengths defeat branch prediction, so every character writes every array.

    `classes`, `starts` and `token_letters` are written for the token that may start next. `ends`, `hashes`
    and `capitals` are written for the token in hand, and so lie one place to the right.
    """
    classes, capitals = np.empty(room + 1, np.uint8), np.empty(room + 1, np.uint8)
    starts, ends = np.empty(room + 1, np.int32), np.empty(room + 1, np.int32)
    hashes, token_letters = np.empty(room + 1, np.uint64), np.empty(room + 1, np.int64)
    letters = np.empty(room + 1, np.uint32)
    review_tokens = np.zeros(len(lengths) + 1, np.int64)
    token = letter = state = np.uint64(0)
    first = end = upper = 0
    for review, length in enumerate(lengths):
        previous = characters.SPACE
        for position, code in enumerate(codes[first : first + length]):
            row, entry = np.uint64(0), np.uint32(CONTINUES)
            while entry & CONTINUES:
                entry = folds[row, code]
                row += np.uint64(1)
                kind = int(entry >> CLASS_SHIFT)
                is_solid = kind > characters.SPACE
                is_start = is_solid & ((kind != previous) | (kind > DIGIT))
                classes[token], starts[token], token_letters[token] = kind, position, letter
                letters[letter] = entry & CODE_POINT
                token += np.uint64(is_start)
                letter += np.uint64(is_solid)
                state = select(
                    is_solid, extend(select(is_start, EMPTY_HASH, state), entry & CODE_POINT), state
                )
                upper = select(is_start, 0, upper) + (is_solid & (entry & CAPITAL != 0))
                end = select(is_solid, position + 1, end)
                hashes[token], capitals[token], ends[token] = state, min(upper, UPPER_CASE), end
                previous = select(kind == characters.IGNORED, previous, kind)
        first += length
        review_tokens[review + 1] = token
    count = int(review_tokens[-1])
    token_letters[count] = letter
    classes, hashes, kinds = classes[:count], hashes[1 : count + 1], np.empty(count, np.uint8)
    for index in range(count):
        hashes[index] = finish(hashes[index])
        kinds[index] = NUMBER * (classes[index] == DIGIT) + MARK * (classes[index] >= characters.SYMBOL)
    sentence_tokens, review_sentences = _sentences(classes, letters, token_letters, review_tokens)
    return Tokens(
        hashes, kinds, capitals[1 : count + 1], starts[:count], ends[1 : count + 1], letters[:letter],
        token_letters[: count + 1], review_tokens, sentence_tokens, review_sentences,
    )  # fmt: skip


@kernel
def _is_title(letters: NDArray[np.uint32]) -> bool:
    packed = 0
    for letter in letters[:4]:
        packed = packed << 8 | min(int(letter), 255)
    return packed in _TITLES


@kernel
def _sentences(
    classes: NDArray[np.uint8],
    letters: NDArray[np.uint32],
    token_letters: NDArray[np.int64],
    review_tokens: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A sentence starts at the first word or number after a full stop, except in "3.5" and "Dr. Who"."""
    sentence_tokens = np.empty(len(classes) + 1, np.int64)
    review_sentences = np.zeros(len(review_tokens), np.int64)
    count = 0
    for review in range(len(review_tokens) - 1):
        first, last = review_tokens[review], review_tokens[review + 1]
        stopped = False
        for token in range(first, last):
            kind = classes[token]
            full = token == first or token - sentence_tokens[count - 1] == LONGEST_SENTENCE
            if full or (stopped and kind < characters.SYMBOL):
                sentence_tokens[count] = token
                count += 1
                stopped = False
            if kind == FULL_STOP and token > first:
                before = classes[token - 1]
                decimal = before == DIGIT and token + 1 < last and classes[token + 1] == DIGIT
                title = before == LETTER and _is_title(
                    letters[token_letters[token - 1] : token_letters[token]]
                )
                stopped = stopped or not (decimal or title)
        review_sentences[review + 1] = count
    sentence_tokens[count] = len(classes)
    return sentence_tokens[: count + 1], review_sentences
