"""Start a client so that a failure says why, and leaves no thread or socket behind."""

from collections.abc import Callable
from typing import Any

from kafka.errors import (
    IllegalSaslStateError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
    UnsupportedSaslMechanismError,
)
from kafka.net.compat import KafkaNetClient
from kafka.net.connection import KafkaConnection
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from unshill.errors import UnshillError

LOGIN_ERRORS = (SaslAuthenticationFailedError, UnsupportedSaslMechanismError, IllegalSaslStateError)


class NoAnswerError(KafkaTimeoutError):  # type: ignore[misc]
    """No bootstrap server could be used. The argument is why the last attempt failed."""


class _Manager(KafkaConnectionManager):  # type: ignore[misc]
    """kafka-python only logs why a connection failed, and retries a refused login until it times out."""

    last_failure: BaseException | None = None

    async def _connect(self, node: Any, conn: KafkaConnection, **options: object) -> None:  # noqa: ANN401
        def remember(failure: BaseException) -> None:
            if self.last_failure is None or not isinstance(failure, KafkaTimeoutError):
                self.last_failure = failure
            if isinstance(failure, (*LOGIN_ERRORS, UnshillError)):
                self._auth_failures[node.node_id] = failure

        conn.init_future.add_errback(remember)
        await super()._connect(node, conn, **options)


def start_client[Client](build: Callable[..., Client], config: dict[str, Any]) -> Client:
    """Build a consumer, producer or admin client. Blocks for up to `bootstrap_timeout_ms`."""
    selector = NetworkSelector(**config)
    manager = _Manager(selector, **config)
    network = KafkaNetClient(selector, manager)
    try:
        return build(kafka_client=lambda **_: network, **config)
    except BaseException as error:
        network.close()
        if isinstance(error, KafkaTimeoutError):
            raise NoAnswerError(manager.last_failure or "timed out") from None
        raise
