"""Recognise a text again, so that a bundle is never measured or calibrated on what it was trained on."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import batched, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unshill.text.tokeniser import WORD, tokenise

NO_WORDS = 0
_FILE = "trained-on.npy"


def fingerprints(texts: Sequence[str]) -> NDArray[np.uint64]:
    """The same for texts with the same words, whatever their case, spacing, digits and marks."""
    prints = []
    for chunk in batched(texts, 4096, strict=False):
        tokens = tokenise(chunk)
        for start, end in pairwise(tokens.review_tokens):
            words = tokens.hashes[start:end][tokens.kinds[start:end] == WORD].tobytes()
            prints.append(int.from_bytes(blake2b(words, digest_size=8).digest()) if words else NO_WORDS)
    return np.array(prints, np.uint64)


def remember_texts(folder: Path, texts: Sequence[str]) -> None:
    np.save(folder / _FILE, np.setdiff1d(fingerprints(texts), np.uint64(NO_WORDS)))


def was_trained_on(bundle: Path, texts: Sequence[str]) -> NDArray[np.bool_]:
    return np.isin(fingerprints(texts), np.load(bundle / _FILE))
