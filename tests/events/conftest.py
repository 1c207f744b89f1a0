import json
from contextlib import closing

import pytest
from kafka.consumer.fetcher import ConsumerRecord

from tests.support.schema_registry import MockRegistry
from unshill.demo.sample import sample_reviews
from unshill.events.outcomes import UnreadableError
from unshill.events.reader import EventReader
from unshill.events.settings import EventSettings
from unshill.records import Review


@pytest.fixture
def registry():
    with closing(MockRegistry()) as registry:
        yield registry


@pytest.fixture(scope="session")
def reader():
    """Makes a function that gives a value's fields, why it is skipped, or its cause and error."""

    def reader(**settings):
        events = EventReader(EventSettings(**settings))

        def read(value, headers=()):
            value = json.dumps(value).encode() if isinstance(value, dict) else value
            try:
                found = events.read(ConsumerRecord("t", 0, 0, 0, 1, 0, None, value, headers, None, 0, 0, 0))
            except UnreadableError as error:
                return error.cause, str(error)
            return found.model_dump(mode="json", exclude_unset=True) if isinstance(found, Review) else found

        return read

    return reader


@pytest.fixture(scope="session")
def texts(scorer):
    """A text for each decision."""
    reviews = [{"review_id": 0, "text": "Ok"}, *(row.model_dump() for row in sample_reviews(60, seed=93))]
    verdicts = scorer.score({"review_id": 0, "text": review["text"]} for review in reviews)
    return {verdict.decision: review["text"] for review, verdict in zip(reviews, verdicts, strict=True)}
