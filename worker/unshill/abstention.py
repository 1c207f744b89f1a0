"""When the text is too short or too foreign to judge."""

import numpy as np
from numpy.typing import NDArray

from unshill.records import Reason

FEWEST_WORDS = 5
JUDGED = -1

_MESSAGES = {
    "no_text": "The review has no words to judge.",
    "too_short": f"The review has fewer than {FEWEST_WORDS} words, which is too few to judge.",
    "unfamiliar_language": "The model knows too few of this review's words. It may be in another language.",
    "no_history": "This model reads no text, and has too little history of this reviewer and product.",
}
ABSTENTION_CODES = tuple(_MESSAGES)
_NO_TEXT, _TOO_SHORT, _UNFAMILIAR, NO_HISTORY = range(len(ABSTENTION_CODES))


def abstentions(
    words: NDArray[np.int64], unknown_words: NDArray[np.int64], most_unknown: float
) -> NDArray[np.int64]:
    """For each review, its place in `ABSTENTION_CODES`, or `JUDGED`."""
    causes = np.where(unknown_words > most_unknown * words, _UNFAMILIAR, JUDGED)
    causes[words < FEWEST_WORDS] = _TOO_SHORT
    causes[words == 0] = _NO_TEXT
    return causes


def abstention_reason(cause: int) -> Reason:
    code = ABSTENTION_CODES[cause]
    return Reason(code=code, message=_MESSAGES[code], evidence=[])
