"""The text that is scored for a review, and quotes from it."""

from collections.abc import Sequence

from unshill.records import Review

_AFTER_TITLE = "\n"


def review_texts(reviews: Sequence[Review]) -> list[str]:
    """Each review's title, if it has one, and then its text."""
    return [
        f"{review.title}{_AFTER_TITLE}{review.text or ''}" if review.title else review.text or ""
        for review in reviews
    ]


def quote(review: Review, start: int, end: int) -> list[str]:
    """The passage at these offsets of the scored text: in two parts if it spans title and text."""
    title, text = review.title, review.text or ""
    if not title:
        return [text[start:end]]
    shift = len(title) + len(_AFTER_TITLE)
    return [part for part in (title[start:end], text[max(start - shift, 0) : max(end - shift, 0)]) if part]
