"""Are the reasons true? Delete what a flag quotes, or as many words elsewhere, and compare."""

import re
from collections.abc import Sequence
from random import Random

import numpy as np

from unshill import Review, Scorer, Verdict
from unshill.text.passages import review_texts

_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")  # in Chinese and Japanese, a character


def evidence_beats_chance(scorer: Scorer, reviews: Sequence[Review], random: Random) -> list[bool]:
    """For each flag. The random text is passages of the same lengths, from anywhere in the review."""
    without_evidence, without_other = [], []
    for review, verdict in zip(reviews, scorer.score(reviews), strict=True):
        if verdict.decision == "flag":
            words, quoted = _quoted_words(review_texts([review])[0], verdict)
            other = np.roll(quoted, random.randrange(1, max(2, len(words))))
            without_evidence.append(Review(review_id=0, text=" ".join(words[~quoted])))
            without_other.append(Review(review_id=0, text=" ".join(words[~other])))
    if not without_evidence:
        return []
    # Text that abstains has no score, and so counts against us.
    return (scorer.assess(without_evidence).scores < scorer.assess(without_other).scores).tolist()


def _quoted_words(text: str, verdict: Verdict) -> tuple[np.ndarray, np.ndarray]:
    quoted = np.zeros(len(text), bool)
    for passage in (passage for reason in verdict.reasons for passage in reason.evidence):
        if match := re.search(rf"(?<!\w){re.escape(passage)}(?!\w)", text) or re.search(
            re.escape(passage), text
        ):
            quoted[slice(*match.span())] = True
    words = list(_WORD.finditer(text))
    return np.array([word[0] for word in words]), np.array(
        [quoted[slice(*word.span())].any() for word in words]
    )
