"""A pytest plugin: one Apache Kafka for the session, and fresh topics on it for each test."""

import pytest

from tests.support.kafka_broker import Cluster
from tests.support.kafka_download import missing_program
from tests.support.kafka_security import Security
from tests.support.kafka_topics import Topics


@pytest.fixture(scope="session")
def java():
    if reason := missing_program():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def security(tmp_path_factory):
    return Security(tmp_path_factory.mktemp("security"))


@pytest.fixture(scope="session")
def kafka(java, security, tmp_path_factory):
    options = security.cluster_options()
    options["properties"]["transaction.abort.timed.out.transaction.cleanup.interval.ms"] = 500
    with Cluster(tmp_path_factory.mktemp("kafka"), **options) as cluster:
        yield cluster


@pytest.fixture
def topics(kafka):
    return Topics(kafka)
