"""The three text signals of a bundle, and their combination."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unshill.abstention import JUDGED, abstentions
from unshill.combiner import Scores
from unshill.evidence import text_reasons
from unshill.manifest import TextRecipe
from unshill.records import Reason, Review
from unshill.signals.finding import Finding
from unshill.signals.hacnn import Hacnn
from unshill.signals.ngrams import Ngrams
from unshill.signals.utsj import Utsj
from unshill.text.tokeniser import Tokens
from unshill.text.vocabulary import Batch, Vocabulary


@dataclass(frozen=True)
class Reading:
    """What the text says about each review of a batch. Scores are NaN where it abstains."""

    log_odds: Scores
    signals: dict[str, Scores]
    abstentions: NDArray[np.int64]
    batch: Batch
    _findings: list[tuple[float, Finding]]

    def reasons(self, reviews: Sequence[Review], rows: Sequence[int]) -> list[list[Reason]]:
        """Why the text of each of `rows` looks deceptive."""
        tokens = self.batch.tokens
        by_token = np.zeros(len(tokens.hashes), np.float32)
        by_sentence = np.zeros(len(tokens.sentence_tokens) - 1, np.float32)
        for weight, finding in self._findings:
            if finding.token_evidence is not None:
                by_token += weight * finding.token_evidence
            if finding.sentence_evidence is not None:
                by_sentence += weight * finding.sentence_evidence
        return text_reasons(reviews, rows, tokens, by_token, by_sentence)


class TextModel:
    """Loads the vocabulary and each text signal's files."""

    def __init__(self, folder: Path, recipe: TextRecipe) -> None:
        self._recipe = recipe
        self._vocabulary = vocabulary = Vocabulary.load(folder)
        self._utsj = Utsj.load(folder, vocabulary)
        self._signals: dict[str, Utsj | Hacnn | Ngrams] = {
            "utsj": self._utsj,
            "hacnn": Hacnn.load(folder, vocabulary),
            "ngrams": Ngrams.load(folder, vocabulary),
        }

    def read(self, tokens: Tokens, abstain: bool = True) -> Reading:
        batch, combiner = self._vocabulary.look_up(tokens), self._recipe.combiner
        causes = abstentions(batch.words, batch.unknown_words, self._recipe.most_unknown)
        findings = {name: signal.score(batch) for name, signal in self._signals.items()}
        silence = np.where(causes == JUDGED, 0, np.nan if abstain else 0)
        margins = {name: finding.margins + silence for name, finding in findings.items()}
        weighted = [(combiner.signals[name].weight, finding) for name, finding in findings.items()]
        return Reading(combiner.log_odds(margins), combiner.each_alone(margins), causes, batch, weighted)

    def topics(self, words: int = 10) -> list[list[list[str]]]:
        """The words that most set apart each topic, under each sentiment."""
        counts = self._utsj.topics.counts
        # A count times its share of the word's uses, so that "the" does not head every list.
        salience = counts * (counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1))
        top = np.argsort(-salience, axis=0, kind="stable")[:words].transpose(1, 2, 0)
        spellings = self._vocabulary.spellings
        return [
            [[spellings[row] for row in rows if counts[row, k, t]] for t, rows in enumerate(topic)]
            for k, topic in enumerate(top)
        ]
