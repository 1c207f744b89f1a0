"""Score a batch so that a review which makes the scorer raise costs only itself."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from traceback import extract_tb

import numpy as np
from kafka.consumer.fetcher import ConsumerRecord

from unshill.assessment import Assessment
from unshill.events.outcomes import Skip
from unshill.history.store import Memory
from unshill.records import Review, Verdict
from unshill.scorer import Scorer
from unshill.stream.audit import audited
from unshill.stream.parsing import Parsed, Rejection, reject


@dataclass
class Judged:
    """What became of a batch. There is one assessment, unless the scorer raised."""

    rejections: list[Rejection]
    skipped: Counter[Skip]
    has_every_verdict: bool
    audit_rate: float
    assessments: list[Assessment] = field(default_factory=list)
    verdicts: list[tuple[ConsumerRecord, Verdict]] = field(default_factory=list)
    audits: list[tuple[ConsumerRecord, Verdict]] = field(default_factory=list)

    @property
    def flags(self) -> list[tuple[ConsumerRecord, Verdict]]:
        return [(record, verdict) for record, verdict in self.verdicts if verdict.decision == "flag"]


def judge(
    scorer: Scorer,
    parsed: Parsed,
    history: Memory | None = None,
    every_verdict: bool = False,
    audit_rate: float = 0,
) -> Judged:
    """Verdicts take time to make, so by default only flags and audit rows get one."""
    judged = Judged(list(parsed.rejections), parsed.skipped, every_verdict, audit_rate)
    if parsed.reviews:
        _judge_or_halve(scorer, history, parsed.records, parsed.reviews, judged)
    return judged


def _judge_or_halve(
    scorer: Scorer,
    history: Memory | None,
    records: list[ConsumerRecord],
    reviews: list[Review],
    judged: Judged,
) -> None:
    try:
        assessment = scorer.assess(reviews, history)
        rows = np.flatnonzero(assessment.flagged | judged.has_every_verdict)
        verdicts = assessment.verdicts(rows)
        sampled = audited(reviews, assessment.flagged, judged.audit_rate)
        audits = assessment.verdicts(sampled, with_history=True) if sampled else []
    except Exception as error:
        if len(reviews) == 1:
            judged.rejections.append(reject(records[0], "scorer_error", _locate(error)))
        else:
            for half in (slice(len(reviews) // 2), slice(len(reviews) // 2, None)):
                _judge_or_halve(scorer, history, records[half], reviews[half], judged)
    else:
        judged.assessments.append(assessment)
        judged.verdicts += zip([records[row] for row in rows], verdicts, strict=True)
        judged.audits += zip([records[row] for row in sampled], audits, strict=True)


def _locate(error: Exception) -> str:
    """The error's kind and place. Its message is left out, since it may quote the review."""
    frame = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.name} ({Path(frame.filename).name}:{frame.lineno})"
