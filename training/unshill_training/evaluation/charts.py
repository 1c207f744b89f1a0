"""The report's charts, as points in a square of side 1 that the template draws in SVG."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from sklearn.calibration import calibration_curve

from unshill_training.evaluation.measures import Floats, Ranking
from unshill_training.evaluation.outcomes import Outcomes

type Points = list[tuple[float, float]]

_PIXELS = 400
_LOWEST_RATE = 1e-3
_PERCENTAGES = {f"{share:.0%}": share for share in (0.0, 0.25, 0.5, 0.75, 1.0)}
_REVIEWS_A_BIN = 30
_MOST_BINS = 10


@dataclass(frozen=True)
class Chart:
    """`lines` are named series. `guide` is a dashed line to compare them with, and `marks` are dots."""

    title: str
    caption: str
    x_title: str
    y_title: str
    lines: dict[str, Points]
    guide: Points
    marks: Points
    x_ticks: dict[str, float] = field(default_factory=_PERCENTAGES.copy)
    y_ticks: dict[str, float] = field(default_factory=_PERCENTAGES.copy)


def charts(outcomes: Outcomes) -> list[Chart]:
    """None unless reviews of both labels were scored."""
    deceptive, judged = outcomes.deceptive, ~outcomes.abstained
    if len(set(deceptive[judged])) < 2:
        return []
    fakes, truthful = deceptive.sum(), (~deceptive).sum()
    scores = {"Combined": outcomes.scores, **outcomes.signals}
    curves = {name: Ranking(of, deceptive).curve() for name, of in scores.items() if not np.isnan(of).all()}
    flags = (np.array([(outcomes.flagged & kind).sum()], float) for kind in (~deceptive, deceptive))
    at_threshold = tuple(flags)

    def recall_by_rate(accused: Floats, caught: Floats) -> Points:
        return _thinned(_logarithmic(accused / truthful), caught / fakes)

    def precision_by_recall(accused: Floats, caught: Floats) -> Points:
        some = accused + caught > 0
        return _thinned(caught[some] / fakes, caught[some] / (accused + caught)[some])

    def lines(plot: Callable[[Floats, Floats], Points]) -> dict[str, Points]:
        return {name: plot(*curve) for name, curve in curves.items()}

    rates, base_rate = np.geomspace(_LOWEST_RATE, 1, 40), float(deceptive.mean())
    return [
        Chart(
            "Caught against accused",
            "The dot is the threshold. The dashed line is chance.",
            "Truthful reviews flagged",
            "Recall",
            lines(recall_by_rate),
            guide=_thinned(_logarithmic(rates), rates),
            marks=recall_by_rate(*at_threshold),
            x_ticks={"≤0.1%": 0, "1%": 1 / 3, "10%": 2 / 3, "100%": 1},
        ),
        Chart(
            "Precision against recall",
            f"Here {base_rate:.0%} of reviews are deceptive. Where fewer are, precision is lower.",
            "Recall",
            "Precision",
            lines(precision_by_recall),
            guide=[(0, base_rate), (1, base_rate)],
            marks=precision_by_recall(*at_threshold),
        ),
        _calibration(outcomes.scores[judged], deceptive[judged].astype(float)),
    ]


def _calibration(scores: Floats, deceptive: Floats) -> Chart:
    bins = int(np.clip(len(scores) // _REVIEWS_A_BIN, 1, _MOST_BINS))
    shares, mean_scores = calibration_curve(deceptive, scores, n_bins=bins, strategy="quantile")
    points = _thinned(mean_scores, shares)
    return Chart(
        "Calibration",
        f"A dot is about {len(scores) // bins:,} reviews. On the dashed line, a score is a probability.",
        "Score",
        "Share that is deceptive",
        {"Combined": points},
        guide=[(0, 0), (1, 1)],
        marks=points,
        x_ticks={f"{share:g}": share for share in _PERCENTAGES.values()},
    )


def _logarithmic(rates: Floats) -> Floats:
    return np.asarray(1 - np.log(np.maximum(rates, _LOWEST_RATE)) / np.log(_LOWEST_RATE))


def _thinned(x: Floats, y: Floats) -> Points:
    """Drop points that fall on the pixel before, so that the page does not grow with the file."""
    pixels = np.round(np.column_stack([x, y]) * _PIXELS)
    if not len(pixels):
        return []
    moved = np.diff(pixels, axis=0, prepend=np.nan).any(axis=1)
    return [(across, up) for across, up in (pixels[moved] / _PIXELS).tolist()]
