"""The chart against a real API server."""

from base64 import b64decode

import pytest

from tests.support.helm import ALL_VALUES, CHART, LEAST_VALUES, HelmError, merged, pod_templates
from tests.support.kubernetes import ApiError


def hash_key(namespace):
    return b64decode(namespace.call("secrets/shop-unshill-hash-key")["data"]["key"])


def test_every_pod_is_admitted_as_restricted_and_a_looser_one_is_not(namespace):
    templates = pod_templates(namespace.install(ALL_VALUES))
    assert templates.keys() == {"run", "create-topics", "retrain", "check"}
    for template in templates.values():
        (container,) = namespace.admit(template)["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]

    del templates["run"]["spec"]["securityContext"]["seccompProfile"]
    with pytest.raises(ApiError, match="violates PodSecurity"):
        namespace.admit(templates["run"])


def test_an_upgrade_may_change_every_pod_though_a_job_is_immutable(namespace):
    before = namespace.install(ALL_VALUES)
    changes = {
        "image.tag": "2",
        "kafka.sasl": {"mechanism": "OAUTHBEARER", "tokenAudience": "kafka"},
        "autoscaling.enabled": False,
        "extraEnv": [{"name": "UNSHILL_GROUP_ID", "value": "a"}, {"name": "HTTPS_PROXY", "value": "b"}],
        "worker.extraEnv": [{"name": "HTTPS_PROXY", "value": "c"}],
        "worker.tolerations": [{"key": "spot", "operator": "Exists"}],
        "worker.nodeSelector": {"pool": "small"},
        "extraEnvFrom": [{"secretRef": {"name": "s3"}}],
    }
    after = namespace.install(merged(ALL_VALUES, changes))
    assert after["Job"]["metadata"]["name"] != before["Job"]["metadata"]["name"]
    (container,) = namespace.admit(pod_templates(after)["run"])["spec"]["containers"]
    assert container["env"][-2:] == [changes["extraEnv"][0], *changes["worker.extraEnv"]]


def test_the_hash_key_survives_upgrade_rollback_and_reinstall(namespace):
    namespace.install(LEAST_VALUES)
    key = hash_key(namespace)
    assert len(key) >= 32

    namespace.install(merged(LEAST_VALUES, {"history.enabled": False}))
    namespace.helm("rollback", "shop", "1")
    namespace.helm("uninstall", "shop")
    namespace.install(LEAST_VALUES)
    assert hash_key(namespace) == key
    assert namespace.call("secrets/shop-unshill-hash-key")["immutable"]


def test_long_and_odd_release_names_fit_and_do_not_collide(namespace):
    for release in ("1." + "a" * 50 + "b", "1." + "a" * 50 + "c"):
        namespace.install(ALL_VALUES, release)
    assert len(namespace.call("services")["items"]) == 2


def test_the_server_refuses_a_misspelt_field_so_the_charts_are_right(namespace):
    values = merged(LEAST_VALUES, {"podSecurityContext.runAsUsr": 1})
    with pytest.raises(HelmError, match="runAsUsr"):
        namespace.helm("install", "shop", CHART, values=values)
