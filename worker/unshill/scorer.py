"""The one scorer behind `unshill run`, `unshill score` and the Python interface."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from unshill.abstention import JUDGED, NO_HISTORY
from unshill.assessment import Assessment, Background
from unshill.bundle import read_manifest
from unshill.combiner import Scores, sigmoid
from unshill.errors import BundleError, InputError
from unshill.history.activity import written_at
from unshill.history.features import Features
from unshill.history.rehearsal import rehearse
from unshill.history.replay import Replay
from unshill.history.settings import HistorySettings
from unshill.history.store import History, Memory
from unshill.manifest import Manifest, Probe
from unshill.records import Review, Verdict, describe_invalid
from unshill.signals.history import HistorySignal
from unshill.text.passages import review_texts
from unshill.text.tokeniser import tokenise
from unshill.text_model import Reading, TextModel

_BATCH_REVIEWS, _BATCH_CHARACTERS = 2048, 500_000
_PROBE_TOLERANCE = 1e-3  # processors round differently


class Scorer:
    """Judges reviews with one bundle. A verdict depends on no other review, but for those in its history."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        """Use `load`, which also checks the bundle."""
        self.manifest = manifest
        self._text = TextModel(folder, manifest.text) if manifest.text else None
        self._history = HistorySignal(folder, manifest.history) if manifest.history else None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Check, load and warm a bundle. Raises `BundleError` if it cannot be trusted."""
        folder = Path(path)
        scorer = cls(folder, read_manifest(folder))
        stored = scorer.manifest.probes
        for then, now in zip(stored, scorer.probe([probe.text for probe in stored]), strict=True):
            for name in then.signals | now.signals:
                change = then.signals.get(name, math.nan) - now.signals.get(name, math.nan)
                if not abs(change) < _PROBE_TOLERANCE:
                    raise BundleError(
                        f"bundle {folder} is refused: its {name} signal no longer gives the scores that "
                        "it was written with. Use the version of Unshill that trained it, or train again."
                    )
        return scorer

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def uses_history(self) -> bool:
        return self._history is not None

    def new_history(self) -> History:
        """An empty history that follows this bundle's links."""
        return History(HistorySettings(links=self._links))

    def score(
        self, reviews: Iterable[Review | Mapping[str, Any]], history: History | None = None
    ) -> list[Verdict]:
        """A verdict for each review, in order. Raises `InputError` for the first that is not a review.

        The reviews are added to `history` in order of time. Without one, they know only of each other.
        """
        valid = _validated(reviews)
        if history is None and not self._history:
            return [verdict for batch in batches(valid) for verdict in self.assess(batch).verdicts()]
        verdicts: dict[int, Verdict] = {}
        for places, assessment in self.assess_in_time(list(valid), history):
            verdicts.update(zip(places, assessment.verdicts(), strict=True))
        return [verdicts[place] for place in range(len(verdicts))]

    def assess_in_time(
        self, reviews: Sequence[Review], history: Memory | None = None
    ) -> Iterator[tuple[list[int], Assessment]]:
        """Score reviews in order of time. Each batch comes with its places in `reviews`."""
        if history is None and self._history:
            history = self.new_history()
        order, start = np.argsort(written_at(reviews), kind="stable").tolist(), 0
        for batch in batches(reviews[place] for place in order):
            yield order[start : start + len(batch)], self.assess(batch, history)
            start += len(batch)

    def replay(self, export: Sequence[Review], own_labels: bool = False) -> Memory | None:
        """A history in which each review follows the earlier part of `export`, if the bundle uses one."""
        return Replay(self.new_history(), export, own_labels) if self._history else None

    def assess(
        self, reviews: Sequence[Review], history: Memory | None = None, features: Features | None = None
    ) -> Assessment:
        """Score one batch, and add it to `history`. Or give the `features` that history once had of it.

        It takes about 40 bytes a character, so cut long inputs with `batches`.
        """
        tokens = tokenise(review_texts(reviews))
        reading = self._text.read(tokens) if self._text else None
        if history is None and self._history:
            if features is not None:
                nobody = np.zeros(len(reviews), np.bool_)
                return self._assessment(reviews, reading, Background(features, self._history.names, nobody))
            history = self.new_history()
        if history is None:
            return self._assessment(reviews, reading, None)
        with history.observe(history.describe(reviews, tokens)) as seen:
            typical_text = self.manifest.history.typical_text if self.manifest.history else -math.inf
            background = Background(seen.features, seen.names, seen.cleared, {}, typical_text)
            assessment = self._assessment(reviews, reading, background)
            if self._history and (flagged := np.flatnonzero(assessment.flagged).tolist()):
                background.explanations.update(
                    zip(flagged, self._history.explain(seen, flagged), strict=True)
                )
        return assessment

    def probe(self, texts: Sequence[str]) -> list[Probe]:
        """Score these texts, and explain them too, so that every kernel has run once."""
        signals: dict[str, Scores] = {}
        if self._text:
            reviews = [Review(review_id=number, text=text) for number, text in enumerate(texts)]
            reading = self._text.read(tokenise(texts), abstain=False)
            reading.reasons(reviews, range(len(texts)))
            signals |= reading.signals
        if self._history:
            margins = self._history.margins(rehearse(self._links))
            signals["history"] = np.array([part.mean() for part in np.array_split(margins, len(texts))])
        return [
            Probe(text=text, signals={name: scores[row] for name, scores in signals.items()})
            for row, text in enumerate(texts)
        ]

    def topics(self) -> list[list[list[str]]]:
        """UTSJ's top words for each topic, under each sentiment."""
        return self._text.topics() if self._text else []

    @property
    def _links(self) -> tuple[str, ...]:
        return tuple(self.manifest.history.links) if self.manifest.history else ()

    def _assessment(
        self, reviews: Sequence[Review], reading: Reading | None, background: Background | None
    ) -> Assessment:
        if reading:
            log_odds, signals, causes = reading.log_odds, reading.signals, reading.abstentions
            words, unknown_words = reading.batch.words, reading.batch.unknown_words
        else:
            log_odds, signals, causes = np.full(len(reviews), np.nan), {}, np.full(len(reviews), NO_HISTORY)
            words = unknown_words = np.zeros(len(reviews), np.int64)
        if self._history and background:
            features = self._history.aligned(background.features, background.names)
            scores, alone = self._history.judge(features, log_odds if reading else None)
            signals, causes = signals | {"history": alone}, np.where(np.isnan(scores), causes, JUDGED)
        else:
            scores = sigmoid(log_odds)
        thresholds = self.manifest.thresholds.of(reviews)
        if background:
            thresholds[background.cleared] = 1
        return Assessment(
            reviews, self.name, scores, thresholds, signals, causes, words, unknown_words, reading,
            background, self.manifest.is_starter,
        )  # fmt: skip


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
