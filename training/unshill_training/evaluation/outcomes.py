"""What a model made of each labelled review: the raw material of every figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unshill.assessment import Assessment
from unshill.records import LabelledReview, Review, Verdict
from unshill.scorer import Scorer
from unshill_training.evaluation.folds import is_deceptive

_MISTAKES_KEPT = 10  # of each kind

type Topics = list[list[list[str]]]  # The top words of each topic, under each sentiment.


@dataclass(frozen=True)
class Mistake:
    """A truthful review that scored above 0.5 or was flagged, or a deceptive one that passed."""

    review: LabelledReview
    verdict: Verdict


@dataclass(frozen=True)
class Outcomes:
    """Each array has an entry for each review. A score or signal is NaN where there is none."""

    reviews: list[LabelledReview]
    folds: list[str]
    scores: NDArray[np.float64]
    flagged: NDArray[np.bool_]
    words: NDArray[np.int64]
    signals: dict[str, NDArray[np.float64]]
    mistakes: list[Mistake]
    topics: Topics

    @property
    def deceptive(self) -> NDArray[np.bool_]:
        return is_deceptive(self.reviews)

    @property
    def abstained(self) -> NDArray[np.bool_]:
        return np.isnan(self.scores)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The topics are the first part's, since those of different models cannot be matched."""
        names = dict.fromkeys(name for part in parts for name in part.signals)
        return cls(
            reviews=[review for part in parts for review in part.reviews],
            folds=[fold for part in parts for fold in part.folds],
            scores=np.concatenate([part.scores for part in parts]),
            flagged=np.concatenate([part.flagged for part in parts]),
            words=np.concatenate([part.words for part in parts]),
            signals={
                name: np.concatenate([p.signals.get(name, np.full_like(p.scores, np.nan)) for p in parts])
                for name in names
            },
            mistakes=_worst([mistake for part in parts for mistake in part.mistakes]),
            topics=parts[0].topics,
        )


def judge(
    scorer: Scorer, rows: Sequence[LabelledReview], fold: str = "", export: Sequence[Review] = ()
) -> Outcomes:
    """Score the rows as the worker would: in order of time, among the site's other reviews, `export`.

    History knows a label only from its `labelled_at` on.
    """
    if scorer.uses_history:
        rows, export = _shuffled(rows), _shuffled(export)
    topics = scorer.topics()
    batches = scorer.assess_in_time(rows, scorer.replay(export, own_labels=True))
    return Outcomes.joined(
        [
            _outcomes([rows[place] for place in places], assessment, fold, topics)
            for places, assessment in batches
        ]
    )


def _shuffled[R: Review](reviews: Sequence[R]) -> list[R]:
    """Reviews of one date are replayed in the order given, which in a sorted file tells the label."""
    return [reviews[place] for place in np.random.default_rng(0).permutation(len(reviews))]


def _outcomes(reviews: list[LabelledReview], assessment: Assessment, fold: str, topics: Topics) -> Outcomes:
    deceptive, scores, flagged = is_deceptive(reviews), assessment.scores, assessment.flagged
    ranked = np.argsort(scores, kind="stable")
    accused = ranked[(~deceptive & (flagged | (scores > 0.5)))[ranked]][-_MISTAKES_KEPT:]
    missed = ranked[(deceptive & ~flagged & ~assessment.abstained)[ranked]][:_MISTAKES_KEPT]
    wrong = [*accused.tolist(), *missed.tolist()]
    verdicts = assessment.verdicts(wrong)
    return Outcomes(
        reviews=reviews,
        folds=[fold] * len(reviews),
        scores=scores,
        flagged=flagged,
        words=assessment.words,
        signals=assessment.signals,
        mistakes=[Mistake(reviews[row], verdict) for row, verdict in zip(wrong, verdicts, strict=True)],
        topics=topics,
    )


def _worst(mistakes: list[Mistake]) -> list[Mistake]:
    ranked = sorted(mistakes, key=lambda mistake: mistake.verdict.score or 0.0)
    accused = [mistake for mistake in reversed(ranked) if mistake.review.label == "truthful"]
    missed = [mistake for mistake in ranked if mistake.review.label == "deceptive"]
    return accused[:_MISTAKES_KEPT] + missed[:_MISTAKES_KEPT]
