from random import Random

import pytest

from tests.support.review_site import review, words
from unshill.history.store import History


def copies(reviews):
    history = History()
    with history.observe(history.describe(reviews)) as seen:
        return seen.features[:, seen.names.index("copies")]


def by_strangers(texts):
    return [review(number, number, user_id=f"u{number}", text=text) for number, text in enumerate(texts)]


def test_a_tenth_of_the_words_changed_is_still_a_copy_and_other_texts_are_not():
    random, originals, changed = Random(0), [words(seed, 30) for seed in range(1000)], []
    for text in originals:
        parts = text.split()
        for place in random.sample(range(30), 3):
            parts[place] = "other"
        changed.append(" ".join(parts))
    found = copies(by_strangers(originals + changed)) > 0
    assert not found[:1000].any()
    assert found[1000:].mean() >= 0.95


@pytest.mark.parametrize(("plain", "disguised"), [("m", "M"), (" ", ", "), ("a", "а")])
def test_case_marks_and_look_alike_letters_hide_no_copy(plain, disguised):
    assert copies(by_strangers([words(1), words(1).replace(plain, disguised)]))[1] == 1


def test_great_product_is_nobodys_copy():
    assert not (copies(by_strangers(["Great product!"] * 50)) > 0).any()


def test_an_account_may_repeat_itself_on_one_product_but_not_on_another():
    posts = [
        review(n, n, product_id=product, text=words(1)) for n, product in enumerate(["pan", "pan", "pot"])
    ]
    assert copies(posts).tolist() == [0, 0, 2]


def test_an_original_that_is_edited_is_no_copy_of_its_copies():
    original, copy = by_strangers([words(1)] * 2)
    assert copies([original, copy, original.model_copy(update={"text": words(1) + " typo"})]).tolist() == [
        0,
        1,
        0,
    ]


def test_an_original_that_a_backlog_delivers_after_its_copy_is_not_accused():
    late = [review(n, minutes, user_id=f"u{n}", text=words(1)) for n, minutes in enumerate([3000, 0, 2999])]
    assert copies(late).tolist() == [0, 0, 2]
