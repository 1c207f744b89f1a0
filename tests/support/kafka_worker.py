"""A real `unshill run` in its own process."""

import json
import os
import subprocess
import sys
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from tests.support.kafka_broker import PATIENCE_SECONDS, free_port, wait_for


def fetch(url):
    """The status and body, or (None, "") while nothing answers."""
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()
    except URLError, ConnectionError, TimeoutError:
        return None, ""


class WorkerProcess:
    """Starts at once. As a context manager it kills what is left of the process."""

    def __init__(self, env, log_path, module="unshill"):
        port = free_port()
        self.url, self.log_path = f"http://127.0.0.1:{port}", log_path
        serving = {"UNSHILL_METRICS_HOST": "127.0.0.1", "UNSHILL_METRICS_PORT": port, "OMP_NUM_THREADS": 1}
        variables = {name: str(value) for name, value in {**os.environ, **env, **serving}.items()}
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", module, "run"], env=variables, stdout=log, stderr=log
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def status(self, path):
        assert self.process.poll() is None, f"the worker stopped:\n{self.log_path.read_text()[-3000:]}"
        return fetch(self.url + path)[0]

    def wait_ready(self):
        wait_for(lambda: self.status("/readyz") == 200, "the worker to be ready", pause=0.3)

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        families = text_string_to_metric_families(fetch(f"{self.url}/metrics")[1])
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def log(self):
        return [json.loads(line) for line in self.log_path.read_text().splitlines()]

    @property
    def transactional_id(self):
        return next(line["transactional_id"] for line in self.log() if "transactional_id" in line)

    def stop(self):
        """Send SIGTERM and return the exit code."""
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()
