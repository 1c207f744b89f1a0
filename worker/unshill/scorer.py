"""The one scorer behind `unshill run`, `unshill score` and the Python interface."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from unshill.assessment import Assessment
from unshill.bundle import read_manifest
from unshill.combiner import sigmoid
from unshill.errors import BundleError, InputError
from unshill.manifest import Manifest, Probe
from unshill.records import Review, Verdict, describe_invalid
from unshill.text.passages import review_texts
from unshill.text.tokeniser import tokenise
from unshill.text_model import TextModel

_BATCH_REVIEWS, _BATCH_CHARACTERS = 2048, 500_000
_PROBE_TOLERANCE = 1e-3  # processors round differently


class Scorer:
    """Judges reviews with one bundle. A review's verdict does not depend on the others in its batch."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        """Use `load`, which also checks the bundle."""
        self.manifest = manifest
        self._text = TextModel(folder, manifest.text)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Check, load and warm a bundle. Raises `BundleError` if it cannot be trusted."""
        folder = Path(path)
        scorer = cls(folder, read_manifest(folder))
        stored = scorer.manifest.probes
        for then, now in zip(stored, scorer.probe([probe.text for probe in stored]), strict=True):
            for name in then.signals | now.signals:
                if (
                    not abs(then.signals.get(name, math.nan) - now.signals.get(name, math.nan))
                    < _PROBE_TOLERANCE
                ):
                    raise BundleError(
                        f"bundle {folder} is refused: its {name} signal no longer gives the scores that it was "
                        "written with. Use the version of Unshill that trained it, or train again."
                    )
        return scorer

    @property
    def name(self) -> str:
        return self.manifest.name

    def score(self, reviews: Iterable[Review | Mapping[str, Any]]) -> list[Verdict]:
        """A verdict for each review, in order. Raises `InputError` for the first that is not a review."""
        return [
            verdict for batch in batches(_validated(reviews)) for verdict in self.assess(batch).verdicts()
        ]

    def assess(self, reviews: Sequence[Review]) -> Assessment:
        """Score one batch. It takes about 40 bytes a character, so cut long inputs with `batches`."""
        reading = self._text.read(tokenise(review_texts(reviews)))
        return Assessment(
            reviews,
            self.name,
            sigmoid(reading.log_odds),
            self.manifest.thresholds.of(reviews),
            reading.signals,
            reading.abstentions,
            reading.batch.words,
            reading.batch.unknown_words,
            reading,
        )

    def probe(self, texts: Sequence[str]) -> list[Probe]:
        """Score these texts, and explain them too, so that every kernel has run once."""
        reviews = [Review(review_id=number, text=text) for number, text in enumerate(texts)]
        reading = self._text.read(tokenise(texts), abstain=False)
        reading.reasons(reviews, range(len(texts)))
        return [
            Probe(text=text, signals={name: scores[row] for name, scores in reading.signals.items()})
            for row, text in enumerate(texts)
        ]

    def topics(self) -> list[list[list[str]]]:
        """UTSJ's top words for each topic, under each sentiment."""
        return self._text.topics()


def batches[R: Review](reviews: Iterable[R]) -> Iterator[list[R]]:
    """Cut reviews into batches that are large enough to be fast, and small enough to take little memory."""
    batch: list[R] = []
    characters = 0
    for review in reviews:
        batch.append(review)
        characters += len(review.text or "") + len(review.title or "")
        if len(batch) == _BATCH_REVIEWS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _validated(reviews: Iterable[Review | Mapping[str, Any]]) -> Iterator[Review]:
    if isinstance(reviews, str | Mapping | Review):
        raise InputError("score() takes a list of reviews: put a single one in a list")
    for index, review in enumerate(reviews):
        try:
            yield review if isinstance(review, Review) else Review.model_validate(review)
        except ValidationError as error:
            raise InputError(f"reviews[{index}]: {describe_invalid(error)}") from None
