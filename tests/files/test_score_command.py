import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from unshill.cli import main
from unshill.demo.sample import sample_reviews

REVIEWS = [review.model_dump(exclude_unset=True) for review in sample_reviews(60, seed=90)]
LINES = [json.dumps(review | {"label": "no idea"}) for review in REVIEWS]


@pytest.fixture
def score(bundle):
    def score(lines, *options):
        return CliRunner().invoke(main, ["score", "-", "--model", bundle, *options], input="\n".join(lines))

    return score


def test_verdicts_are_the_scorers_in_input_order_across_batches(score, scorer, monkeypatch):
    monkeypatch.setattr("unshill.scorer._BATCH_REVIEWS", 25)
    result = score(LINES)
    assert result.exit_code == 0
    written = [json.loads(line) for line in result.stdout.splitlines()]
    expected = scorer.score(REVIEWS)
    assert [(v["review_id"], v["decision"]) for v in written] == [(v.review_id, v.decision) for v in expected]
    assert [v["score"] for v in written] == pytest.approx([v.score for v in expected], abs=1e-5)


def test_a_bad_row_is_reported_the_rest_are_scored_and_the_exit_code_says_so(score):
    result = score([LINES[0], '{"review_id": "x", "text": "private words", "rating": "many"}', LINES[1]])
    assert result.exit_code == 3
    assert len(result.stdout.splitlines()) == 2
    assert "stdin, line 2: rating" in result.stderr
    assert "private" not in result.stderr


def test_rows_before_the_break_in_a_cut_file_are_scored(score):
    result = score([json.dumps(REVIEWS)[:-20]])
    assert (result.exit_code, len(result.stdout.splitlines())) == (3, len(REVIEWS) - 1)


def test_csv_of_flags_puts_each_review_beside_its_reasons(score, scorer, monkeypatch):
    monkeypatch.setattr("unshill.scorer._BATCH_REVIEWS", 25)
    result = score(LINES, "--format", "csv", "--only-flagged")
    rows = list(csv.DictReader(io.StringIO(result.stdout_bytes.decode("utf-8-sig"))))
    flagged = [r for r, v in zip(REVIEWS, scorer.score(REVIEWS), strict=True) if v.decision == "flag"]
    assert flagged
    assert [(row["review_id"], row["text"]) for row in rows] == [(r["review_id"], r["text"]) for r in flagged]
    assert all(row["reasons"] and row["signal_ngrams"] for row in rows)


def test_columns_are_named_on_the_command_line(score):
    lines = ["Nr;Pros;Cons", "007;Quiet;Small"]
    result = score(lines, "--column", "review_id=Nr", "--column", "text=Pros", "--column", "text=Cons")
    assert json.loads(result.stdout)["review_id"] == "007"
    assert "text from 'Pros' and 'Cons'" in result.stderr
    assert score(lines, "--column", "txet=Pros").exit_code == 2


def test_a_full_disk_is_named(score, monkeypatch):
    monkeypatch.setattr(
        "unshill.files.verdict_lines.json_lines", lambda _: Path("/dev/full").write_bytes(b"x")
    )
    result = score(LINES)
    assert result.exit_code == 1
    assert result.stderr.endswith("cannot write the output: No space left on device\n")
