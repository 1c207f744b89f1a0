"""The training texts, tokenised, with the vocabulary that they define."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unshill.text.markup import mask_markup
from unshill.text.tokeniser import WORD, Tokens, tokenise
from unshill.text.vocabulary import UNKNOWN, Batch, Vocabulary

_FEWEST_REVIEWS = 2  # that a token must occur in to get a row


@dataclass(frozen=True)
class Corpus:
    """`unknown_words` counts, for each review, the words that the other reviews alone would leave unknown."""

    vocabulary: Vocabulary
    batch: Batch
    unknown_words: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[str], vocabulary_size: int) -> Self:
        tokens = tokenise(texts)
        review_of = np.repeat(np.arange(len(texts)), np.diff(tokens.review_tokens))
        hashes, first_tokens, type_of = np.unique(tokens.hashes, return_index=True, return_inverse=True)
        reviews_with = np.bincount(np.unique(review_of * len(hashes) + type_of) % len(hashes))
        ranked = np.argsort(-reviews_with, kind="stable")[: vocabulary_size - 1]
        kept = ranked[reviews_with[ranked] >= _FEWEST_REVIEWS]
        spellings = [_spelling(texts[review_of[token]], tokens, token) for token in first_tokens[kept]]
        vocabulary = Vocabulary(["", *spellings], np.insert(hashes[kept], UNKNOWN, 0))
        batch = vocabulary.look_up(tokens)
        unknown = (batch.rows == UNKNOWN) | (reviews_with[type_of] == _FEWEST_REVIEWS)
        return cls(
            vocabulary, batch, np.bincount(review_of[unknown & (tokens.kinds == WORD)], minlength=len(texts))
        )


def _spelling(text: str, tokens: Tokens, token: int) -> str:
    """A token as it was first written, since folded letters suit neither readers nor word vectors."""
    written = mask_markup(text)[tokens.starts[token] : tokens.ends[token]]
    return "".join(filter(str.isprintable, written)).lower()


def count_words(texts: Sequence[str]) -> NDArray[np.int64]:
    nothing_known = Vocabulary([""], np.zeros(1, np.uint64))
    counts = [nothing_known.look_up(tokenise(chunk)).words for chunk in batched(texts, 4096, strict=False)]
    return np.concatenate(counts)
