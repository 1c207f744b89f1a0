"""Start a client so that a failure says why, and leaves no thread or socket behind."""

from collections.abc import Callable
from typing import Any, override

from kafka.errors import (
    IllegalSaslStateError,
    KafkaConnectionError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
    UnsupportedSaslMechanismError,
)
from kafka.future import Future
from kafka.net.compat import KafkaNetClient
from kafka.net.connection import KafkaConnection
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport

from unshill.errors import UnshillError

LOGIN_ERRORS = (SaslAuthenticationFailedError, UnsupportedSaslMechanismError, IllegalSaslStateError)
_LOOKUP_PAUSE_MS = 100


class StartError(Exception):
    """No bootstrap server could be used. The argument is why the last attempt failed."""


def _keep_last_words(transport: type[KafkaTCPTransport]) -> None:
    """A broker hangs up as it refuses a login, and kafka-python drops whatever it reads with a hang-up."""
    receive = transport._sock_recv

    def receive_data_first(self: KafkaTCPTransport) -> tuple[bytes, Exception | None]:
        data, error = receive(self)
        return data, None if data else error  # The next read meets the hang-up again.

    transport._sock_recv = receive_data_first


_keep_last_words(KafkaTCPTransport)
_keep_last_words(KafkaSSLTransport)


class _Manager(KafkaConnectionManager):  # type: ignore[misc]
    """kafka-python only logs why a connection failed, and retries a refused login until it times out."""

    last_failure: BaseException | None = None
    refused_login: BaseException | None = None

    @override
    async def _connect(self, node: Any, conn: KafkaConnection, **options: object) -> None:
        def remember(failure: BaseException) -> None:
            if self.last_failure is None or not isinstance(failure, KafkaTimeoutError):
                self.last_failure = failure.with_traceback(None)  # Whose frames hold the socket open.
            if isinstance(failure, (*LOGIN_ERRORS, UnshillError)):
                self.refused_login = failure

        conn.init_future.add_errback(remember)
        await super()._connect(node, conn, **options)

    @override
    def maybe_raise_auth_failure(self, node_id: object) -> None:
        if self.refused_login and self.cluster.is_bootstrap(node_id):
            raise self.refused_login


class _Network(KafkaNetClient):  # type: ignore[misc]
    @override
    def await_ready(self, node_id: object, timeout_ms: int = 30_000) -> bool:
        """If this raises, as it does for a dead coordinator, the producer forgets the request in hand."""
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            self.poll(_LOOKUP_PAUSE_MS, Future())  # Until a new one is elected, each look-up gives the same.
            return False


def start_client[Client](build: Callable[..., Client], config: dict[str, Any]) -> Client:
    """Build a client that creates no topic by asking for it. Blocks for `bootstrap_timeout_ms` at most."""
    networks: list[KafkaNetClient] = []

    def connect(**whole_config: object) -> KafkaNetClient:
        selector = NetworkSelector(**whole_config)
        manager = _Manager(selector, **whole_config)
        # kafka-python takes this setting, but never passes it on to the part that asks for metadata.
        manager.cluster.config["allow_auto_create_topics"] = False
        networks.append(_Network(selector, manager))
        return networks[0]

    try:
        return build(kafka_client=connect, **config)
    except BaseException as error:
        for network in networks:
            network.close()
        if isinstance(error, KafkaTimeoutError):
            raise StartError(networks[0]._manager.last_failure or "timed out") from None
        if isinstance(error, LOGIN_ERRORS):
            raise StartError(error) from None
        raise
