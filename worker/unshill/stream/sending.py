"""Put reviews on a topic."""

from collections.abc import Iterable, Iterator
from itertools import batched

from unshill.errors import InputError
from unshill.records import Review
from unshill.stream.client.producer import Message
from unshill.stream.clients import PRODUCER_BATCH_BYTES, Clients
from unshill.stream.failures import explained
from unshill.stream.settings import TopicSettings, setting_name
from unshill.stream.topics import Use, check_topics, max_message_bytes

_CHUNK_REVIEWS = 1000
_TIMEOUT_SECONDS = 60


def send_reviews(clients: Clients, settings: TopicSettings, reviews: Iterable[Review]) -> Iterator[int]:
    """Send to the first input topic, keyed by `review_id`. Yield each chunk's size once it is delivered."""
    topic = settings.input_topics[0]
    with clients.admin() as admin:
        check_topics(admin, [Use(topic, "WRITE", setting_name("input_topics"))])
        limit = max_message_bytes(admin, [topic])[topic]
    with explained(settings):
        producer = clients.producer(_TIMEOUT_SECONDS, batch_size=min(limit, PRODUCER_BATCH_BYTES))
    try:
        for chunk in batched(reviews, _CHUNK_REVIEWS, strict=False):
            messages = [_message(review, topic, limit) for review in chunk]
            with explained(settings):
                producer.deliver(messages)
            yield len(messages)
    finally:
        producer.discard()


def _message(review: Review, topic: str, max_bytes: int) -> Message:
    # A training file's labels stay out of the stream, as they would on a real site.
    value = review.model_dump_json(exclude_unset=True, exclude={"label", "labelled_at"})
    message = Message(topic, str(review.review_id).encode(), value.encode())
    if message.size() > max_bytes:
        raise InputError(
            f"review {review.review_id!r} is larger than the {max_bytes:,} bytes that '{topic}' takes"
        )
    return message
