import re

from unshill.demo.sample import sample_reviews

REVIEWS = sample_reviews(3000, seed=0)


def test_a_seed_reproduces_its_reviews_and_another_seed_does_not():
    assert sample_reviews(20, seed=0) == REVIEWS[:20]
    assert {review.text for review in sample_reviews(20, seed=1)}.isdisjoint(r.text for r in REVIEWS)


def test_thousands_of_reviews_have_distinct_ids_and_texts():
    assert len({review.review_id for review in REVIEWS}) == len(REVIEWS)
    assert len({review.text for review in REVIEWS}) == len(REVIEWS)


def test_every_rating_has_both_classes():
    assert len({(review.rating, review.label) for review in REVIEWS}) == 10


def test_reviews_have_three_to_nine_finished_sentences():
    assert not any(re.search(r"[][{}|]", review.text) for review in REVIEWS)
    assert {len(re.findall(r"[.!](?: |$)", review.text)) for review in REVIEWS} == set(range(3, 10))
