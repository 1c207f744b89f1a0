import pytest
from click.testing import CliRunner
from kafka.errors import CoordinatorLoadInProgressError

from tests.support.kafka_broker import free_port
from tests.support.kafka_session import settings_for
from tests.support.kafka_topics import Topics
from unshill.cli import main
from unshill.stream.clients import Clients
from unshill.stream.history.writing import ActivityWriter
from unshill.stream.lag import measure_lag


@pytest.fixture
def check(bundle, monkeypatch):
    monkeypatch.setattr("unshill.logs.configure_logs", lambda level: None)

    def check(env, *options):
        env = {"UNSHILL_MODEL": bundle, "UNSHILL_CONNECT_TIMEOUT_SECONDS": 60} | env
        variables = {name: str(value) for name, value in env.items()}
        return CliRunner().invoke(main, ["check", *map(str, options)], env=variables, catch_exceptions=False)

    return check


def test_it_suggests_a_map_shows_what_that_gives_and_changes_nothing(check, topics, registry, texts):
    events = [{"data": {"id": number, "body": "\x1b[2J " + texts["flag"]}} for number in range(5)]
    topics.send(*events, partition=1)
    result = check(topics.env)
    assert result.exit_code == 3, result.stdout
    suggested = result.stdout.split()[-1]
    assert suggested == "review_id=data.id,text=data.body"

    result = check(
        topics.env, "--field-map", f"{suggested},rating=stars", "--schema-registry-url", registry.url
    )
    assert result.exit_code == 0, result.stdout
    passed = {line.split()[1] for line in result.stdout.splitlines() if line.startswith("ok")}
    assert passed == {"model", "registry", "broker", "topic", "delivery", "group", "record"}
    assert [f"review_id: {number}" in result.stdout for number in range(5)] == [False] * 2 + [True] * 3
    assert result.stdout.count("verdict: flag") == 3
    assert "has 5 offsets to read" in result.stdout
    assert "none has anything at stars, for rating" in result.stdout
    assert "\\x1b[2J" in result.stdout

    assert not any(topics.offsets(topics.flagged).values())
    with topics.cluster.admin() as admin:
        assert topics.group not in str(admin.list_groups())


def test_a_coordinator_that_is_still_loading_is_asked_again(check, topics, monkeypatch):
    def loading_once(*_):
        monkeypatch.setattr("unshill.check.steps.measure_lag", measure_lag)
        raise CoordinatorLoadInProgressError

    monkeypatch.setattr("unshill.check.steps.measure_lag", loading_once)
    result = check(topics.env, "--records", "0")
    assert (result.exit_code, "has 0 offsets to read" in result.stdout) == (0, True), result.stdout


def test_every_fault_of_the_topics_is_listed(check, kafka):
    configs = {"": {"retention.ms": "3600000"}, ".dead": {"cleanup.policy": "compact"}}
    topics = Topics(kafka, configs=configs)
    result = check(topics.env, "--verdicts-topic", "not-there", "--records", "0")
    assert result.exit_code == 5
    for fault in (
        "away for 1 h loses records",
        "refuses a dead letter that has no key",
        "no such topic: 'not-there'",
    ):
        assert fault in result.stdout


def test_a_history_key_that_is_missing_or_not_the_topics_fails(check, topics, tmp_path):
    own = {"activity_topic": f"{topics.group}.activity", "snapshot_topic": f"{topics.group}.snapshots"}
    topics.create(*own.values(), partitions=1)
    for name in ("ours", "other"):
        (tmp_path / name).write_text(name * 8)
    settings = settings_for(topics, history=True, history_key_file=tmp_path / "ours", **own)
    ActivityWriter(Clients(settings), settings).erase(["someone"])
    env = topics.env | {f"UNSHILL_{name.upper()}": value for name, value in {"history": 1, **own}.items()}
    assert "history needs a secret key" in check(env).stdout
    assert check(env, "--history-key-file", tmp_path / "ours").exit_code == 0
    result = check(env, "--history-key-file", tmp_path / "other")
    assert (result.exit_code, "another key" in result.stdout) == (2, True)


def test_each_service_that_is_away_is_named_and_the_first_gives_the_exit_code(check, tmp_path):
    nobody = f"127.0.0.1:{free_port()}"
    env = {"UNSHILL_MODEL": tmp_path, "UNSHILL_CONNECT_TIMEOUT_SECONDS": 1}
    result = check(env, "--bootstrap-servers", nobody, "--schema-registry-url", f"http://{nobody}")
    assert result.exit_code == 4
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        ["failed", subject] for subject in ("model", "registry", "broker")
    ]
