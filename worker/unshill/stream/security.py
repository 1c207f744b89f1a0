"""TLS and SASL settings for the client. Secrets are read from their files each time a client starts."""

import ssl
from pathlib import Path
from typing import Any

from unshill.cli.extras import needs_extra
from unshill.errors import SettingError
from unshill.stream.oauth import GrantedToken, TokenFile
from unshill.stream.secret_files import read_secret
from unshill.stream.settings import ConnectionSettings, setting_name

_TLS = ("ssl_ca_file", "ssl_cert_file", "ssl_key_file", "ssl_key_password_file")
_PASSWORD = ("sasl_username", "sasl_password_file")
_SASL = ("sasl_mechanism", *_PASSWORD, "oauth_token_file", "oauth_token_url", "oauth_scope")


def security_config(settings: ConnectionSettings) -> dict[str, Any]:
    """Raise SettingError if a setting is missing, or would be silently ignored."""
    protocol = settings.security_protocol
    config: dict[str, Any] = {"security_protocol": protocol}
    context = f"{setting_name('security_protocol')} {protocol}"
    if protocol.endswith("SSL"):
        config["ssl_context"] = _tls_context(settings)
    else:
        _expect(settings, context, among=_TLS)
    if protocol.startswith("SASL"):
        _expect(settings, context, needs=("sasl_mechanism",))
        config |= {"sasl_mechanism": settings.sasl_mechanism, **_credentials(settings)}
    else:
        _expect(settings, context, among=_SASL)
    return config


def _expect(
    settings: ConnectionSettings, context: str, needs: tuple[str, ...] = (), among: tuple[str, ...] = ()
) -> None:
    """Each of `needs` must be set, and no other of `among`."""
    for name in (*needs, *among):
        if (getattr(settings, name) is None) == (name in needs):
            raise SettingError(
                f"{context} {'needs' if name in needs else 'does not use'} {setting_name(name)}"
            )


def _credentials(settings: ConnectionSettings) -> dict[str, Any]:
    context, among = f"{setting_name('sasl_mechanism')} {settings.sasl_mechanism}", _SASL[1:]
    match settings.sasl_mechanism:
        case "AWS_MSK_IAM":
            _expect(settings, context, among=among)
            _check_aws(settings)
            return {}
        case "OAUTHBEARER" if settings.oauth_token_file:
            _expect(settings, setting_name("oauth_token_file"), ("oauth_token_file",), among)
            return {"sasl_oauth_token_provider": TokenFile(settings)}
        case "OAUTHBEARER":
            _expect(settings, f"{context}, without a token file,", ("oauth_token_url", *_PASSWORD))
            return {"sasl_oauth_token_provider": GrantedToken(settings)}
        case _:
            _expect(settings, context, _PASSWORD, among)
            password = read_secret(settings, "sasl_password_file")
            return {"sasl_plain_username": settings.sasl_username, "sasl_plain_password": password}


def _check_aws(settings: ConnectionSettings) -> None:
    """kafka-python signs each login with fresh credentials from botocore, but cannot say what is missing."""
    if settings.security_protocol != "SASL_SSL":
        raise SettingError(f"AWS_MSK_IAM needs {setting_name('security_protocol')} SASL_SSL")
    with needs_extra("aws"):
        from botocore.session import Session
    session = Session()
    if not session.get_config_variable("region"):
        raise SettingError("AWS_MSK_IAM needs the cluster's region in AWS_DEFAULT_REGION")
    if not session.get_credentials():
        raise SettingError("AWS_MSK_IAM found no AWS credentials. Give the pod a role, or set AWS_PROFILE.")


def _tls_context(settings: ConnectionSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
    except OSError as error:
        raise SettingError(f"{setting_name('ssl_ca_file')} holds no PEM certificate: {error}") from None
    # Many clusters' own authorities omit extensions that strict mode demands and Kafka's client does not.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.ssl_cert_file:
        _load_identity(context, settings.ssl_cert_file, settings)
    else:
        _expect(settings, f"TLS without {setting_name('ssl_cert_file')}", among=_TLS[2:])
    return context


def _load_identity(context: ssl.SSLContext, certificate: Path, settings: ConnectionSettings) -> None:
    # An empty password stops OpenSSL from asking for one on the terminal.
    password = read_secret(settings, "ssl_key_password_file") if settings.ssl_key_password_file else ""
    try:
        context.load_cert_chain(certificate, settings.ssl_key_file, password)
    except OSError as error:
        names = ", ".join(map(setting_name, _TLS[1:]))
        raise SettingError(f"cannot load our certificate and key ({error}). Check {names}.") from None
