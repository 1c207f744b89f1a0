"""One release with every part on, from `helm install` to flags, each pod started as the chart renders it."""

import json
import re
import subprocess
import sys
from types import SimpleNamespace
from uuid import uuid4

import pytest

from tests.support.helm import ALL_VALUES, CHART, merged, pod_templates
from tests.support.kafka_broker import free_port, wait_for
from tests.support.kafka_security import ADMIN, PASSWORD
from tests.support.kafka_topics import Topics
from tests.support.kafka_worker import fetch
from tests.support.kubelet import LocalPod
from tests.support.kubernetes import Namespace
from tests.support.prometheus import Prometheus
from unshill.demo.sample import sample_reviews
from unshill.store.files import Files
from unshill.store.moves import promote

REVIEWS = sample_reviews(60, seed=2)
OUTPUTS = ("flagged", "deadLetter", "audit", "labels", "activity", "snapshots", "verdicts")
SHOW_KERNELS = {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}


def kernels_in(output):
    """numba has a file for each kernel and each set of argument types."""
    return set(re.findall(r"([^/]+)\.nbc", output))


def values_for(security, prefix):
    changes = {
        "kafka.bootstrapServers": [f"127.0.0.1:{security.ports['SASL_SSL']}"],
        "kafka.sasl.username": ADMIN,
        "kafka.groupId": prefix,
        "topics": {"input": [prefix]} | {name: f"{prefix}.{name}" for name in OUTPUTS},
        "schemaRegistry": {},
        "createTopics.partitions": 2,
        "worker.metricsPort": free_port(),
        "worker.extraEnv": [
            {"name": "UNSHILL_METRICS_HOST", "value": "127.0.0.1"},
            {"name": "UNSHILL_MODEL_POLL_SECONDS", "value": "1"},
            *({"name": name, "value": value} for name, value in SHOW_KERNELS.items()),
        ],
    }
    return merged(ALL_VALUES, changes)


@pytest.fixture(scope="module")
def precompiled(bundle):
    """The kernels that an image's build runs."""
    script = "import precompile, sys; precompile.run_worker_kernels(sys.argv[1])"
    command, folder = [sys.executable, "-c", script, bundle], CHART.parents[1] / "docker"
    return kernels_in(subprocess.check_output(command, cwd=folder, env=SHOW_KERNELS, text=True))


@pytest.fixture(scope="module")
def release(api_server, kafka, security, bundle, precompiled, tmp_path_factory):
    """Its worker has scored REVIEWS, and dead-lettered one record. It compiles nothing that the build has."""
    folder, prefix, namespace = (
        tmp_path_factory.mktemp("release"),
        f"r{uuid4().hex[:8]}",
        Namespace(api_server),
    )
    namespace.add_secret("kafka-ca", {"ca.crt": security.ca_file.read_text()})
    namespace.add_secret("kafka-user", {"password": PASSWORD})
    objects = namespace.install(values_for(security, prefix))
    pods = {
        command: LocalPod(namespace, template, folder / command, {"models": folder / "models"})
        for command, template in pod_templates(objects).items()
    }
    promote(Files(folder / "models" / "store"), str(bundle))
    pods["create-topics"].complete()

    topics = Topics(kafka)
    topics.group, topics.input = prefix, prefix
    events = [{"review_id": review.review_id, "body": review.text} for review in REVIEWS]
    topics.send(*events, b"not JSON")
    with pods["run"].serving() as is_alive:
        wait_for(lambda: is_alive() and fetch(pods["run"].probe_url("readinessProbe"))[0] == 200, "readiness")
        topics.wait_until_consumed()
        yield SimpleNamespace(objects=objects, pods=pods, topics=topics, namespace=namespace.name)


@pytest.fixture(scope="module")
def prometheus(release, tmp_path_factory):
    """It scrapes the worker as the ServiceMonitor asks, with the labels that the operator would give."""
    (endpoint,) = release.objects["ServiceMonitor"]["spec"]["endpoints"]
    service = release.objects["Service"]
    (port,) = (port["targetPort"] for port in service["spec"]["ports"] if port["name"] == endpoint["port"])
    url = release.pods["run"].url(endpoint["path"], port)
    labels = {"namespace": release.namespace, "job": service["metadata"]["name"]}
    rules = release.objects["PrometheusRule"]["spec"]
    with Prometheus().scraping(url, labels, rules, tmp_path_factory.mktemp("prometheus")) as server:
        wait_for(lambda: server.query("count_over_time(unshill_lag_records[1m]) > 1"), "two scrapes")
        yield server


def test_the_worker_flags_what_the_model_does(release, scorer):
    flags = release.topics.read(f"{release.topics.input}.flagged")
    verdicts = scorer.score({"review_id": review.review_id, "text": review.text} for review in REVIEWS)
    expected = sorted(verdict.review_id for verdict in verdicts if verdict.decision == "flag")
    assert sorted(json.loads(flag.value)["review_id"] for flag in flags) == expected != []


def test_the_worker_needs_no_kernel_that_an_image_lacks(release, prometheus, precompiled):
    wait_for(lambda: prometheus.query("unshill_history_reviews") == [len(REVIEWS)], "history to be read back")
    needed = kernels_in(release.pods["run"].log_path.read_text())
    assert needed
    assert needed - precompiled == set()


def test_every_probe_passes(release):
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert fetch(release.pods["run"].probe_url(probe))[0] == 200


def test_helm_test_passes_and_shows_no_review(release):
    output = release.pods["check"].complete()
    assert not any(review.text[:20] in output for review in REVIEWS)


def test_the_retraining_job_runs_and_prometheus_hears_of_it(release, prometheus):
    release.pods["retrain"].complete()
    wait_for(lambda: prometheus.query("unshill_retrain_last_success_timestamp_seconds > 0"), "its report")
    assert prometheus.query('unshill_retrain_outcome{outcome="nothing_to_do"}') == [1]


def test_every_series_that_alerts_and_the_dashboard_name_exists(release, prometheus):
    (group,) = release.objects["PrometheusRule"]["spec"]["groups"]
    (dashboard,) = map(json.loads, release.objects["ConfigMap"]["data"].values())
    variables = {each["name"]: each["current"]["value"] for each in dashboard["templating"]["list"][1:]}
    variables |= {"__rate_interval": "1m", "__range": "1h"}
    panels = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries = [re.sub(r"\$(\w+)", lambda match: variables[match[1]], query) for query in panels]

    for query in queries + [rule["expr"] for rule in group["rules"]]:
        prometheus.query(query)
        selectors = re.findall(r"\w+\{.*?\}", query)
        assert len(selectors) == len(re.findall(r"\b(?:unshill|process)_", query)) > 0, query
        found = [prometheus.ask("series", **{"match[]": selector}) for selector in selectors]
        assert all(found), query
        labels = {label for series in found for each in series for label in each}
        for grouping in re.findall(r"\b(?:by|on) \((.*?)\)", query):
            assert set(grouping.split(", ")) <= labels, query


def test_prometheus_evaluates_every_rule_and_none_fires(prometheus):
    (group,) = prometheus.ask("rules")["groups"]
    assert {(rule["health"], rule["state"] == "firing") for rule in group["rules"]} == {("ok", False)}
