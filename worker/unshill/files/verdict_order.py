"""A file's verdicts in the file's order, whatever the order in which its reviews were scored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import NamedTuple

from unshill.assessment import Assessment
from unshill.history.store import Memory
from unshill.records import Review, Verdict
from unshill.scorer import Scorer, batches

_WRITTEN_AT_ONCE = 2048


class Part(NamedTuple):
    """Reviews to write, with their verdicts. `decisions` counts those that are not written too."""

    reviews: list[Review]
    verdicts: list[Verdict]
    signals: list[str]
    decisions: Counter[str]


def judged_batches(
    scorer: Scorer, reviews: Iterable[Review], history: Memory | None, only_flagged: bool, in_time: bool
) -> Iterator[Part]:
    """With `in_time`, the whole input is read first and scored in order of time."""
    if not in_time:
        yield from (_part(scorer.assess(batch, history), only_flagged)[1] for batch in batches(reviews))
        return
    everything = list(reviews)
    verdicts: dict[int, Verdict] = {}
    for places, assessment in scorer.assess_in_time(everything, history):
        rows, part = _part(assessment, only_flagged)
        verdicts.update(zip((places[row] for row in rows), part.verdicts, strict=True))
        yield part._replace(reviews=[], verdicts=[])
    for due in batched(sorted(verdicts), _WRITTEN_AT_ONCE, strict=False):
        yield Part(
            [everything[place] for place in due], [verdicts[place] for place in due], part.signals, Counter()
        )


def _part(assessment: Assessment, only_flagged: bool) -> tuple[list[int], Part]:
    reviews, flagged = assessment.reviews, assessment.flagged
    rows = flagged.nonzero()[0].tolist() if only_flagged else list(range(len(reviews)))
    decisions = Counter(all=len(reviews), flag=int(flagged.sum()), abstain=int(assessment.abstained.sum()))
    return rows, Part(
        [reviews[row] for row in rows], assessment.verdicts(rows), list(assessment.signals), decisions
    )
