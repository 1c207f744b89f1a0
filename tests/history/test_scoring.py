"""Bundles that use history: what they flag, what they say, and that the false-flag promise holds."""

from datetime import UTC, datetime, timedelta
from random import Random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.support.review_site import START, review, site_reviews, words
from unshill.history.activity import DECEPTIVE, TRUTHFUL
from unshill.scorer import batches


def codes(verdict):
    return [reason.code for reason in verdict.reasons]


def changed(rows, **makers):
    return [
        row.model_copy(update={field: make(number, row) for field, make in makers.items()})
        for number, row in enumerate(rows)
    ]


HARDSHIPS = {
    "none": lambda past, rows: (past, rows),
    "no history": lambda _, rows: ([], rows),
    "no user": lambda past, rows: (past, changed(rows, user_id=lambda *_: None)),
    "no product": lambda past, rows: (past, changed(rows, product_id=lambda *_: None)),
    "no dates": lambda past, rows: (past, changed(rows, created_at=lambda *_: None)),
    "late": lambda past, rows: (past, Random(0).sample(rows, len(rows))),
    "absurd dates": lambda past, rows: (
        past,
        changed(
            rows, created_at=lambda n, row: row.created_at if n % 5 else datetime(1 + n, 1, 1, tzinfo=UTC)
        ),
    ),
    "stamped backlog": lambda past, rows: (
        past,
        changed(rows, created_at=lambda n, _: rows[0].created_at + timedelta(milliseconds=n)),
    ),
}


@pytest.mark.parametrize("hardship", HARDSHIPS)
def test_the_false_flag_rate_and_its_caps_hold(history_scorer, site, hardship):
    past, rows = HARDSHIPS[hardship](site[:6000], site[6000:])
    history = history_scorer.new_history()
    history.seed(past)
    flagged = np.concatenate([history_scorer.assess(batch, history).flagged for batch in batches(rows)])
    honest, ratings = (
        np.array([row.label == "truthful" for row in rows]),
        np.array([row.rating for row in rows]),
    )
    # Two standard errors above the promise.
    assert flagged[honest].mean() <= 0.013
    assert max(flagged[honest & (ratings == rating)].mean() for rating in range(1, 6)) <= 0.032


def test_rows_without_text_are_ranked_and_flagged_with_plain_reasons(history_scorer, site):
    verdicts = history_scorer.score(site[6000:], history_scorer.replay(site[:6000]))
    assert roc_auc_score([row.label == "deceptive" for row in site[6000:]], [v.score for v in verdicts]) > 0.9
    flags = [verdict for verdict in verdicts if verdict.decision == "flag"]
    assert len(flags) > 50
    assert all(("first_review" in codes(flag)) == (flag.history["user_reviews"] == 0) for flag in flags)
    assert all(verdict.history is None for verdict in verdicts if verdict.decision == "pass")


def test_later_rows_change_no_earlier_score(history_scorer, site):
    early, later = site[:3000], site[3000:6000]
    alone = history_scorer.score(early)
    assert history_scorer.score(early + Random(0).sample(later, 2000))[:3000] == alone
    assert history_scorer.score(early, history_scorer.replay(later)) == alone


def test_a_file_is_scored_in_order_of_time_among_the_export(history_scorer, site):
    whole = history_scorer.score(site[:9000])
    backwards = site[8999:3000:-3]
    export = [row for number, row in enumerate(site[:9000]) if number <= 3000 or (8999 - number) % 3]
    assert history_scorer.score(backwards, history_scorer.replay(export)) == whole[8999:3000:-3]


def test_stored_features_give_the_same_scores(history_scorer, site):
    live = history_scorer.assess(site[:3000])
    again = history_scorer.assess(site[2000:3000], features=live.background.features[2000:])
    np.testing.assert_array_equal(again.scores, live.scores[2000:])


def test_with_no_id_and_no_text_it_abstains(history_scorer):
    [verdict] = history_scorer.score([{"review_id": 1, "text": "Fine."}])
    assert (verdict.decision, codes(verdict)) == ("abstain", ["no_history"])


@pytest.mark.parametrize("model", ["history_scorer", "starter"])
def test_copies_are_flagged_and_grouped_though_training_held_none(request, model):
    ring = [review(8812 + n, n, user_id=f"u{n}", product_id=f"p{n}", text=words("ring")) for n in range(4)]
    first, *copies = request.getfixturevalue(model).score(ring)
    assert [verdict.decision for verdict in (first, *copies)] == ["pass", "flag", "flag", "flag"]
    assert copies[0].reasons[0].message == "Nearly the same text as review 8812."
    assert len({copy.group_id for copy in copies}) == 1
    assert copies[-1].related == [8812, 8813, 8814]


@pytest.mark.parametrize("model", ["history_scorer", "starter"])
def test_an_accounts_burst_is_flagged_with_its_earlier_passed_reviews(request, model):
    *_, sixth, seventh = request.getfixturevalue(model).score(
        [review(n, n, product_id=f"p{n}") for n in range(7)]
    )
    assert seventh.reasons[0].message == "7 reviews from this account in an hour."
    assert (seventh.group_id, seventh.related) == (sixth.group_id, [0, 1, 2, 3, 4, 5])


def test_a_rush_on_a_quiet_product_is_flagged(starter):
    usual = [review(f"usual-{day}", 1440 * 3 * day, user_id=f"u{day}") for day in range(10)]
    rush = [review(f"rush-{n}", 1440 * 40 + n, user_id=f"new-{n}", rating=1) for n in range(15)]
    verdicts = starter.score(usual + rush)
    assert {verdict.decision for verdict in verdicts[:13]} == {"pass"}
    assert (verdicts[-1].decision, codes(verdicts[-1])[0]) == ("flag", "product_burst")


def test_a_starter_flags_nothing_else_and_says_that_its_score_is_no_probability(starter, starter_bundle):
    verdicts = starter.score(site_reviews(2000, seed=2, text=True))
    assert sum(verdict.decision == "flag" for verdict in verdicts) <= 2
    assert all("not_a_probability" in codes(verdict) for verdict in verdicts)
    assert "not a probability" in (starter_bundle / "MODEL_CARD.md").read_text()


def test_a_cleared_review_is_not_flagged_again_until_its_text_changes(starter):
    history, copy = starter.new_history(), review(2, 5, user_id="bob", text=words(1))

    def decision(posted, label=None, second=0):
        if label:
            history.label(history.hasher.key(2), label, int(START.timestamp()) + second)
        return starter.score([posted], history)[0].decision

    decision(review(1, text=words(1)))
    assert decision(copy) == "flag"
    assert decision(copy, TRUTHFUL, 1000) == "pass"
    assert decision(copy, DECEPTIVE, 2000) == "flag"
    assert decision(copy, TRUTHFUL, 3000) == "pass"
    assert decision(copy.model_copy(update={"text": words(1) + " really"})) == "flag"
