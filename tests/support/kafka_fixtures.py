"""A pytest plugin: one Apache Kafka for the session, and fresh topics on it for each test."""

import pytest

from tests.support.kafka_broker import Cluster
from tests.support.kafka_download import missing_program
from tests.support.kafka_topics import Topics


@pytest.fixture(scope="session")
def java():
    if reason := missing_program():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def kafka(java, tmp_path_factory):
    properties = {"transaction.abort.timed.out.transaction.cleanup.interval.ms": 500}
    with Cluster(tmp_path_factory.mktemp("kafka"), properties=properties) as cluster:
        yield cluster


@pytest.fixture
def topics(kafka):
    return Topics(kafka)
