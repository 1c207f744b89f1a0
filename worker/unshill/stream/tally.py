"""Count and log a batch, once it has committed."""

import logging
from collections import Counter
from time import time

import numpy as np

from unshill.assessment import ABSTENTION_CODES, Assessment
from unshill.scorer import Scorer
from unshill.stream.client.consumer import Batch
from unshill.stream.drift import Window, stability_index
from unshill.stream.judging import Judged
from unshill.stream.metrics import Metrics
from unshill.stream.output import Output

log = logging.getLogger(__name__)

RECENT_RECORDS, RECENT_REVIEWS, ENOUGH_REVIEWS = 1000, 5000, 500


class Tally:
    """Moves the metrics a batch at a time. Ratios and drift are worked out only when scraped."""

    def __init__(self, metrics: Metrics, scorer: Scorer) -> None:
        self._metrics = metrics
        self._dead = Window(RECENT_RECORDS)
        self.use_model(scorer)
        for code in ABSTENTION_CODES:
            metrics.abstentions.labels(code)
        metrics.dead_letter_share.set_function(
            lambda: self._dead.values.sum() / max(1, len(self._dead.values))
        )
        metrics.score_drift.set_function(self._score_drift)
        metrics.unknown_words.set_function(self._unknown_word_ratio)

    def use_model(self, scorer: Scorer) -> None:
        """Name the model, and measure drift afresh against its reference."""
        self._scores, self._words, self._unknown_words = (Window(RECENT_REVIEWS) for _ in range(3))
        self._reference = scorer.manifest.reference
        self._metrics.model.clear()
        self._metrics.model.labels(scorer.name).set(1)
        self._metrics.reference_unknown_words.set(self._reference.unknown_word_rate)

    def count(self, batch: Batch, judged: Judged, output: Output) -> None:
        metrics, now = self._metrics, time()
        metrics.last_commit.set(now)
        for assessment in judged.assessments:
            self._count_reviews(assessment)
        self._count_rejections(judged)
        metrics.audit_rows.inc(len(judged.audits))
        for kind, count in judged.skipped.items():
            metrics.skipped.labels(kind).inc(count)
        metrics.cut_down.labels("flag").inc(sum(message.cut_down for message in output.flags))
        metrics.cut_down.labels("dead_letter").inc(sum(message.cut_down for message in output.dead_letters))
        stamps = np.array([record.timestamp for record in batch.records], np.float64)
        metrics.pipeline_seconds.observe(np.maximum(0, now - stamps[stamps > 0] / 1000))
        for (topic, partition), count in batch.expired.items():
            metrics.expired.inc(count)
            where = {"topic": topic, "partition": partition, "count": count}
            log.error("retention deleted %d records before they were read", count, extra=where)

    def _count_reviews(self, assessment: Assessment) -> None:
        scores = assessment.scores[~assessment.abstained]
        flagged = int(assessment.flagged.sum())
        self._metrics.reviews.labels("flag").inc(flagged)
        self._metrics.reviews.labels("pass").inc(len(scores) - flagged)
        self._metrics.reviews.labels("abstain").inc(len(assessment.scores) - len(scores))
        for index, count in enumerate(np.bincount(assessment.abstentions[assessment.abstained])):
            self._metrics.abstentions.labels(ABSTENTION_CODES[index]).inc(int(count))
        self._metrics.scores.observe(scores)
        self._scores.add(scores)
        self._words.add(assessment.words)
        self._unknown_words.add(assessment.unknown_words)

    def _count_rejections(self, judged: Judged) -> None:
        rejected = len(judged.rejections)
        total = rejected + sum(len(assessment.scores) for assessment in judged.assessments)
        if total:
            # Spread evenly through the batch, which may be longer than the window.
            self._dead.add(np.full(total, rejected / total))
        if rejected:
            causes = Counter(rejection.cause for rejection in judged.rejections)
            for cause, count in causes.items():
                self._metrics.dead_letters.labels(cause).inc(count)
            first = judged.rejections[0]
            example = first.source._asdict() | {"error": first.error}
            log.warning(
                "dead-lettered %d of %d records", rejected, total, extra={"causes": causes, "first": example}
            )

    def _score_drift(self) -> float:
        scores = self._scores.values
        if len(scores) < ENOUGH_REVIEWS:
            return 0
        return stability_index(scores, self._reference.score_edges, self._reference.score_shares)

    def _unknown_word_ratio(self) -> float:
        if len(self._words.values) < ENOUGH_REVIEWS:
            return 0
        return float(self._unknown_words.values.sum() / max(1, self._words.values.sum()))
