"""Pick the sentences and phrases that did most to raise a review's score."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unshill.kernel import kernel
from unshill.records import Reason, Review
from unshill.text.passages import quote
from unshill.text.tokeniser import WORD, Tokens

MOST_SENTENCES, MOST_PHRASES = 3, 5
_SHORTEST_PHRASE, _LONGEST_PHRASE = 2, 4  # tokens
_WORTH_A_TOKEN = 0.25  # a phrase grows only by tokens that add this share of the strongest token's evidence
_MESSAGES = {
    "deceptive_sentences": "These sentences read most like the deceptive reviews that the model learnt from.",
    "deceptive_phrases": "This wording is more usual in deceptive reviews than in truthful ones.",
}


def text_reasons(
    reviews: Sequence[Review], rows: Sequence[int], tokens: Tokens,
    token_evidence: NDArray[np.float32], sentence_evidence: NDArray[np.float32],
) -> list[list[Reason]]:  # fmt: skip
    """For each of `rows`, at least one reason. The evidence arrays hold parts of the score's log-odds."""
    spans = _spans(np.asarray(rows, np.int64), tokens, token_evidence, sentence_evidence).tolist()
    return [_reasons(reviews[row], own) for row, own in zip(rows, spans, strict=True)]


def _reasons(review: Review, spans: list[list[int]]) -> list[Reason]:
    reasons = []
    for code, own in zip(_MESSAGES, (spans[:MOST_SENTENCES], spans[MOST_SENTENCES:]), strict=True):
        if passages := [part for start, end in own if end for part in quote(review, start, end)]:
            reasons.append(Reason(code=code, message=_MESSAGES[code], evidence=list(dict.fromkeys(passages))))
    return reasons


@kernel
def _spans(
    rows: NDArray[np.int64], tokens: Tokens,
    token_evidence: NDArray[np.float32], sentence_evidence: NDArray[np.float32],
) -> NDArray[np.int32]:  # fmt: skip
    """[rows, sentences then phrases, start and end], strongest first. A place that is not used ends at 0."""
    spans = np.zeros((len(rows), MOST_SENTENCES + MOST_PHRASES, 2), np.int32)
    for index, row in enumerate(rows):
        first, last = tokens.review_sentences[row], tokens.review_sentences[row + 1]
        bounds = tokens.sentence_tokens[first : last + 1]
        _pick_sentences(tokens, bounds, token_evidence, sentence_evidence[first:last], spans[index])
        _pick_phrases(tokens, bounds, token_evidence, spans[index, MOST_SENTENCES:])
    return spans


@kernel
def _pick_sentences(
    tokens: Tokens, bounds: NDArray[np.int64], token_evidence: NDArray[np.float32],
    sentence_evidence: NDArray[np.float32], spans: NDArray[np.int32],
) -> None:  # fmt: skip
    """At most a third of the sentences and half of the text, since quoting all of it explains nothing."""
    totals, room = sentence_evidence.copy(), (bounds[-1] - bounds[0]) // 2
    for sentence in range(len(totals)):
        totals[sentence] += token_evidence[bounds[sentence] : bounds[sentence + 1]].sum()
    for place in range(min(MOST_SENTENCES, (len(totals) + 2) // 3)):
        best = totals.argmax()
        room -= bounds[best + 1] - bounds[best]
        if totals[best] <= 0 or room < 0:
            break
        spans[place, 0], spans[place, 1] = tokens.starts[bounds[best]], tokens.ends[bounds[best + 1] - 1]
        totals[best] = -np.inf


@kernel
def _pick_phrases(
    tokens: Tokens, bounds: NDArray[np.int64], token_evidence: NDArray[np.float32], spans: NDArray[np.int32]
) -> None:
    """Grow each phrase around the strongest word left, within its sentence. There is always one."""
    first = bounds[0]
    left = token_evidence[first : bounds[-1]].copy()
    seeds = np.where(tokens.kinds[first : bounds[-1]] == WORD, left, -np.inf)
    for place in range(min(MOST_PHRASES, (len(left) + 11) // 12)):
        start = seeds.argmax()
        end, strongest = start + 1, seeds[start]
        if place and strongest <= 0:
            break
        sentence = np.searchsorted(bounds, first + start, side="right")
        while end - start < _LONGEST_PHRASE:
            before = left[start - 1] if first + start > bounds[sentence - 1] else -np.inf
            after = left[end] if first + end < bounds[sentence] else -np.inf
            if max(before, after) <= (0 if end - start < _SHORTEST_PHRASE else _WORTH_A_TOKEN * strongest):
                break
            start, end = (start - 1, end) if before > after else (start, end + 1)
        spans[place, 0], spans[place, 1] = tokens.starts[first + start], tokens.ends[first + end - 1]
        left[start:end] = seeds[start:end] = -np.inf
