"""A real kube-apiserver and etcd on loopback. There is no kubelet, so nothing that they admit runs."""

import json
import secrets
import ssl
from base64 import b64encode
from contextlib import contextmanager, suppress
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener
from uuid import uuid4

import trustme
import yaml

from tests.support.helm import CHART, helm
from tests.support.kafka_broker import free_port, wait_for
from tests.support.programs import program, serving

# Stand-ins for the operators' definitions. They check a kind and its version, not its fields.
CUSTOM_KINDS = {
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "ScaledObject": "keda.sh/v1alpha1",
    "TriggerAuthentication": "keda.sh/v1alpha1",
}


class ApiError(Exception):
    pass


class ApiServer:
    def __init__(self, folder):
        self._folder, self._port, self._token = folder, free_port(), secrets.token_hex()
        self._url, self.kubeconfig = f"https://127.0.0.1:{self._port}", folder / "kubeconfig"
        authority = trustme.CA()
        identity = authority.issue_cert("127.0.0.1")
        identity.private_key_pem.write_to_path(folder / "key.pem")
        identity.cert_chain_pems[0].write_to_path(folder / "cert.pem")
        (folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        trusted = authority.cert_pem.bytes()
        context = ssl.create_default_context(cadata=trusted.decode())
        self._opener = build_opener(ProxyHandler({}), HTTPSHandler(context=context))
        cluster = {"server": self._url, "certificate-authority-data": b64encode(trusted).decode()}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(yaml.safe_dump(config))

    @contextmanager
    def running(self):
        folder = self._folder
        etcd_url, peer_url = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        etcd = [
            program("etcd"),
            f"--data-dir={folder / 'etcd'}",
            "--unsafe-no-fsync",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        ]
        server = [
            program("kube-apiserver"),
            f"--etcd-servers={etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self._port}",
            f"--tls-cert-file={folder / 'cert.pem'}",
            f"--tls-private-key-file={folder / 'key.pem'}",
            f"--token-auth-file={folder / 'tokens.csv'}",
            "--anonymous-auth=false",
            f"--service-account-issuer={self._url}",
            f"--service-account-key-file={folder / 'cert.pem'}",
            f"--service-account-signing-key-file={folder / 'key.pem'}",
            "--service-cluster-ip-range=10.0.0.0/24",
        ]
        with serving(etcd, folder / "etcd.log") as etcd, serving(server, folder / "server.log") as server:
            wait_for(lambda: etcd() and server() and self._answers("/readyz"), "the API server")
            for kind, version in CUSTOM_KINDS.items():
                self._define(kind, *version.split("/"))
            yield self

    def call(self, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = Request(self._url + path, body and json.dumps(body).encode(), headers)
        try:
            with self._opener.open(request, timeout=60) as response:
                return yaml.safe_load(response)
        except HTTPError as error:
            with error:
                raise ApiError(error.read().decode()) from None

    def _answers(self, path):
        with suppress(ApiError, OSError):
            return self.call(path)

    def _define(self, kind, group, version):
        plural, anything = (
            f"{kind.lower()}s",
            {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
        )
        served = {"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": anything}}
        names = {"kind": kind, "plural": plural}
        spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [served]}
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        self.call("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        wait_for(lambda: plural in str(self._answers(f"/apis/{group}/{version}")), kind)


class Namespace:
    """A fresh one that enforces the restricted Pod Security Standard."""

    def __init__(self, server):
        self.server, self.name = server, f"n{uuid4().hex[:8]}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        server.call("/api/v1/namespaces", {"metadata": {"name": self.name, "labels": labels}})

    def call(self, resource, body=None):
        return self.server.call(f"/api/v1/namespaces/{self.name}/{resource}", body)

    def helm(self, *arguments, values=None):
        return helm(*arguments, "--namespace", self.name, values=values, kubeconfig=self.server.kubeconfig)

    def install(self, values, release="shop"):
        """Install or upgrade, and return the release's objects by kind."""
        self.helm("upgrade", "--install", release, CHART, values=values)
        text = self.helm("get", "manifest", release) + self.helm("get", "hooks", release)
        return {each["kind"]: each for each in yaml.safe_load_all(text) if each}

    def add_secret(self, name, data):
        self.call("secrets", {"metadata": {"name": name}, "stringData": data})

    def admit(self, template):
        """Create a pod as a controller would, and return it with the server's defaults."""
        metadata = {"generateName": "pod-", "labels": template["metadata"]["labels"]}
        return self.call("pods?fieldValidation=Strict", {"metadata": metadata, "spec": template["spec"]})
