"""Whether the loop is turning, and the port that serves that and the metrics."""

import logging
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from threading import Thread
from time import monotonic
from typing import override
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from unshill.errors import SettingError
from unshill.stream.settings import setting_name

log = logging.getLogger(__name__)


class Health:
    """Stuck means that the loop has missed its own deadline. Waits for Kafka are bounded, and allowed for."""

    def __init__(self, stall_seconds: float) -> None:
        self.stall_seconds, self._deadline = stall_seconds, inf
        self.is_ready = False

    def check_in(self, kafka_wait_seconds: float = 0) -> None:
        self._deadline = monotonic() + self.stall_seconds + kafka_wait_seconds

    @property
    def is_stuck(self) -> bool:
        return monotonic() > self._deadline


class _Handler(WSGIRequestHandler):
    timeout = 10  # A caller that says nothing must not keep its thread.

    @override
    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(ThreadingWSGIServer):
    @override
    def handle_error(self, request: object, client_address: object) -> None:
        log.debug("a request to the metrics port failed", exc_info=True)


class _ServerV6(_Server):
    address_family = socket.AF_INET6


@contextmanager
def serving(host: str, port: int, health: Health, registry: CollectorRegistry) -> Iterator[int]:
    """Serve /metrics, /healthz and /readyz from another thread. Yield the port."""
    metrics_app = make_wsgi_app(registry)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        match environ["PATH_INFO"]:
            case "/metrics":
                page: Iterable[bytes] = metrics_app(environ, start_response)
                return page
            case "/healthz" | "/readyz" if health.is_stuck:
                status, body = "503 Service Unavailable", b"the loop is stuck\n"
            case "/readyz" if not health.is_ready:
                status, body = "503 Service Unavailable", b"starting or stopping\n"
            case "/healthz" | "/readyz":
                status, body = "200 OK", b"ok\n"
            case _:
                status, body = "404 Not Found", b"try /metrics, /healthz or /readyz\n"
        start_response(status, [("Content-Type", "text/plain")])
        return [body]

    try:
        server = make_server(host, port, app, _ServerV6 if ":" in host else _Server, _Handler)
    except OSError as error:
        names = f"{setting_name('metrics_port')} or {setting_name('metrics_host')}"
        raise SettingError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}. Change {names}."
        ) from None
    with server:
        Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
