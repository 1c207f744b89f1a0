"""Apache Kafka on loopback. Run as a module, it serves an empty one-node cluster until interrupted."""

import argparse
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from tests.support.kafka_download import VERSION, classpath, missing_program

# A small heap and the quick compiler only: these brokers share two cores with what they test.
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
LOGGING = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true"]
CLUSTER_ID = "dW5zaGlsbC10ZXN0LWlkMA"
PATIENCE_SECONDS = float(os.environ.get("TEST_PATIENCE_SECONDS", 180))

_ports = iter(random.SystemRandom().sample(range(15000, 32000), 17000))


def free_port():
    """A port below the ephemeral range, so that no outgoing connection takes it while its broker is down."""
    for port in _ports:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("no free port")


def wait_for(condition, what, seconds=PATIENCE_SECONDS, pause=0.1):
    """Return the first true value of `condition()`. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


class Node:
    """One process that is both broker and controller."""

    def __init__(self, folder, port):
        self.folder, self.port, self.controller_port = folder, port, free_port()
        self.config, self.log = folder / "server.properties", folder / "server.log"
        self.process = None

    def java(self, *arguments):
        with self.log.open("a") as log:
            command = [*JAVA, *LOGGING, f"-Djava.io.tmpdir={self.folder}", "-cp", classpath(), *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log)

    def start(self):
        self.process = self.java("kafka.Kafka", self.config)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def is_listening(self):
        assert self.process.poll() is None, f"the broker stopped:\n{self.log.read_text()[-3000:]}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Cluster:
    """A context manager. `listeners` maps further listener names, which are their protocols, to ports."""

    def __init__(self, folder, size=1, *, port=None, listeners=None, properties=None, format_options=()):
        self.nodes = [Node(Path(folder, f"node-{number}"), port or free_port()) for number in range(size)]
        self.bootstrap_servers = ",".join(f"127.0.0.1:{node.port}" for node in self.nodes)
        self._format_options = format_options
        for number, node in enumerate(self.nodes):
            node.folder.mkdir(parents=True)
            settings = self._properties(number, listeners or {}) | (properties or {})
            node.config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))

    def _properties(self, number, listeners):
        node, size = self.nodes[number], len(self.nodes)
        ports = {"PLAINTEXT": node.port, "CONTROLLER": node.controller_port, **listeners}
        voters = (f"{index}@127.0.0.1:{peer.controller_port}" for index, peer in enumerate(self.nodes))
        return {
            "node.id": number,
            "process.roles": "broker,controller",
            "log.dirs": node.folder / "data",
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": ",".join(f"{name}:{name}" for name in ports).replace(
                ":CONTROLLER", ":PLAINTEXT"
            ),
            "controller.quorum.voters": ",".join(voters),
            "offsets.topic.replication.factor": size,
            "offsets.topic.num.partitions": size,
            "transaction.state.log.replication.factor": size,
            "transaction.state.log.num.partitions": size,
            "transaction.state.log.min.isr": min(size, 2),
            "min.insync.replicas": min(size, 2),
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "metadata.max.idle.interval.ms": 0,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
        }

    def __enter__(self):
        try:
            tool = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, *self._format_options, "-c"]
            for node, formatting in [(node, node.java(*tool, node.config)) for node in self.nodes]:
                assert formatting.wait() == 0, node.log.read_text()
                node.start()
            self.wait_until_whole()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()

    def admin(self):
        return closing(
            KafkaAdminClient(bootstrap_servers=self.bootstrap_servers, reconnect_backoff_max_ms=500)
        )

    def wait_until_whole(self):
        """Wait until every broker serves and every replica is in sync."""

        def is_whole():
            with suppress(KafkaError), self.admin() as admin:
                partitions = [
                    partition for topic in admin.describe_topics() for partition in topic["partitions"]
                ]
                in_sync = all(len(each["isr_nodes"]) == len(each["replica_nodes"]) for each in partitions)
                serving = [each for each in admin.describe_cluster()["brokers"] if not each.get("is_fenced")]
                return in_sync and len(serving) == len(self.nodes)

        wait_for(
            lambda: all(node.is_listening() for node in self.nodes) and is_whole(), "the brokers", pause=0.3
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    port = parser.parse_args().port
    if reason := missing_program():
        sys.exit(reason)
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        sys.exit(f"cannot listen on port {port}: {error.strerror}. Choose another with --port.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder, port=port) as kafka,
    ):
        print(
            f"Apache Kafka {VERSION} is on {kafka.bootstrap_servers}. Ctrl-C stops and empties it.",
            flush=True,
        )
        kafka.nodes[0].process.wait()
        sys.exit(kafka.nodes[0].log.read_text()[-3000:])


if __name__ == "__main__":
    main()
