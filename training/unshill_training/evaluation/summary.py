"""Every figure of an evaluation, as it is written to JSON. It holds no review text."""

import numpy as np
from pydantic import BaseModel, Field

from unshill.text.passages import review_texts
from unshill_training.evaluation.breakdowns import Slice, breakdowns
from unshill_training.evaluation.intervals import Figure, Figures, bootstrapped, proportion
from unshill_training.evaluation.measures import Decisions, Flags, Floats, Ranking
from unshill_training.evaluation.outcomes import Outcomes
from unshill_training.splits import Rows, copy_groups

NATURAL_CUT_OFF = 0.5


class Result(BaseModel):
    """The figures for a set of reviews. One is null where the reviews cannot show it."""

    reviews: int
    deceptive: int
    abstention_rate: Figure | None
    at_threshold: Figures = Field(description="Of the flags that the worker would publish.")
    overall: Figures = Field(description="Of the combined score: cut off at 0.5, and as a ranking.")
    signals: dict[str, Figures] = Field(description="As `overall`, for each signal alone.")


class Summary(Result):
    """The figures for all tested reviews together, and for their parts."""

    format_version: int = 1
    subject: str = Field(description="What was measured, on what.")
    false_flag_rate_asked: float | None
    folds: dict[str, Result]
    breakdowns: dict[str, list[Slice]]


def summarise(
    outcomes: Outcomes, subject: str = "", false_flag_rate_asked: float | None = None, seed: int = 0
) -> Summary:
    """An abstention counts as a pass, and ranks below every score."""
    copies, deceptive = copy_groups(review_texts(outcomes.reviews)), outcomes.deceptive

    def result(rows: Flags) -> Result:
        return Result(
            reviews=rows.sum(),
            deceptive=deceptive[rows].sum(),
            abstention_rate=proportion(int(outcomes.abstained[rows].sum()), int(rows.sum())),
            at_threshold=bootstrapped(Decisions(outcomes.flagged[rows], deceptive[rows]), copies[rows], seed),
            overall=_of_scores(outcomes.scores[rows], deceptive[rows], copies[rows], seed),
            signals={
                name: _of_scores(scores[rows], deceptive[rows], copies[rows], seed)
                for name, scores in outcomes.signals.items()
                if not np.isnan(scores).all()
            },
        )

    names, fold_of = list(dict.fromkeys(outcomes.folds)), np.array(outcomes.folds)
    whole = result(np.ones(len(copies), bool))
    return Summary(
        **dict(whole),
        subject=subject,
        false_flag_rate_asked=false_flag_rate_asked,
        folds={name: result(fold_of == name) if len(names) > 1 else whole for name in names if name},
        breakdowns=breakdowns(outcomes),
    )


def _of_scores(scores: Floats, deceptive: Flags, copies: Rows, seed: int) -> Figures:
    decisions = Decisions(scores > NATURAL_CUT_OFF, deceptive)
    return bootstrapped(decisions, copies, seed) | bootstrapped(Ranking(scores, deceptive), copies, seed)
