"""The ACLs in docs/kafka.md are enough, and a worker names each one that it lacks."""

import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from tests.support.kafka_broker import wait_for
from tests.support.kafka_security import PASSWORD
from tests.support.kafka_session import consume, flags_on, open_session, running
from unshill.errors import ServiceError
from unshill.stream.failures import OutageError


@pytest.fixture
def limited(security, tmp_path):
    """The settings of a user who has only what `grant` gives."""
    (password := tmp_path / "password").write_text(PASSWORD)
    return security.settings(
        "SASL_SSL", sasl_mechanism="SCRAM-SHA-512", sasl_username="limited", sasl_password_file=password
    )


@pytest.fixture
def grant(kafka):
    def allow(operation, kind, name):
        form = ACLResourcePatternType.PREFIXED if name.endswith("-") else ACLResourcePatternType.LITERAL
        resource = ResourcePattern(ResourceType[kind], name, form)
        acl = ACL("User:limited", "*", ACLOperation[operation], ACLPermissionType.ALLOW, resource)
        with kafka.admin() as admin:
            admin.create_acls([acl])
            wait_for(lambda: acl in admin.describe_acls(acl)[0], "the broker to learn of the ACL")

    return allow


def test_the_worker(topics, limited, grant, scorer, spam):
    needs = {
        "UNSHILL_INPUT_TOPICS": ("READ", "TOPIC", topics.input),
        "UNSHILL_FLAGGED_TOPIC": ("WRITE", "TOPIC", topics.flagged),
        "UNSHILL_DEAD_LETTER_TOPIC": ("WRITE", "TOPIC", topics.dead_letter),
        "UNSHILL_AUDIT_TOPIC": ("WRITE", "TOPIC", topics.audit),
        "transactional ids": ("WRITE", "TRANSACTIONAL_ID", f"{topics.group}-"),
        "access to the group": ("READ", "GROUP", topics.group),
    }
    for named, acl in needs.items():
        with pytest.raises(ServiceError, match=named) as refused, open_session(topics, **limited):
            pass
        assert not isinstance(refused.value, OutageError)
        grant(*acl)
    topics.send(spam("a"))
    with running(topics, scorer, **limited) as worker:
        topics.wait_until_consumed()
        wait_for(lambda: worker.metrics.lag.collect()[0].samples, "lag to be measured")
    assert len(flags_on(topics)) == 1


def test_the_other_commands(topics, limited, grant, scorer, unshill, tmp_path):
    env = topics.env | {f"UNSHILL_{name.upper()}": value for name, value in limited.items()}
    topics.send(b"not a review")
    consume(topics, scorer)

    grant("WRITE", "TOPIC", topics.input)
    (file := tmp_path / "reviews.csv").write_text("review_id,text\na,A fine room\n")
    assert "Sent 1 " in unshill("send", file, env=env).output

    grant("READ", "TOPIC", topics.dead_letter)
    grant("READ", "GROUP", f"{topics.group}-replay")
    grant("WRITE", "TRANSACTIONAL_ID", f"{topics.group}-")
    assert unshill("replay-dead-letters", env=env).output == "Replayed 1 dead letters.\n"

    fields = [field for field in topics.settings if "topic" in field]
    env |= {f"UNSHILL_{field.upper()}": f"{topics.group}-{field}" for field in fields}
    assert unshill("create-topics", env=env).exit_code == 5
    for operation in ("CREATE", "DESCRIBE"):
        grant(operation, "TOPIC", f"{topics.group}-")
    assert f"{topics.group}-flagged_topic: created" in unshill("create-topics", env=env).output
