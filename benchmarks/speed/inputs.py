"""The reviews that are timed, and the models, trained on other reviews and kept under build/."""

import os
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from hashlib import sha256
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks.corpora import is_for_tuning, load, under_sampled
from tests.support.review_site import START, site_reviews
from unshill.demo.sample import sample_reviews
from unshill.records import LabelledReview

type Event = dict[str, object]

_ROOT = Path(__file__).parents[2]
_DECEPTIVE_SHARE = 0.1


@cache
def corpus(name: str) -> list[LabelledReview]:
    return load(name) if os.environ.get("UNSHILL_CORPORA") else sample_reviews(3000, seed=len(name))


def training_rows() -> list[LabelledReview]:
    return [row for row in corpus("li2014") + corpus("maide_up")[:6000] if is_for_tuning(row)]


def unseen(name: str) -> list[str]:
    rows = [row for row in corpus(name) if not is_for_tuning(row)]
    return [row.text for row in under_sampled(rows, _DECEPTIVE_SHARE)]


def of_length(words: int, count: int) -> list[str]:
    stream = cycle(" ".join(unseen("li2014")).split())
    return [" ".join(islice(stream, words)) for _ in range(count)]


def events(texts: list[str], count: int) -> list[Event]:
    return [
        {"review_id": number, "text": text} for number, text in zip(range(count), cycle(texts), strict=False)
    ]


def remixed(count: int) -> Iterator[LabelledReview]:
    """Any number of different reviews of the usual length, from the sentences of one label's reviews."""
    random, rows = Random(0), corpus("li2014") + corpus("yelpchi_text") + corpus("salminen")
    sentences = {"deceptive": [], "truthful": []}
    for row in rows:
        sentences[row.label] += filter(None, map(str.strip, row.text.split(".")))
    for number in range(count):
        label = "deceptive" if random.random() < _DECEPTIVE_SHARE else "truthful"
        text = ". ".join(random.choices(sentences[label], k=random.randint(3, 17))) + "."
        yield LabelledReview(review_id=number, text=text, label=label)


def on_a_site(rows: list[LabelledReview]) -> list[LabelledReview]:
    """The same texts and labels, with made-up authors, products, ratings and dates."""
    made_up = site_reviews(5_000)
    authors = {
        label: cycle([row for row in made_up if row.label == label]) for label in ("deceptive", "truthful")
    }
    return [
        next(authors[row.label]).model_copy(
            update={"review_id": number, "text": row.text, "created_at": START + timedelta(minutes=number)}
        )
        for number, row in enumerate(rows)
    ]


@cache
def folder() -> Path:
    """Named after all that decides the models, so that stale ones are never timed."""
    sources = sorted([*_ROOT.glob("training/**/*.py"), *_ROOT.glob("worker/unshill/signals/*.py")])
    sources += [Path(__file__), Path(__file__).with_name("plain_training.py")]
    digest = sha256(os.environ.get("UNSHILL_CORPORA", "").encode() + b"".join(map(Path.read_bytes, sources)))
    (path := _ROOT / "build" / "bench" / digest.hexdigest()[:12]).mkdir(parents=True, exist_ok=True)
    return path


def bundle(history: bool = False) -> Path:
    """As large as the default recipe makes it. Word vectors and folds change no size, so they are spared."""
    from unshill_training.recipe import train
    from unshill_training.settings import TrainingSettings

    if not (path := folder() / ("with-history" if history else "text")).exists():
        rows = (
            on_a_site(Random(0).sample(training_rows(), len(training_rows()))) if history else training_rows()
        )
        train(
            rows,
            path,
            TrainingSettings(word_vectors="none", folds=2, history_signal="on" if history else "off"),
        )
    return path
