import json
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from tests.support.training import QUICK
from unshill.cli import main
from unshill_training import recipe

HOSTILE = '<script>alert(1)</script><img src="x.png"> \x1b[31m[bold]'


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(rows, *options, env=None):
        path = tmp_path / "labelled.jsonl"
        path.write_text("\n".join(row.model_dump_json(exclude_unset=True) for row in rows))
        return CliRunner().invoke(main, ["evaluate", *map(str, (path, *options))], env=env)

    return evaluate


def test_the_figures_are_those_of_the_scorers_own_verdicts(evaluate, bundle, scorer, unseen):
    result = evaluate(unseen, "--model", bundle, "--json", "-")
    figures = json.loads(result.stdout)
    caught = [
        v.decision == "flag"
        for r, v in zip(unseen, scorer.score(unseen), strict=True)
        if r.label == "deceptive"
    ]
    assert figures["at_threshold"]["recall"]["value"] == pytest.approx(sum(caught) / len(caught))
    assert figures["signals"].keys() == {"utsj", "hacnn", "ngrams"}
    assert "Recall at 1% false flags" in result.stderr


def test_texts_that_the_bundle_was_trained_on_are_left_out(evaluate, bundle, sample, unseen):
    copies = [row.model_copy(update={"text": row.text.upper()}) for row in sample[:30]]
    result = evaluate(unseen[:50] + copies, "--model", bundle, "--json", "-")
    assert json.loads(result.stdout)["reviews"] == 50
    assert "left out 30 of 80" in result.stderr
    result = evaluate(copies, "--model", bundle)
    assert (result.exit_code, "trained on every one" in result.stderr) == (3, True)


def test_review_text_stays_text_in_the_report_and_the_terminal(evaluate, bundle, unseen, tmp_path):
    wrong = {"label": "truthful", "language": HOSTILE, "review_id": HOSTILE}
    fakes = [row for row in unseen if row.label == "deceptive"][:10]
    rows = [row.model_copy(update=wrong | {"text": f"{row.text} {HOSTILE}"}) for row in fakes] + unseen[-60:]
    result = evaluate(rows, "--model", bundle, "--html", tmp_path / "report.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert {"svg", "polyline", "table", "article"} <= {name for name, _ in tags}
    assert not [tag for tag in tags if tag[0] == "script" or {"src", "href"} & dict(tag[1]).keys()]
    assert any(HOSTILE in text for text in texts)
    assert "<script>" in result.stdout
    assert "\x1b" not in result.stdout


def test_cross_validation_trains_on_no_row_that_it_tests(evaluate, sample, monkeypatch):
    trained = []

    def train(rows, out, settings, **history):
        trained.append(({row.site for row in rows}, settings.false_flag_rate))
        recipe.train(rows, out, QUICK.model_copy(update={"folds": 2, "epochs": 1}))

    monkeypatch.setattr("unshill_training.evaluation.cross_validation.train", train)
    rows = [row.model_copy(update={"site": "abbbbc"[n % 6]}) for n, row in enumerate(sample[:600])]
    options = "--split domain --by site --train-on b --false-flag-rate 0.05 --json -"
    result = evaluate(rows, *options.split(), env={"UNSHILL_MODEL": "the-workers"})
    folds = json.loads(result.stdout)["folds"]
    assert trained == [({"b"}, 0.05)]
    assert {name: fold["reviews"] for name, fold in folds.items()} == {"a": 100, "c": 100}
    assert folds["a"]["overall"]["auc"]["value"] > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model m --split time", "--model does not use --split"),
        ("--model m --false-flag-rate 0.02", "--model does not use --false-flag-rate"),
        ("--by user_id", "--split random does not use --by"),
        ("--html nowhere/report.html", "there is no folder nowhere"),
    ],
)
def test_an_option_that_would_come_to_nothing_is_refused_before_any_work(evaluate, options, message):
    result = evaluate([], *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
