from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from click.testing import CliRunner

from unshill import Scorer
from unshill.cli import main
from unshill.demo.sample import sample_reviews
from unshill.errors import InputError


def site(seed):
    """Truthful reviews, 100 a day, on a site where everyone gushes."""
    rows = [row for row in sample_reviews(4000, seed) if row.label == "truthful"]
    start, gush = datetime(2026, 1, 1, tzinfo=UTC), " I would absolutely recommend it to everyone, trust me!"
    return [
        row.model_copy(
            update={"text": row.text + 3 * gush, "created_at": start + timedelta(days=number / 100)}
        )
        for number, row in enumerate(rows)
    ]


@pytest.fixture
def calibrate(bundle, tmp_path):
    def calibrate(rows, *options, without=()):
        path = tmp_path / "site.jsonl"
        path.write_text("".join(row.model_dump_json(exclude=set(without)) + "\n" for row in rows))
        arguments = ["calibrate", path, "--model", bundle, "--out", tmp_path / "tuned", *options]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return calibrate


def flag_rate(scorer, rows):
    return np.mean(scorer.assess(rows).flagged)


def test_unlabelled_reviews_restore_the_promise_on_another_site(calibrate, scorer, tmp_path):
    assert calibrate(site(3), without=["label"]).exit_code == 0
    tuned, later = Scorer.load(tmp_path / "tuned"), site(4)
    assert flag_rate(scorer, later) > 0.03
    assert 0 < flag_rate(tuned, later) < 0.018  # 1%, and the luck of two samples of 2,000
    assert tuned.manifest.calibration.calibrated_from == scorer.name != tuned.name
    assert tuned.assess(later).scores.tolist() == scorer.assess(later).scores.tolist()


def test_reviews_labelled_deceptive_do_not_raise_the_threshold(calibrate, tmp_path):
    rows = sample_reviews(2000, seed=5)
    calibrate(rows, "--false-flag-rate", "0.05")
    tuned = Scorer.load(tmp_path / "tuned")
    assert 0.025 < flag_rate(tuned, [row for row in rows if row.label == "truthful"]) <= 0.05


def test_a_daily_budget_is_turned_into_a_rate_by_the_dates(calibrate, tmp_path):
    rows = site(3)
    rows[0].created_at = datetime(1970, 1, 1, tzinfo=UTC)
    calibrate(rows, "--flags-per-day", "5")
    assert 3 < 100 * flag_rate(Scorer.load(tmp_path / "tuned"), site(4)) < 6


def test_a_date_without_a_time_stands_for_a_whole_day(calibrate, tmp_path):
    rows = site(3)
    for number, row in enumerate(rows):
        row.created_at = datetime(2026, 3, 1 + number % 2, tzinfo=UTC)
    calibrate(rows, "--flags-per-day", str(len(rows) / 20))
    assert Scorer.load(tmp_path / "tuned").manifest.calibration.false_flag_rate == pytest.approx(0.1)


def test_a_budget_without_dates_asks_for_the_traffic(calibrate):
    result = calibrate(site(3), "--flags-per-day", "5", without=["created_at"])
    assert result.exit_code == InputError.exit_code
    assert "--reviews-per-day" in result.stderr


def test_the_training_reviews_cannot_set_a_threshold(calibrate, sample, tmp_path):
    result = calibrate(sample)
    assert result.exit_code == InputError.exit_code
    assert "the model was trained on 1,200" in result.stderr
    assert not (tmp_path / "tuned").exists()
