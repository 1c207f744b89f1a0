"""Where the scorer's time goes, beside the least that this machine needs for the same work."""

from collections.abc import Callable

import numpy as np

from benchmarks.speed import inputs
from benchmarks.speed.timing import least_seconds, row
from unshill import Review, Scorer
from unshill.signals.hacnn import Hacnn
from unshill.signals.ngrams import FAMILIES, Ngrams
from unshill.signals.utsj import FOLD_IN_STEPS, Utsj
from unshill.text.passages import review_texts
from unshill.text.tokeniser import tokenise
from unshill.text.vocabulary import Batch, Vocabulary
from unshill_training.hacnn.network import FILTERS, SENTENCE_SIZE, WIDTHS

_COUNT, _CACHE_LINE = 600, 64


def main() -> None:
    bundle, events = inputs.bundle(), inputs.events(inputs.unseen("li2014"), _COUNT)
    scorer, vocabulary, reviews = (
        Scorer.load(bundle),
        Vocabulary.load(bundle),
        list(map(Review.model_validate, events)),
    )
    utsj, hacnn, ngrams = (signal.load(bundle, vocabulary) for signal in (Utsj, Hacnn, Ngrams))
    batch, assessment = vocabulary.look_up(tokenise(review_texts(reviews))), scorer.assess(reviews)

    def microseconds(work: Callable[[], object]) -> float:
        return 1e6 * least_seconds(work, repeats=20) / _COUNT

    row("Step", "µs a review")
    row("validation", microseconds(lambda: list(map(Review.model_validate, events))))
    row("tokens", microseconds(lambda: vocabulary.look_up(tokenise(review_texts(reviews)))))
    row("UTSJ fold-in", fold_in := microseconds(lambda: utsj.topics.features(batch)))
    row("forest", microseconds(lambda: utsj.score(batch)) - fold_in)
    row("HACNN", microseconds(lambda: hacnn.score(batch)))
    row("n-grams", microseconds(lambda: ngrams.score(batch)))
    row("verdicts and reasons", microseconds(assessment.verdicts))
    row("the whole call", microseconds(lambda: scorer.score(events)))
    print(floor(batch, pairs=utsj.topics.phi[0].size))


def floor(batch: Batch, pairs: int) -> str:
    tokens, sentences = len(batch.rows) / _COUNT, len(batch.tokens.sentence_tokens) / _COUNT
    distinct = np.mean([len(set(rows)) for rows in np.split(batch.rows, batch.tokens.review_tokens[1:-1])])
    products = FILTERS * (sum(WIDTHS) * SENTENCE_SIZE + 4 * (SENTENCE_SIZE + FILTERS // 2))
    # Fold-in is in doubles, which count twice.
    operations = 2 * products * sentences + 2 * 4 * FOLD_IN_STEPS * distinct * pairs
    traffic = tokens * (4 * len(WIDTHS) * SENTENCE_SIZE + FAMILIES * _CACHE_LINE) + 4 * distinct * pairs
    square, table = np.ones((512, 512), np.float32), np.ones(4 << 20, np.float32)  # as large as the model's
    arithmetic = 2 * 512**3 / least_seconds(lambda: square @ square, repeats=30)
    bandwidth = table.nbytes / least_seconds(lambda: table @ table, repeats=30)
    return (
        f"\nA review takes {operations / 1e6:.2f} MFLOP and {traffic / 1e3:.0f} KB of table reads. "
        f"At this core's {arithmetic / 1e9:.0f} GFLOPS and {bandwidth / 1e9:.0f} GB/s, that is "
        f"{1e6 * operations / arithmetic:.1f} µs and {1e6 * traffic / bandwidth:.1f} µs."
    )
