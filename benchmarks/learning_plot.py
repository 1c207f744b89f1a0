"""Draw quality against labels spent."""

from pathlib import Path
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter


class Point(NamedTuple):
    """One model, on the last reviews."""

    labels: int
    auc: float
    recall: float
    false_flag_rate: float


def plot(points: list[Point], every_label: Point, path: Path) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    titles = {
        "auc": "AUC",
        "recall": "Deceptive reviews flagged",
        "false_flag_rate": "Truthful reviews flagged",
    }
    for axes, (name, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        labels, values = [point.labels for point in points], [getattr(point, name) for point in points]
        axes.plot(labels, values, "o-", markersize=4, drawstyle="steps-post", label="each promoted model")
        axes.axhline(
            getattr(every_label, name), color="grey", ls="--", label=f"all {every_label.labels:,} labels"
        )
        axes.set(title=title, xlabel="Labels spent")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.locator_params(nbins=5)
        axes.spines[["top", "right"]].set_visible(False)
        if name == "auc":
            axes.legend(loc="lower right", frameon=False)
        else:
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
