import numpy as np
import pytest

from unshill.demo.sample import sample_reviews
from unshill.records import LabelledReview
from unshill_training.evaluation.outcomes import Outcomes


@pytest.fixture(scope="session")
def unseen():
    """Sample reviews that the shared bundle was not trained on."""
    return sample_reviews(400, seed=91)


@pytest.fixture
def outcomes_of():
    """Outcomes with these scores, flagged above 0.8. Other keywords give a field for each review."""

    def outcomes_of(scores, deceptive, words=None, **fields):
        scores = np.array(scores, float)
        fields.setdefault("text", [review.text for review in sample_reviews(len(scores), seed=92)])
        reviews = [
            LabelledReview(
                review_id=row,
                label="deceptive" if fake else "truthful",
                **{name: values[row] for name, values in fields.items()},
            )
            for row, fake in enumerate(deceptive)
        ]
        words = np.array(words or [30] * len(scores))
        return Outcomes(reviews, [""] * len(scores), scores, scores > 0.8, words, {"ngrams": scores}, [], [])

    return outcomes_of
