"""Send odd text through the tokeniser and every kernel behind it. Run it with NUMBA_BOUNDSCHECK=1."""

import sys
from random import Random

import numpy as np
import pytest

from unshill import Review, Scorer
from unshill.kernel import kernel

PIECES = (
    *(
        "great",
        "the",
        "room",
        "Dr",
        "st",
        "3",
        "x" * 80,
        "ﷺ",
        "ﬃ",
        "㌀",
        "한",
        "房",
        "ก้",
        "é",
        "\u0301",
        "👍",
    ),
    *(" ", " ", " ", ".", "...", "!", "。", "\n", "\0", "\u200b", "\ud800", "\U0010ffff"),
    *("<", ">", "<b>", "</p", "<!--", "&", "&amp;", "&#x1F44D;", "&#0;", "&#9999999;", "&nGt;", "&fjlig;"),
)


def odd_text(random):
    count = random.choice([0, 1, 2, 5, 40, 300])
    return "".join(
        random.choice(PIECES) if random.random() < 0.95 else chr(random.randrange(0x110000))
        for _ in range(count)
    )


@kernel
def past_the_end(values):
    return values[len(values)]


def main():
    with pytest.raises(IndexError):
        past_the_end(np.zeros(1))
    scorer, random, scored = Scorer.load(sys.argv[1]), Random(0), 0
    # Nothing abstains and everything is flagged, so that every text is explained too.
    scorer.manifest.text.most_unknown = 1
    scorer.manifest.thresholds = scorer.manifest.thresholds.model_construct(overall=0)
    for size in [1] * 400 + [16] * 100:
        reviews = [
            Review.model_construct(review_id=0, text=odd_text(random), title=random.choice([None, "", "A."]))
            for _ in range(size)
        ]
        for review, verdict in zip(reviews, scorer.score(reviews), strict=True):
            assert verdict.decision == "abstain" or verdict.reasons[0].evidence
            for passage in (passage for reason in verdict.reasons for passage in reason.evidence):
                assert passage in review.text or passage in review.title
            scored += 1
    print(scored, "reviews scored")


if __name__ == "__main__":
    main()
