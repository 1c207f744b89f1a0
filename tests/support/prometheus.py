"""A real Prometheus on loopback."""

import json
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import yaml

from tests.support.kafka_broker import free_port, wait_for
from tests.support.kafka_worker import fetch
from tests.support.programs import program, serving


class Prometheus:
    def __init__(self):
        self._address = f"127.0.0.1:{free_port()}"

    @contextmanager
    def scraping(self, url, labels, rules, folder):
        """`labels` are the target's, and `rules` is a PrometheusRule's spec."""
        target = {"targets": [urlsplit(url).netloc], "labels": labels}
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [
                {"job_name": "test", "metrics_path": urlsplit(url).path, "static_configs": [target]}
            ],
        }
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
        command = [
            program("prometheus"),
            "--config.file=prometheus.yaml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={self._address}",
        ]
        with serving(command, folder / "prometheus.log", cwd=folder) as is_alive:
            wait_for(lambda: is_alive() and fetch(f"http://{self._address}/-/ready")[0] == 200, "Prometheus")
            yield self

    def ask(self, path, **parameters):
        status, body = fetch(f"http://{self._address}/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def query(self, expression):
        return [float(series["value"][1]) for series in self.ask("query", query=expression)["result"]]
