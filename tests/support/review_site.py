"""A made-up review site with regulars, newcomers and paid accounts. Its texts are random words."""

from datetime import UTC, datetime, timedelta
from random import Random

from unshill.records import LabelledReview, Review

START = datetime(2024, 1, 1, 0, 0, 7, tzinfo=UTC)
_WORDS = [
    first + second + third
    for first in "bdfgklmnprst"
    for second in ("a", "ee", "i", "ou")
    for third in "lmnrstxz"
]


def words(seed, count=40):
    return " ".join(Random(seed).choices(_WORDS, k=count))


def review(review_id, minutes=0, **fields):
    """By one account, of one product, `minutes` after the start, unless `fields` say otherwise."""
    usual = {
        "user_id": "ann",
        "product_id": "kettle",
        "rating": 4,
        "created_at": START + timedelta(minutes=minutes),
    }
    return Review(review_id=review_id, **usual | {"text": None} | fields)


def site_reviews(count, seed=0, text=False):
    """One every half hour. Paid accounts are new and extreme, and so are many honest complainers."""
    random, reviews = Random(seed), []
    for number in range(count):
        kind = random.choices(("regular", "newcomer", "paid"), (65, 25, 10))[0]
        weights = {
            "regular": (4, 8, 20, 40, 28),
            "newcomer": (25, 10, 10, 25, 30),
            "paid": (45, 2, 1, 2, 50),
        }[kind]
        shady = random.random() < (0.6 if kind == "paid" else 0.1)
        reviews.append(
            LabelledReview(
                review_id=f"site-{seed}-{number}",
                text=words(f"{seed}-{number}") if text else None,
                user_id=f"regular-{random.randrange(count // 15)}"
                if kind == "regular"
                else f"new-{seed}-{number}",
                product_id=f"product-{random.randrange(10) if shady else random.randrange(10, 80)}",
                rating=random.choices(range(1, 6), weights)[0],
                created_at=START + timedelta(minutes=30 * number),
                label="deceptive" if kind == "paid" else "truthful",
            )
        )
    return reviews
