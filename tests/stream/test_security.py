"""TLS, logins and ACLs, against the broker's secured listeners."""

import json
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import quote_plus

import pytest
import trustme

from tests.support.kafka_broker import wait_for
from tests.support.kafka_security import ADMIN, PASSWORD, pkcs8, unsigned_token
from tests.support.kafka_session import flags_on, open_session, poll_records, running, settings_for
from unshill.errors import ServiceError, SettingError
from unshill.stream.security import security_config


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / "next").write_bytes(content.encode() if isinstance(content, str) else content)
        return (tmp_path / "next").replace(tmp_path / name)

    return write


@pytest.fixture
def login(security, file):
    def settings(mechanism, user=ADMIN, password=PASSWORD, **changes):
        secret = file("password", f"{password}\n")
        return security.settings(
            "SASL_SSL", sasl_mechanism=mechanism, sasl_username=user, sasl_password_file=secret, **changes
        )

    return settings


@pytest.fixture
def token_url():
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            expected = b64encode(f"{ADMIN}:{quote_plus(PASSWORD)}".encode()).decode()
            self.send_response(200 if self.headers["Authorization"] == f"Basic {expected}" else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": unsigned_token(600), "expires_in": 600}).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


def commit_a_batch(topics, settings):
    topics.send(b"a")
    with open_session(topics, **settings) as session:
        batch = poll_records(session)
        session.publish([])
        session.commit(batch)
    topics.wait_until_consumed()


def refusal(topics, settings):
    with pytest.raises(ServiceError) as refused:
        commit_a_batch(topics, settings)
    return refused.value


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_a_password_logs_in_and_a_wrong_one_is_named_but_not_shown(topics, login, mechanism):
    error = refusal(topics, login(mechanism, password="wrong-secret"))
    assert "UNSHILL_SASL_PASSWORD_FILE" in str(error)
    assert "wrong-secret" not in str(error)
    commit_a_batch(topics, login(mechanism))


def test_mutual_tls_with_an_encrypted_key(topics, security, file):
    ours = security.authority.issue_cert("client.test", common_name=ADMIN)
    identity = {
        "ssl_cert_file": file("cert", ours.cert_chain_pems[0].bytes()),
        "ssl_key_file": file("key", pkcs8(ours, PASSWORD)),
    }
    with pytest.raises(SettingError, match="UNSHILL_SSL_KEY_PASSWORD_FILE"):
        commit_a_batch(topics, security.settings("SSL", **identity))
    commit_a_batch(
        topics, security.settings("SSL", **identity, ssl_key_password_file=file("password", PASSWORD))
    )


def test_each_tls_mistake_names_its_setting(topics, security, file):
    stranger = file("other-ca", trustme.CA().cert_pem.bytes())
    mistakes = {
        "UNSHILL_SSL_CA_FILE": {"ssl_ca_file": stranger},
        "UNSHILL_SSL_CERT_FILE": {},
        "UNSHILL_SECURITY_PROTOCOL": {"security_protocol": "PLAINTEXT", "ssl_ca_file": None},
    }
    for named, mistake in mistakes.items():
        settings = security.settings("SSL", connect_timeout_seconds=1, **mistake)
        wait_for(lambda: named in str(refusal(topics, settings)), named, seconds=30)  # noqa: B023


def test_a_token_file_is_read_again_before_its_token_expires(topics, security, file, scorer, spam):
    seconds = 6
    settings = security.settings(
        "SASL_SSL", sasl_mechanism="OAUTHBEARER", oauth_token_file=file("token", unsigned_token(600))
    )
    commit_a_batch(topics, settings)  # The broker's first such login is slow.
    file("token", unsigned_token(seconds))
    expiry = time.time() + seconds
    with running(topics, scorer, **settings):
        file("token", unsigned_token(600))
        wait_for(lambda: time.time() > expiry, "the first token to expire")
        topics.send(spam("a"))
        topics.wait_until_consumed()
    assert len(flags_on(topics)) == 1


def test_a_token_is_granted_for_client_credentials(topics, login, token_url):
    error = refusal(topics, login("OAUTHBEARER", password="wrong-secret", oauth_token_url=token_url))
    assert "refused us with HTTP 401" in str(error)
    commit_a_batch(topics, login("OAUTHBEARER", oauth_token_url=token_url))


def test_msk_iam_gets_as_far_as_a_broker_that_lacks_it(topics, security, monkeypatch, file):
    made_up = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_CONFIG_FILE": str(file("empty", "")),
        "AWS_SHARED_CREDENTIALS_FILE": str(file("empty", "")),
    }
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name, raising=False)
    for name, value in made_up.items():
        monkeypatch.setenv(name, value)
    settings = security.settings("SASL_SSL", sasl_mechanism="AWS_MSK_IAM")
    with pytest.raises(SettingError, match="AWS_DEFAULT_REGION"):
        commit_a_batch(topics, settings)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    assert "does not offer AWS_MSK_IAM" in str(refusal(topics, settings))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"security_protocol": "SASL_SSL"}, "needs --sasl-mechanism"),
        ({"security_protocol": "SASL_SSL", "sasl_mechanism": "PLAIN"}, "needs --sasl-username"),
        ({"sasl_mechanism": "PLAIN"}, "does not use --sasl-mechanism"),
        ({"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "AWS_MSK_IAM"}, "SASL_SSL"),
    ],
)
def test_a_setting_that_is_missing_or_would_be_ignored_is_refused(topics, settings, message):
    with pytest.raises(SettingError, match=message):
        security_config(settings_for(topics, **settings))
