"""`create-topics` and `send`, and the one message that each mistake gets."""

import json
import socket

import pytest
from kafka.admin import ConfigResource

from tests.support.kafka_broker import free_port
from tests.support.kafka_session import open_session, settings_for
from tests.support.kafka_worker import WorkerProcess
from unshill.errors import ServiceError, SettingError
from unshill.stream.health import Health, serving
from unshill.stream.metrics import Metrics
from unshill.stream.topics import input_pattern


@pytest.fixture
def csv(tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text("review_id,text,label\na,A fine room,truthful\nb,Best ever,deceptive\n")
    return path


def test_create_topics_makes_only_the_missing_ones(topics, unshill):
    new = f"{topics.input}-new"
    arguments = ["create-topics", "--flagged-topic", new, "--partitions", 3, "--retention-days", 2]
    lines = unshill(*arguments, env=topics.env).output.splitlines()
    assert {f"{topics.input}: exists", f"{new}: created"} <= set(lines)
    assert "created" not in unshill(*arguments, env=topics.env).output
    with topics.cluster.admin() as admin:
        configs = admin.describe_configs([ConfigResource("topic", new)])["topic"][new]
    assert (len(topics.offsets(new)), configs["retention.ms"]["value"]) == (3, "172800000")


def test_send_keys_each_review_by_its_id_and_leaves_labels_out(topics, unshill, csv):
    assert unshill("send", csv, env=topics.env).exit_code == 0
    assert {record.key: json.loads(record.value) for record in topics.read(topics.input)} == {
        b"a": {"review_id": "a", "text": "A fine room"},
        b"b": {"review_id": "b", "text": "Best ever"},
    }


def test_a_missing_topic_is_named_and_not_created(topics, unshill, csv):
    mistyped = f"{topics.input}-mistyped"
    result = unshill("send", csv, "--input-topics", mistyped, env=topics.env)
    assert result.exit_code == 5
    assert f"'{mistyped}' from --input-topics" in result.output
    with topics.cluster.admin() as admin:
        assert mistyped not in admin.list_topics()


def test_a_worker_with_a_wrong_address_ends_its_log_with_one_error(bundle, tmp_path):
    env = {
        "UNSHILL_MODEL": bundle,
        "UNSHILL_BOOTSTRAP_SERVERS": f"127.0.0.1:{free_port()}",
        "UNSHILL_CONNECT_TIMEOUT_SECONDS": 1,
    }
    with WorkerProcess(env, tmp_path / "log") as worker:
        assert worker.process.wait(180) == 5
    [error] = [line for line in worker.log() if line["level"] != "INFO"]
    assert "UNSHILL_BOOTSTRAP_SERVERS" in error["message"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"transaction_timeout_seconds": 3600}, "UNSHILL_TRANSACTION_TIMEOUT_SECONDS"),
        ({"session_timeout_seconds": 7200}, "UNSHILL_SESSION_TIMEOUT_SECONDS"),
        ({"input_topics": None, "input_pattern": "t"}, "UNSHILL_INPUT_PATTERN"),
    ],
)
def test_a_setting_that_the_broker_refuses_is_named(topics, changes, named):
    with pytest.raises(ServiceError, match=named), open_session(topics, **changes) as session:
        all(session.poll() is None for _ in range(500))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--bootstrap-servers", "kafka://127.0.0.1:9092"], "UNSHILL_BOOTSTRAP_SERVERS"),
        (["--input-topics", "a b"], "UNSHILL_INPUT_TOPICS"),
        (["--input-pattern", "("], "UNSHILL_INPUT_PATTERN"),
        (["--input-pattern", "a", "--input-topics", "b"], "not both"),
        (["--flagged-topic", "reviews"], "both name 'reviews'"),
        (["--batch-size", "0"], "UNSHILL_BATCH_SIZE"),
        (["--stall-seconds", "nan"], "UNSHILL_STALL_SECONDS"),
        (["--ssl-ca-file", "no-such-file"], "UNSHILL_SSL_CA_FILE"),
    ],
)
def test_a_setting_that_cannot_be_right_is_named_before_anything_starts(unshill, arguments, named):
    result = unshill("run", "--model", "unused", *arguments)
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert named in result.output


def test_a_pattern_matches_whole_names_but_never_ours(topics):
    names = ["reviews", "reviews-uk", "REVIEWS", "old-reviews", "shop", "shops", "reviews.flagged"]

    def matches(pattern):
        settings = settings_for(topics, input_topics=None, input_pattern=pattern, flagged_topic=names[-1])
        return list(filter(input_pattern(settings).match, names))

    assert matches("reviews|shop") == ["reviews", "shop"]
    assert matches("(?i)reviews.*") == ["reviews", "reviews-uk", "REVIEWS"]


def test_a_metrics_port_in_use_is_named():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SettingError, match="UNSHILL_METRICS_PORT"),
        serving(*taken.getsockname(), Health(1), Metrics().registry),
    ):
        pass
