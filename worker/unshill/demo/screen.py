"""Everything that the demo prints."""

from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from rich.console import Console, Group
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from unshill.records import LabelledReview
from unshill.stream.settings import WorkerSettings

SHOWN_FLAGS = 3
_SHOWN_METRICS = tuple(
    f"unshill_{name}"
    for name in ("reviews_total", "abstentions_total", "dead_letters_total", "model_info", "score_count")
)


class Screen:
    """Markup is off, so that review text stays text."""

    def __init__(self) -> None:
        self._console, self._steps = Console(markup=False, emoji=False, highlight=False), 0

    def introduce(self) -> None:
        self._console.print(
            "Every review in this demo is made up from model-written sentences. It shows how Unshill works, "
            "and says nothing of how well it judges real reviews.",
            style="yellow",
        )

    def step(self, title: str) -> None:
        self._steps += 1
        self._console.print(f"\n{self._steps}. {title}", style="bold")

    def broker(self, settings: WorkerSettings) -> None:
        self._console.print(
            f"The broker is embedded, on {settings.bootstrap_servers[0]}. It has no transactions, "
            f"so delivery is {settings.delivery} here. On Apache Kafka it is exactly-once."
        )

    def flags(self, flags: list[dict[str, Any]], reviews: list[LabelledReview]) -> None:
        for flag in flags[:SHOWN_FLAGS]:
            self._console.print(_flag_panel(flag))
        deceptive = {review.review_id for review in reviews if review.label == "deceptive"}
        caught = sum(flag["review_id"] in deceptive for flag in flags)
        self._console.print(
            f"Those are the first of {len(flags):,} flags: "
            f"{caught:,} of the {len(deceptive):,} reviews written as deceptive, "
            f"and {len(flags) - caught:,} of the {len(reviews) - len(deceptive):,} written as truthful."
        )

    def metrics(self, registry: CollectorRegistry) -> None:
        for line in generate_latest(registry).decode().splitlines():
            if line.startswith(_SHOWN_METRICS) and not line.endswith(" 0.0"):
                self._console.print(line)

    def conclude(self) -> None:
        self._console.print("\nNext, train on your own site's reviews:", style="bold")
        self._console.print("  unshill train labelled.csv --out model\n  unshill score new.csv --model model")


def _flag_panel(flag: dict[str, Any]) -> Panel:
    review = Text(flag["review"]["text"])
    lines: list[Text | Padding] = [review, Text()]
    for reason in flag["reasons"]:
        review.highlight_words(reason["evidence"], "red")
        lines.append(Text(reason["message"], style="bold"))
        lines += [Padding(Text(f'"{quote}"'), (0, 2)) for quote in reason["evidence"]]
    title = f"{flag['review_id']}: score {flag['score']:.3f}, threshold {flag['threshold']:.3f}"
    signals = ", ".join(f"{name} {score:.2f}" for name, score in flag["signals"].items())
    return Panel(
        Group(*lines), title=Text(title), subtitle=Text(signals), title_align="left", subtitle_align="right"
    )
