"""The public corpora, which are not part of the project. docs/quality.md says whose they are."""

import gzip
import os
import sys
from pathlib import Path
from random import Random
from zlib import crc32

from unshill.records import LabelledReview, Review


def load(name: str) -> list[LabelledReview]:
    if not (folder := os.environ.get("UNSHILL_CORPORA")):
        sys.exit(
            "Set UNSHILL_CORPORA to a folder of the public corpora. docs/quality.md says whose they are."
        )
    with gzip.open(Path(folder) / f"{name}.jsonl.gz") as lines:
        return [LabelledReview.model_validate_json(line) for line in lines]


def is_for_tuning(review: Review) -> bool:
    """The half of each text corpus that the recipe was chosen on. The other half is only ever reported."""
    return crc32("".join((review.text or "").split()).encode()) % 2 == 0


def under_sampled(rows: list[LabelledReview], deceptive_share: float) -> list[LabelledReview]:
    """Leave out random rows of whichever class there are too many of."""
    fake, real = ([row for row in rows if row.label == label] for label in ("deceptive", "truthful"))
    total, random = min(len(fake) / deceptive_share, len(real) / (1 - deceptive_share)), Random(0)
    kept = random.sample(fake, int(total * deceptive_share)) + random.sample(
        real, int(total * (1 - deceptive_share))
    )
    return random.sample(kept, len(kept))
