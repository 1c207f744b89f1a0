"""What the chart renders, and what it refuses to."""

import json
import re
import tomllib

import click
import pytest
import yaml

from tests.support.helm import ALL_VALUES, CHART, LEAST_VALUES, HelmError, helm, merged, pod_templates, render
from unshill.cli import main

DEFAULTS = yaml.safe_load((CHART / "values.yaml").read_text())
PASSWORD = {"username": "u", "password": {"name": "login"}}
TRAINING = {"retraining.enabled": True, "retraining.image.repository": "example.test/training"}
MUTUAL_TLS = {"enabled": True} | {part: {"name": "us"} for part in ("certificate", "key", "keyPassword")}
OAUTH = PASSWORD | {"mechanism": "OAUTHBEARER", "tokenUrl": "https://example.test/token", "scope": "kafka"}
TOKEN = {"mechanism": "OAUTHBEARER", "tokenAudience": "kafka"}
IAM = {"kafka.sasl.mechanism": "AWS_MSK_IAM", "kafka.tls.enabled": True, "awsRegion": "eu-west-1"}


def variables(template):
    return {each["name"]: each.get("value") for each in template["spec"]["containers"][0]["env"]}


def options_of(name):
    """By variable."""
    command = main.get_command(click.Context(main), name)
    options = command.get_params(click.Context(command))
    return {option.envvar: option for option in options if option.envvar}


