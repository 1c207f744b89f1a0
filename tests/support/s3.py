"""SeaweedFS on loopback, as a real S3 server."""

import json
import os
import subprocess
from contextlib import suppress

import s3fs

from tests.support.kafka_broker import free_port, wait_for
from tests.support.kafka_worker import fetch
from tests.support.programs import program

BUCKET, ACCESS_KEY, SECRET_KEY = "models", "made-up-access-key", "made-up-secret-key"


class S3Server:
    """`env` points a client here, and nowhere else: no profile, proxy or instance metadata is consulted."""

    def __init__(self, folder):
        self._folder, self._process = folder, None
        self._ports = {
            f"-{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self.url = f"http://127.0.0.1:{self._ports['-s3.port']}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_MAX_ATTEMPTS": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def start(self):
        if self._process:
            return
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = self._ports | {
            "-dir": self._folder,
            "-ip": "127.0.0.1",
            "-master.peers": "none",
            "-master.telemetry": "false",
            "-master.volumeSizeLimitMB": 256,
            "-volume.max": 30,
            "-volume.minFreeSpace": "100MiB",
            "-s3.port.iceberg": 0,
            "-s3.config": "s3.json",
            "-s3.localSocket": "s3.sock",
            "-filer.localSocket": "filer.sock",
        }
        command = [program("weed"), "server", "-s3", *(f"{name}={value}" for name, value in options.items())]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, env={})
        wait_for(self._answers, "SeaweedFS to start")
        wait_for(self._stores, "SeaweedFS to take a file")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()[-3000:]
        return fetch(self.url)[0]

    def _stores(self):
        client = s3fs.S3FileSystem(skip_instance_cache=True)
        with suppress(OSError):
            if not client.exists(BUCKET):
                client.mkdir(BUCKET)
            client.pipe_file(f"{BUCKET}/ready", bytes(4096))
            return True
        return False
