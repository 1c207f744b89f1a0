"""`Scorer.score`, from dicts to verdicts with reasons, beside the plain stack."""

import tracemalloc
from collections.abc import Callable
from itertools import batched
from statistics import median

from benchmarks.speed import inputs
from benchmarks.speed.inputs import Event, events, of_length, unseen
from benchmarks.speed.plain_training import plain_stack
from benchmarks.speed.timing import least_seconds, row
from unshill import Scorer
from unshill_training.hacnn.network import SENTENCE_SIZE

type Score = Callable[[list[Event]], object]


def microseconds(score: Score, reviews: list[Event], batch: int = 2000, repeats: int = 5) -> float:
    calls = [list(call) for call in batched(reviews, batch, strict=False)]
    score(calls[0][:5])
    return 1e6 * least_seconds(lambda: [len(score(call)) for call in calls], repeats) / len(reviews)


def compare(title: str, ours: Score, plain: Score, reviews: list[Event], batch: int = 2000) -> None:
    # In turns, because a shared machine's speed drifts from one second to the next.
    turns = [
        (
            microseconds(ours, reviews, batch, repeats=1),
            microseconds(plain, reviews[turn::16], batch, repeats=1),
        )
        for turn in range(9)
    ]
    own, theirs = map(median, zip(*turns, strict=True))
    words = sum(len(review["text"].split()) for review in reviews) // len(reviews)
    row(title, words, own, theirs, f"{theirs / own:.1f}×")


def main() -> None:
    scorer, plain, typical = Scorer.load(inputs.bundle()), plain_stack(), events(unseen("li2014"), 4096)
    row("Reviews", "Words", "Ours, µs", "Plain stack, µs", "Ratio")
    compare("typical", scorer.score, plain.score, typical)
    compare("short", scorer.score, plain.score, events(of_length(15, 8192), 8192))
    compare("long", scorer.score, plain.score, events(of_length(2000, 40), 320))
    compare("ten languages", scorer.score, plain.score, events(unseen("maide_up"), 8192))
    compare("another site's", scorer.score, plain.score, events(unseen("yelpchi_text"), 4096))
    compare("typical, one a call", scorer.score, plain.score, typical[:640], batch=1)
    compare(
        "typical, the plain HACNN as narrow as ours", scorer.score, plain_stack(SENTENCE_SIZE).score, typical
    )
    with_history = Scorer.load(inputs.bundle(history=True))
    dated = [review.model_dump(exclude={"label"}) for review in inputs.on_a_site(list(inputs.remixed(4096)))]
    compare("with history", with_history.score, plain.score, dated, batch=len(dated))
    flag_costs(scorer, typical)
    growth(scorer)


def flag_costs(scorer: Scorer, typical: list[Event]) -> None:
    fakes = events([review.text for review in inputs.corpus("li2014") if review.label == "deceptive"], 4096)
    flagged = [e["text"] for e, v in zip(fakes, scorer.score(fakes), strict=True) if v.decision == "flag"]
    share = sum(verdict.decision == "flag" for verdict in scorer.score(typical)) / len(typical)
    flags = events(flagged, 4096)
    ratio = median(
        microseconds(scorer.score, flags, repeats=1) / microseconds(scorer.score, typical, repeats=1)
        for _ in range(9)
    )
    print(
        f"\n{share:.1%} of the typical reviews are flagged. Nothing but flags costs {ratio:.2f}× as much.\n"
    )


def growth(scorer: Scorer) -> None:
    row("One call", "ms", "MB allocated at the peak")
    for count, words in ((200, 140), (200, 1400), (2000, 140), (20_000, 140)):
        reviews = events(of_length(words, min(count, 2000)), count)
        milliseconds = microseconds(scorer.score, reviews, batch=count, repeats=3) * count / 1000
        tracemalloc.start()
        scorer.score(reviews)
        row(f"{count:,} reviews of {words:,} words", milliseconds, tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