def test_the_chart_passes_lint_and_has_the_products_version():
    helm("lint", "--strict", CHART, values=ALL_VALUES)
    project = tomllib.loads((CHART.parents[1] / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == project["version"]


def test_optional_parts_are_off_by_default_and_on_in_all_values(everything):
    always = {"Deployment", "Service", "ServiceAccount", "PodDisruptionBudget", "Secret", "Pod"}
    assert render(LEAST_VALUES).keys() == always
    templates = "".join(path.read_text() for path in (CHART / "templates").rglob("*.yaml"))
    assert everything.keys() == set(re.findall(r"^kind: (\w+)", templates, re.MULTILINE))


@pytest.mark.parametrize(
    "changes",
    [
        {"kafka.tls": MUTUAL_TLS, "kafka.sasl": OAUTH, "history.links": ["seller_id"]},
        {"kafka.sasl": TOKEN, "topics.inputPattern": "reviews-.*", "createTopics.replicationFactor": 2},
    ],
)
def test_each_command_reads_every_variable_that_it_is_given(changes):
    objects = render(merged(ALL_VALUES, changes | {"autoscaling.enabled": False}))
    for command, template in pod_templates(objects).items():
        given = {name for name in variables(template) if name.startswith("UNSHILL_")}
        assert given - options_of(command).keys() == set(), command


def test_the_charts_defaults_are_the_commands_own():
    values = merged(LEAST_VALUES, TRAINING | {"createTopics.enabled": True})
    chosen = {
        f"UNSHILL_{name}" for name in ["BOOTSTRAP_SERVERS", "MODEL", "HISTORY", "HISTORY_KEY_FILE", "RECORDS"]
    }
    for command, template in pod_templates(render(values)).items():
        given, options = variables(template), options_of(command)
        for name in given.keys() & options.keys() - chosen:
            assert given[name] == str(options[name].default), name


def test_a_value_reaches_the_worker_as_it_was_written():
    pattern = r'r-\d+: "$(HOME)" #'
    template = pod_templates(render(merged(LEAST_VALUES, {"topics.inputPattern": pattern})))["run"]
    assert variables(template)["UNSHILL_INPUT_PATTERN"] == pattern.replace("$", "$$")


def test_the_service_and_budget_select_workers_only_and_the_policy_every_pod(everything):
    def selected(selector):
        templates = pod_templates(everything).items()
        return {name for name, pod in templates if selector.items() <= pod["metadata"]["labels"].items()}

    assert selected(everything["Service"]["spec"]["selector"]) == {"run"}
    assert selected(everything["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"]) == {"run"}
    assert len(selected(everything["NetworkPolicy"]["spec"]["podSelector"]["matchLabels"])) == 4
    monitored = everything["ServiceMonitor"]["spec"]["selector"]["matchLabels"]
    assert monitored.items() <= everything["Service"]["metadata"]["labels"].items()


def test_a_policy_with_no_scrapers_lets_nobody_in():
    policy = render(merged(ALL_VALUES, {"networkPolicy.metricsFrom": []}))["NetworkPolicy"]["spec"]
    assert "Ingress" in policy["policyTypes"]
    assert "ingress" not in policy


def test_a_users_own_hash_key_is_mounted_and_none_is_made():
    objects = render(merged(LEAST_VALUES, {"history.hashKey.name": "mine"}))
    assert "Secret" not in objects
    assert '"name": "mine"' in json.dumps(pod_templates(objects)["run"]["spec"]["volumes"])


@pytest.mark.parametrize(
    ("changes", "metadata", "parameters"),
    [
        ({}, {"tls": "disable", "topic": "reviews"}, set()),
        ({"kafka.sasl": PASSWORD | {"mechanism": "PLAIN"}}, {"sasl": "plaintext"}, {"username", "password"}),
        ({"kafka.tls": MUTUAL_TLS}, {"tls": "enable"}, {"cert", "key", "keyPassword"}),
        ({"kafka.sasl": OAUTH}, {}, {"username", "password", "oauthTokenEndpointUri", "scopes"}),
        (IAM, {"sasl": "oauthbearer", "saslTokenProvider": "aws_msk_iam", "awsRegion": "eu-west-1"}, set()),
    ],
)
def test_keda_logs_in_as_the_workers_do(changes, metadata, parameters):
    objects = render(merged(LEAST_VALUES, changes | {"autoscaling.enabled": True}))
    (trigger,) = objects["ScaledObject"]["spec"]["triggers"]
    login = objects.get("TriggerAuthentication", {}).get("spec", {})
    assert metadata.items() <= trigger["metadata"].items()
    assert {
        each["parameter"] for each in login.get("env", []) + login.get("secretTargetRef", [])
    } == parameters
    assert ("authenticationRef" in trigger) == bool(changes) == bool(login)
    assert "replicas" not in objects["Deployment"]["spec"]


def test_the_schema_names_every_value_and_allows_no_other():
    schema = json.loads((CHART / "values.schema.json").read_text())

    def check(values, rules):
        rules = schema["definitions"][rules["$ref"].split("/")[-1]] if "$ref" in rules else rules
        if "properties" in rules:
            assert rules["additionalProperties"] is False
            assert set(rules["required"]) <= values.keys() <= rules["properties"].keys()
            for name, value in values.items():
                check(value, rules["properties"][name])

    check(DEFAULTS, schema)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"worker.replicaCount": 3}, "replicaCount"),
        ({"kafka.bootstrapServers": ["SSL://kafka:9093"]}, "bootstrapServers"),
        ({"kafka.sasl.password": "hunter2"}, "password"),
        ({"image.repository": "example.test/unshill:1"}, "repository"),
        ({"alerts.disabled": ["UnshillDwon"]}, "disabled"),
        ({"image.repository": ""}, "set image.repository"),
        ({"kafka.bootstrapServers": []}, "set kafka.bootstrapServers"),
        ({"model.location": ""}, "set model.location"),
        ({"model.location": "/models/store"}, "so set model.volume"),
        ({"model.volume": {"emptyDir": {}}}, "model.location is elsewhere"),
        ({"kafka.tls.ca.name": "ca"}, "so set kafka.tls.enabled"),
        ({"kafka.tls": {"enabled": True, "key": {"name": "us"}}}, "mutual TLS needs both"),
        ({"kafka.sasl.mechanism": "PLAIN"}, "this login needs"),
        ({"kafka.sasl": PASSWORD}, "would be ignored"),
        ({"kafka.sasl": PASSWORD | {"mechanism": "OAUTHBEARER"}}, "OAUTHBEARER needs either"),
        ({"kafka.sasl.tokenAudience": "kafka"}, "only for OAUTHBEARER"),
        ({"kafka.sasl": TOKEN | {"scope": "kafka"}}, "scope needs"),
        (IAM | {"awsRegion": ""}, "AWS_MSK_IAM needs"),
        ({"topics.input": []}, "set topics.input"),
        ({"topics": {"input": ["a"], "inputPattern": "b"}}, "would override"),
        ({"topics.flagged": "reviews"}, "the same topic"),
        ({"schemaRegistry": PASSWORD}, "no url"),
        ({"schemaRegistry": {"url": "https://example.test", "username": "u"}}, "go together"),
        ({"serviceAccount.create": False}, "so set serviceAccount.name"),
        ({"retraining.enabled": True}, "set retraining.image.repository"),
        (TRAINING | {"model.location": "/opt/model"}, "retraining writes"),
        (TRAINING | {"auditRate": 0}, "auditRate above 0"),
        ({"alerts.enabled": True}, "alerts need"),
        ({"networkPolicy.enabled": True}, "would block"),
        ({"autoscaling": {"enabled": True, "minReplicas": 7}}, "is above"),
        ({"autoscaling.enabled": True, "kafka.sasl": TOKEN}, "KEDA cannot log in"),
    ],
)
def test_wrong_values_are_refused_by_name(changes, message):
    with pytest.raises(HelmError, match=message):
        render(merged(LEAST_VALUES, changes))


def test_the_values_in_the_manual_render():
    manual = (CHART.parents[1] / "docs" / "deploying.md").read_text()
    examples = re.findall(r"(?:<<END|```yaml)\n(.*?)\n(?:END|```)", manual, re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        assert "Job" in render(yaml.safe_load(example))
