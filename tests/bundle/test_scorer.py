import html
import re
import subprocess
import sys
import unicodedata
from random import Random

import numpy as np
import pytest

from unshill import Review
from unshill.demo.sample import sample_reviews
from unshill.errors import InputError
from unshill.records import MAX_TEXT_CHARACTERS
from unshill.scorer import batches

UNSEEN = sample_reviews(400, seed=2)


def scores(scorer, texts):
    return [v.score for v in scorer.score([{"review_id": 0, "text": text} for text in texts])]


def test_a_score_is_the_same_alone_in_any_batch_and_on_replay(scorer):
    texts = [row.text for row in UNSEEN]
    together = scores(scorer, texts)
    assert np.ptp(together) > 0.9
    assert scores(scorer, texts) == together
    assert scores(scorer, texts[::-1])[::-1] == pytest.approx(together, abs=1e-5)
    assert [scores(scorer, [text])[0] for text in texts] == pytest.approx(together, abs=1e-5)


DISGUISES = {
    "white space": lambda text: "\t " + text.replace(". ", ".").replace(" ", " \u00a0\r\n") + "  ",
    "zero width": lambda text: "\ufeff" + "\u200b".join(text).replace("e", "e\u00ad\u2060"),
    "tags": lambda text: '<p class="x">' + text.replace(" ", "<br/>").replace("oo", "o<b>o</b>") + "</p>",
    "entities": lambda text: html.escape(text).replace(" ", "&nbsp;").replace("é", "&eacute;"),
    "normal form": lambda text: unicodedata.normalize("NFD", text),
    "look-alikes": lambda text: text.translate(str.maketrans("aeopcTHI'", "аеорсТНІ’")),
    "full width": lambda text: text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)}),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_does_not_move_the_score(scorer, disguise):
    texts = [row.text + " The café was open." for row in UNSEEN[:60]]
    disguised = [DISGUISES[disguise](text) for text in texts]
    assert not set(disguised) & set(texts)
    assert scores(scorer, disguised) == pytest.approx(scores(scorer, texts), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "no_text"),
        (None, "no_text"),
        (" <p>\u200b</p> 10/10 !!! 👍", "no_text"),
        ("Absolutely loved it!", "too_short"),
        ("Das Zimmer war sauber und das Personal sehr freundlich.", "unfamiliar_language"),
        ("房间很干净，服务也很好。", "unfamiliar_language"),
    ],
)
def test_text_that_cannot_be_judged_abstains_and_says_why(scorer, text, code):
    [verdict] = scorer.score([{"review_id": 7, "text": text}])
    assert (verdict.decision, verdict.score, verdict.signals) == ("abstain", None, {})
    assert [reason.code for reason in verdict.reasons] == [code]


def test_every_flag_quotes_its_review(scorer):
    reviews = [row.model_copy(update={"title": "<i>Simply</i> the best"}) for row in UNSEEN]
    pairs = list(zip(reviews, scorer.score(reviews), strict=True))
    assert sum(verdict.decision == "flag" for _, verdict in pairs) > 50
    for review, verdict in pairs:
        assert (verdict.decision == "flag") == (verdict.score > verdict.threshold) == bool(verdict.reasons)
        for reason in verdict.reasons:
            assert reason.evidence
            assert all(passage in review.text or passage in review.title for passage in reason.evidence)


def test_deleting_the_evidence_lowers_the_score_more_than_deleting_other_text(scorer):
    from benchmarks.reasons import evidence_beats_chance

    assert np.mean(evidence_beats_chance(scorer, UNSEEN, Random(0))) >= 0.9


def test_the_longest_text_is_scored_and_a_longer_one_refused_without_being_quoted(scorer):
    longest = (UNSEEN[0].text * 5000)[:MAX_TEXT_CHARACTERS]
    assert 0 <= scores(scorer, [longest])[0] <= 1
    with pytest.raises(InputError, match=r"^reviews\[1\]: text: .* 200000 characters$"):
        scores(scorer, ["fine", longest + "!"])


def test_one_review_outside_a_list_is_refused_with_the_remedy(scorer):
    with pytest.raises(InputError, match="in a list"):
        scorer.score({"review_id": 1, "text": "a fine stay"})
    assert scorer.score([]) == []


def test_long_reviews_go_in_small_batches():
    reviews = [Review(review_id=number, text="x" * MAX_TEXT_CHARACTERS) for number in range(20)]
    cut = list(batches(reviews))
    assert [review for batch in cut for review in batch] == reviews
    assert max(map(len, cut)) <= 3


def test_scoring_imports_nothing_that_only_training_installs(bundle):
    program = (
        "import sys, unshill\n"
        "[verdict] = unshill.Scorer.load(sys.argv[1]).score([{'review_id': 1, 'text': sys.argv[2]}])\n"
        "print(verdict.score is None, {'torch', 'sklearn', 'onnx', 'unshill_training'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program, bundle, UNSEEN[0].text]) == b"False set()\n"
    )


def test_a_review_without_full_stops_is_not_explained_by_quoting_all_of_it(scorer):
    texts = [" ".join(re.sub(r"[.!?]", "", row.text).split()[:40]) for row in UNSEEN]
    verdicts = scorer.score([{"review_id": 0, "text": text} for text in texts])
    flags = [(text, verdict) for text, verdict in zip(texts, verdicts, strict=True) if verdict.reasons]
    assert len(flags) > 10
    for text, verdict in flags:
        assert (
            0
            < sum(len(passage) for reason in verdict.reasons for passage in reason.evidence)
            < 0.7 * len(text)
        )


def test_scoring_starts_no_telemetry(bundle, tmp_path):
    """onnxruntime's would store a device id in the home folder, except in CI."""
    program = "import sys, unshill; unshill.Scorer.load(sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, bundle], env={"HOME": tmp_path}, check=True)
    assert not list(tmp_path.iterdir())
