"""TLS, SASL and ACLs for a test broker. Its plaintext listener stays open to all."""

import json
import time
from base64 import urlsafe_b64encode

import trustme
from cryptography.hazmat.primitives import serialization

from tests.support.kafka_broker import free_port

PASSWORD = "made-up pa55word"
# Any other user has only what a test grants. SCRAM knows "admin" and "limited".
ADMIN = "admin"
_MODULES = "org.apache.kafka.common.security"


def pkcs8(certificate, password=None):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    lock = (
        serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
    )
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)


def unsigned_token(seconds):
    """The kind of token that Kafka's default OAUTHBEARER validator takes."""
    parts = {"alg": "none"}, {"sub": ADMIN, "exp": time.time() + seconds}
    return "".join(urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class Security:
    """The SSL listener asks for a client certificate, and SASL_SSL for a login."""

    def __init__(self, folder):
        self.authority, self.ca_file = trustme.CA(), folder / "ca.pem"
        self.authority.cert_pem.write_to_path(self.ca_file)
        broker = self.authority.issue_cert("127.0.0.1")
        self._keystore = folder / "broker.pem"
        self._keystore.write_bytes(pkcs8(broker) + broker.cert_chain_pems[0].bytes())
        self.ports = {"SSL": free_port(), "SASL_SSL": free_port()}

    def cluster_options(self):
        logins = {
            "plain": f'plain.PlainLoginModule required user_{ADMIN}="{PASSWORD}"',
            "scram-sha-256": "scram.ScramLoginModule required",
            "scram-sha-512": "scram.ScramLoginModule required",
            "oauthbearer": "oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub=kafka",
        }
        properties = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self._keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
            "ssl.client.auth": "required",
            "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]*).*$/$1/,DEFAULT",
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
            "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{ADMIN}",
        }
        for mechanism, module in logins.items():
            properties[f"listener.name.sasl_ssl.{mechanism}.sasl.jaas.config"] = f"{_MODULES}.{module};"
        users = [("256", ADMIN), ("512", ADMIN), ("512", "limited")]
        scram = [f"--add-scram=SCRAM-SHA-{bits}=[name={user},password={PASSWORD}]" for bits, user in users]
        return {"listeners": self.ports, "properties": properties, "format_options": scram}

    def settings(self, protocol, **changes):
        address = f"127.0.0.1:{self.ports[protocol]}"
        return {
            "bootstrap_servers": address,
            "security_protocol": protocol,
            "ssl_ca_file": self.ca_file,
        } | changes
