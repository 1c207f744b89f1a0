"""Turn what the Kafka client raises into one message that names the setting to change."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from unshill.errors import ServiceError, UnshillError
from unshill.stream.client.network import LOGIN_ERRORS, StartError
from unshill.stream.settings import ConnectionSettings, setting_name

ACLS = "docs/kafka.md lists the ACLs that Unshill needs"


class OutageError(ServiceError):
    """A failure that may pass by itself. A running worker starts its clients again; a command gives up."""


class TooLargeError(OutageError):
    """A topic takes less than we thought."""


@contextmanager
def explained(settings: ConnectionSettings) -> Iterator[None]:
    """Wrap calls to the client, which raises ValueError and the like as well as its own errors."""
    try:
        yield
    except UnshillError:
        raise
    except Exception as error:
        raise _explain(error, settings) from None


def _explain(error: Exception, settings: ConnectionSettings) -> ServiceError:
    if isinstance(error, StartError):
        if isinstance(cause := error.args[0], LOGIN_ERRORS):
            return ServiceError(_refused_login(cause, settings))
        return OutageError(_unreachable(str(cause), settings))
    if isinstance(error, LOGIN_ERRORS):
        return OutageError(_refused_login(error, settings))  # New clients read the secret's file again.
    refusals = {
        errors.TopicAuthorizationFailedError: f"Kafka denies access to a topic ({error}); {ACLS}",
        errors.GroupAuthorizationFailedError: f"Kafka denies access to the group "
        f"{setting_name('group_id')}; {ACLS}",
        errors.TransactionalIdAuthorizationFailedError: "Kafka denies access to transactional ids that start "
        f"with {setting_name('group_id')}; {ACLS}",
        errors.ClusterAuthorizationFailedError: f"Kafka denies access to the cluster; {ACLS}",
        errors.InvalidSessionTimeoutError: f"{setting_name('session_timeout_seconds')} is outside the "
        "broker's group.min.session.timeout.ms and group.max.session.timeout.ms",
        errors.InvalidTransactionTimeoutError: f"{setting_name('transaction_timeout_seconds')} is above the "
        "broker's transaction.max.timeout.ms",
        errors.InconsistentGroupProtocolError: f"{setting_name('group_id')} is in use by another application",
    }
    # The producer often raises a plain KafkaError that only names the real one.
    for kind, message in refusals.items():
        if kind.__name__ in repr(error):
            return ServiceError(message)
    if errors.MessageSizeTooLargeError.__name__ in repr(error):
        return TooLargeError("Kafka refused a message as too large; raise its topic's max.message.bytes")
    return OutageError(f"Kafka failed: {error!r}")


def _unreachable(cause: str, settings: ConnectionSettings) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        suspects = ["ssl_ca_file", "bootstrap_servers"]
    else:
        suspects = ["bootstrap_servers", "security_protocol"]
        if settings.security_protocol.endswith("SSL"):
            suspects.append("ssl_cert_file")
    return (
        f"cannot reach Kafka at {','.join(settings.bootstrap_servers)} over {settings.security_protocol} "
        f"({cause}). Check {', '.join(map(setting_name, suspects))}."
    )


def _refused_login(error: Exception, settings: ConnectionSettings) -> str:
    # The broker's own words are left out, since they may quote the credentials.
    if not isinstance(error, errors.SaslAuthenticationFailedError):
        return (
            f"the broker's listener does not offer {settings.sasl_mechanism}. "
            f"Check {setting_name('sasl_mechanism')} and {setting_name('security_protocol')}."
        )
    credentials = ("sasl_username", "sasl_password_file", "oauth_token_file", "oauth_token_url")
    given = [setting_name(name) for name in credentials if getattr(settings, name)]
    return f"Kafka refused the {settings.sasl_mechanism} login. Check {', '.join(given) or 'the AWS role'}."
