"""What each Unicode character folds to, as a table that the tokeniser's kernel reads.

An entry packs a folded code point with its class and case. Rows are filled when a character is first met,
because filling all 1.1 million would add seconds to every start.
"""

import sys
import unicodedata

import numpy as np
import regex
from numpy.typing import NDArray

from unshill.kernel import kernel
from unshill.text.lookalikes import LOOKALIKES

IGNORED, SPACE, LETTER, DIGIT, UNSPACED, SYMBOL, FULL_STOP = range(1, 8)
CLASS_SHIFT = 24
CAPITAL = 1 << 22
CONTINUES = 1 << 23  # the character folds to more than this entry
CODE_POINT = (1 << 21) - 1
LONGEST_FOLD = 6

# Row j holds the j-th entry of every character, so that plain text stays within a few cache lines.
FOLDS = np.zeros((LONGEST_FOLD, sys.maxunicode + 1), np.uint32)

_CLASSES = (
    (SPACE, regex.compile(r"[\s\x1c-\x1f\u2800\u115f\u1160]")),  # with the blanks of Braille and Hangul
    # Dropping every mark that NFD may reorder makes all four normal forms equal.
    (IGNORED, regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\p{Cs}\p{Me}\P{ccc=0}]")),
    (DIGIT, regex.compile(r"\p{Nd}")),
    (FULL_STOP, regex.compile(r"\p{Sentence_Terminal}")),
    (
        UNSPACED,
        regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Line_Break=Complex_Context}ー]"),
    ),
    (LETTER, regex.compile(r"[\p{L}\p{M}]")),
)


def _entry(character: str, capital: bool) -> int:
    kind = next((kind for kind, pattern in _CLASSES if pattern.match(character)), SYMBOL)
    return kind << CLASS_SHIFT | CAPITAL * capital | ord(character)


def _fold(character: str) -> list[int]:
    # Look-alikes go first too, since NFKD turns a lunate sigma into a sigma that no longer looks like "c".
    plain = unicodedata.normalize("NFKD", character.translate(LOOKALIKES)).translate(LOOKALIKES)
    entries = [_entry(lower, part.isupper()) for part in plain for lower in part.casefold()]
    entries = [entry for entry in entries if entry >> CLASS_SHIFT != IGNORED] or [IGNORED << CLASS_SHIFT]
    return entries if len(entries) <= LONGEST_FOLD else [_entry(character, capital=False)]


@kernel
def _survey(codes: NDArray[np.uint32], folds: NDArray[np.uint32]) -> tuple[int, int]:
    """Count the characters that have no row yet, and those that fold to several entries."""
    unseen = expanding = 0
    highest = np.uint32(0)
    for code in codes:
        highest = max(highest, code)
    if highest >= 128:
        for code in codes:
            unseen += folds[0, code] == 0
            expanding += folds[0, code] & CONTINUES != 0
    return unseen, expanding


def _learn(codes: NDArray[np.uint32]) -> None:
    for code in codes.tolist():
        *first, last = _fold(chr(code))
        # Row 0 is written last, so another thread never sees half a character.
        for row, entry in reversed(list(enumerate([entry | CONTINUES for entry in first] + [last]))):
            FOLDS[row, code] = entry


def prepare_folds(codes: NDArray[np.uint32]) -> int:
    """Make sure that `FOLDS` covers these code points, and return the most entries that they can fold to."""
    unseen, expanding = _survey(codes, FOLDS)
    if unseen:
        _learn(np.unique(codes[FOLDS[0, codes] == 0]))
        _, expanding = _survey(codes, FOLDS)
    return len(codes) + expanding * (LONGEST_FOLD - 1)


_learn(np.arange(128, dtype=np.uint32))
