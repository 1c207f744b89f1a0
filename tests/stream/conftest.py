from copy import copy

import pytest


@pytest.fixture(scope="session")
def reviews():
    from unshill.demo.sample import sample_reviews

    rows = sample_reviews(300, seed=77)
    return [{"review_id": f"r{number}", "text": row.text} for number, row in enumerate(rows)]


@pytest.fixture(scope="session")
def spam(reviews, scorer):
    """Makes a review that is flagged."""
    worst = max(zip(scorer.score(reviews), reviews, strict=True), key=lambda pair: pair[0].score or 0)
    assert worst[0].decision == "flag"
    return lambda review_id, **fields: worst[1] | {"review_id": review_id} | fields


@pytest.fixture
def watched(scorer):
    """Makes the real scorer, with a call before each batch that may count, stall or raise."""

    def watch(before):
        def assess(reviews, *arguments, **options):
            before(reviews)
            return scorer.assess(reviews, *arguments, **options)

        twin = copy(scorer)
        twin.assess = assess
        return twin

    return watch
