import json

from tests.support.review_site import review, site_reviews, words
from unshill import Scorer


def lines(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_score_with_history_matches_python_in_the_files_order(
    unshill, file_of, history_bundle, history_scorer, site
):
    rows = site[6999:5999:-1]
    result = unshill(
        "score", file_of(rows), "--model", history_bundle, "--history", file_of(site[:6000], "past.jsonl")
    )
    assert lines(result) == [verdict.model_dump() for verdict in history_scorer.score(site[:7000])[:5999:-1]]


def test_labels_in_the_scored_file_are_ignored(unshill, file_of, starter_bundle):
    cleared = {"label": "truthful", "labelled_at": "2020-01-01T00:00:00Z"}
    rows = [review(n, n, user_id=f"u{n}", text=words(1), **cleared) for n in range(2)]
    assert [
        each["decision"] for each in lines(unshill("score", file_of(rows), "--model", starter_bundle))
    ] == ["pass", "flag"]


def test_from_an_unlabelled_export_to_campaigns(unshill, file_of, tmp_path):
    export = [
        row.model_copy(update={"label": None, "device": row.user_id}) for row in site_reviews(500, text=True)
    ]
    trained = unshill(
        "train", file_of(export), "--unlabelled", "--links", "device", "--out", tmp_path / "starter"
    )
    assert trained.exit_code == 0, trained.output
    ring = [
        review(f"ring\x1b{n}", 999 * n, user_id=f"u{n}", product_id=f"p{n}", text=words(1)) for n in range(3)
    ]
    farm = [review(f"farm-{n}", n, user_id=f"f{n}", product_id=f"q{n}", device="phone") for n in range(8)]
    verdicts = unshill("score", file_of(ring + farm), "--model", tmp_path / "starter").stdout
    groups = lines(unshill("campaigns", "-", "--format", "jsonl", input=verdicts))
    assert [(each["kind"], each["size"], len(each["flagged_ids"])) for each in groups] == [
        ("link", 8, 4),
        ("copies", 3, 2),
    ]
    assert groups[0]["reason"] == "8 reviews with this device in an hour."
    table = unshill("campaigns", "-", input=verdicts, color=True).stdout
    assert "farm-0, farm-1" in table
    assert "\x1b" not in table


def test_campaigns_refuses_what_is_not_verdicts(unshill):
    assert unshill("campaigns", "-", input="review_id,text\n1,Fine\n").exit_code == 3


def test_calibrate_sets_a_history_bundles_rate(unshill, file_of, history_bundle, site, tmp_path):
    past, recent = file_of(site[:6000], "past.jsonl"), file_of(site[6000:9000])
    options = [
        "--model",
        history_bundle,
        "--out",
        tmp_path / "tuned",
        "--false-flag-rate",
        0.05,
        "--history",
        past,
    ]
    assert unshill("calibrate", recent, *options).exit_code == 0
    flagged = Scorer.load(tmp_path / "tuned").assess(site).flagged[9000:]
    assert 0.03 < flagged[[row.label == "truthful" for row in site[9000:]]].mean() < 0.06


def test_calibrating_a_starter_never_flags_what_breaks_no_rule(unshill, file_of, starter_bundle, tmp_path):
    options = ["--model", starter_bundle, "--out", tmp_path / "tuned", "--false-flag-rate", 0.2]
    assert unshill("calibrate", file_of(rows := site_reviews(1000, seed=5)), *options).exit_code == 0
    assert not Scorer.load(tmp_path / "tuned").assess(rows).flagged.any()
