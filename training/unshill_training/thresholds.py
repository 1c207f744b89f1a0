"""Set thresholds that keep the false-flag promise."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta

from unshill.combiner import Scores
from unshill.manifest import Reference
from unshill.records import Review
from unshill.thresholds import NOT_GIVEN, Thresholds, language_group, rating_group

CONFIDENCE = 0.8  # that the rate on unseen reviews is at or under the one asked for
GROUP_CAP = 2  # times that rate, for any one rating or language
_MOST_GROUPS = 200
_DRIFT_BINS = 10


def fewest_reviews(rate: float) -> int:
    """With fewer than this, even a threshold at the highest score cannot promise the rate."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))


def fit_thresholds(
    reviews: Sequence[Review], scores: Scores, rate: float, weights: NDArray[np.float64] | None = None
) -> tuple[Thresholds, list[str]]:
    """Thresholds that `rate` of such reviews exceed, and warnings where there were too few to tell.

    `weights` are one over each review's chance of being in the sample.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    warnings = []
    if _effective_count(weights) < fewest_reviews(rate):
        warnings.append(
            f"{len(scores):,} reviews are too few to promise a false-flag rate of {100 * rate:.3g}%: "
            f"that takes {fewest_reviews(rate):,}. The threshold is the highest of their scores."
        )
    caps = {}
    for kind, groups in (
        ("rating", [rating_group(review.rating) for review in reviews]),
        ("language", [language_group(review.language) for review in reviews]),
    ):
        caps[kind], scarce = _caps(np.array(groups, object), scores, weights, min(GROUP_CAP * rate, 0.99))
        if scarce:
            warnings.append(f"Too few reviews to promise the cap for {kind} {', '.join(scarce)}.")
    thresholds = Thresholds(overall=0, by_rating=caps["rating"], by_language=caps["language"])
    # What the caps hold back does not count against the overall rate.
    thresholds.overall = _cut_off(np.where(scores > thresholds.of(reviews), scores, 0), weights, rate)
    if not thresholds.overall:
        thresholds.overall = _cut_off(scores, weights, rate)
    return thresholds, warnings


def describe_reference(
    scores: Scores, words: NDArray[np.int64], unknown_words: NDArray[np.int64]
) -> Reference:
    """What the worker compares live traffic with. `scores` are those of the judged reviews."""
    edges = np.unique(np.quantile(scores, np.linspace(0, 1, _DRIFT_BINS + 1)[1:-1]))
    counts = np.bincount(np.searchsorted(edges, scores, side="right"), minlength=len(edges) + 1)
    return Reference(
        score_edges=edges.tolist(),
        score_shares=(counts / len(scores)).tolist(),
        unknown_word_rate=unknown_words.sum() / max(1, int(words.sum())),
    )


def _caps(
    groups: NDArray[np.object_], scores: Scores, weights: NDArray[np.float64], rate: float
) -> tuple[dict[str, float], list[str]]:
    names, group_of, counts = np.unique(groups, return_inverse=True, return_counts=True)
    if len(names) == 1:
        return {}, []
    caps, scarce = {}, []
    for group in np.sort(np.argsort(-counts, kind="stable")[:_MOST_GROUPS]):
        own = group_of == group
        caps[names[group]] = _cut_off(scores[own], weights[own], rate)
        if _effective_count(weights[own]) < fewest_reviews(rate) and names[group] != NOT_GIVEN:
            scarce.append(ascii(names[group][:20]))
    return caps, scarce


def _cut_off(scores: Scores, weights: NDArray[np.float64], rate: float) -> float:
    """The lowest score that, with `CONFIDENCE`, no more than `rate` of such reviews exceed.

    The share of a population above the k-th highest of n samples follows Beta(k, n − k + 1).
    """
    order = np.argsort(-scores, kind="stable")
    count = _effective_count(weights)
    ranks = np.cumsum(weights[order]) * (count / weights.sum())
    safe = beta.cdf(rate, ranks, count - ranks + 1) >= CONFIDENCE
    return float(scores[order[max(int(safe.sum()) - 1, 0)]])


def _effective_count(weights: NDArray[np.float64]) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights**2).sum())
