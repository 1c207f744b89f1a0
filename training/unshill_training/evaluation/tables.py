"""A summary as sentences and tables, which the terminal and the report both show."""

from dataclasses import dataclass

from unshill_training.evaluation.breakdowns import Slice
from unshill_training.evaluation.intervals import Figure
from unshill_training.evaluation.measures import FALSE_FLAG_RATES
from unshill_training.evaluation.summary import Summary

_OF_DECISIONS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "macro_f1": "Macro F1",
    "false_flag_rate": "False flags",
}
_OF_RANKINGS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    **{name: f"Recall at {100 * rate:g}% false flags" for name, rate in FALSE_FLAG_RATES.items()},
}
LEGEND = (
    "Figures are percentages, with their 95% confidence intervals. A dash means that these reviews are too "
    "few to show one. An abstention counts as a pass, and ranks below every score."
)


@dataclass(frozen=True)
class Cell:
    """A figure and its interval, or plain text."""

    text: str
    interval: str = ""


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    title: str
    header: list[str]
    rows: list[list[Cell]]


def headline(summary: Summary) -> list[str]:
    """What a reader in a hurry needs."""
    lines = [f"{summary.reviews:,} reviews were tested, of which {summary.deceptive:,} are deceptive."]
    recall, accused = summary.at_threshold["recall"], summary.at_threshold["false_flag_rate"]
    asked = summary.false_flag_rate_asked
    shares = [f"{recall.value:.1%} of the deceptive ones"] if recall else []
    shares += [f"{accused.value:.2%} of the truthful ones"] if accused else []
    promise = f", where at most {100 * asked:g}% was asked for" if accused and asked else ""
    lines.append(f"At its threshold the model flags {' and '.join(shares)}{promise}.")
    if summary.abstention_rate and summary.abstention_rate.value:
        lines.append(f"It abstains on {summary.abstention_rate.value:.1%} of all.")
    if accused and asked and accused.low > asked:
        lines.append(
            "That is more false flags than chance explains. `unshill calibrate` sets a new threshold."
        )
    return lines


def tables(summary: Summary) -> list[Table]:
    scores = {"Combined": summary.overall, **summary.signals}
    found = [
        Table(
            "At the threshold, as the worker flags",
            ["", "Combined"],
            [[Cell(title), _cell(summary.at_threshold[name])] for name, title in _OF_DECISIONS.items()]
            + [[Cell("Abstentions"), _cell(summary.abstention_rate)]],
        )
    ]
    for heading, measures in (
        ("At a cut-off of 0.5, as papers report", _OF_DECISIONS),
        ("As a ranking", _OF_RANKINGS),
    ):
        rows = [
            [Cell(title), *(_cell(of[name]) for of in scores.values())] for name, title in measures.items()
        ]
        found.append(Table(heading, ["", *scores], rows))
    if len(summary.folds) > 1:
        found.append(_by_fold(summary))
    return found + [_by_slice(kind, slices) for kind, slices in summary.breakdowns.items()]


def _by_fold(summary: Summary) -> Table:
    rows = []
    for name, fold in summary.folds.items():
        figures = [fold.overall["accuracy"], fold.overall["auc"]]
        figures += [fold.at_threshold["recall"], fold.at_threshold["false_flag_rate"]]
        rows.append([_name(name), Cell(f"{fold.reviews:,}"), *map(_cell, figures)])
    header = [
        "",
        "Reviews",
        "Accuracy at 0.5",
        "AUC",
        "Recall at the threshold",
        "False flags at the threshold",
    ]
    return Table("By fold", header, rows)


def _by_slice(kind: str, slices: list[Slice]) -> Table:
    rows = [
        [
            _name(part.name),
            Cell(f"{part.reviews:,}"),
            Cell(f"{part.truthful:,}"),
            *map(_cell, (part.false_flag_rate, part.abstention_rate, part.recall)),
        ]
        for part in slices
    ]
    header = ["", "Reviews", "Truthful", "False flags", "Abstentions", "Recall"]
    return Table(f"By {kind}, at the threshold", header, rows)


def _cell(figure: Figure | None) -> Cell:
    if figure is None:
        return Cell("–")
    digits = 2 if figure.high < 0.02 else 1
    value, low, high = (f"{100 * share:.{digits}f}" for share in (figure.value, figure.low, figure.high))
    return Cell(value, f"{low}–{high}")


def _name(text: str) -> Cell:
    """A language or a fold comes from the user's file, and may hold escape codes."""
    return Cell("".join(letter if letter.isprintable() else "\ufffd" for letter in text[:40]))
