"""OAUTHBEARER tokens. The client asks for one at each login, and again before the broker's session ends."""

import json
from base64 import b64encode
from http import HTTPStatus
from http.client import HTTPException
from time import monotonic
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode, urlsplit
from urllib.request import Request, urlopen

from kafka.net.sasl.oauth import AbstractTokenProvider

from unshill.errors import ServiceError, SettingError
from unshill.stream.failures import OutageError
from unshill.stream.secret_files import read_secret
from unshill.stream.settings import ConnectionSettings, setting_name

# A request holds up the client's heartbeats, so it has to be well inside the session timeout.
_TIMEOUT_SECONDS = 4
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class TokenFile(AbstractTokenProvider):  # type: ignore[misc]
    """A token that something else keeps fresh, such as Kubernetes' projected service account token."""

    def __init__(self, settings: ConnectionSettings) -> None:
        self._settings = settings

    def token(self) -> str:
        return read_secret(self._settings, "oauth_token_file")


class GrantedToken(AbstractTokenProvider):  # type: ignore[misc]
    """A token from the client credentials grant (RFC 6749, section 4.4), kept for half of its life."""

    def __init__(self, settings: ConnectionSettings) -> None:
        self._settings, self._url = settings, settings.oauth_token_url or ""
        self._token, self._renew_at = "", 0.0
        url = urlsplit(self._url)
        is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
        if url.username or not (url.scheme == "https" or is_local):
            raise SettingError(f"{setting_name('oauth_token_url')} must be an https URL with no user name")

    def token(self) -> str:
        if monotonic() >= self._renew_at:
            self._token, seconds = self._grant()
            self._renew_at = monotonic() + seconds / 2
        return self._token

    def _grant(self) -> tuple[str, float]:
        client = self._settings.sasl_username or "", read_secret(self._settings, "sasl_password_file")
        form = {"grant_type": "client_credentials"}
        if self._settings.oauth_scope:
            form["scope"] = self._settings.oauth_scope
        request = Request(self._url, urlencode(form).encode())
        basic = b64encode(":".join(map(quote_plus, client)).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {basic}")
        endpoint = setting_name("oauth_token_url")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                grant = json.load(response)
            return str(grant["access_token"]), float(grant.get("expires_in", 0))
        except HTTPError as error:
            error.close()
            if error.code in _REFUSALS:
                names = ", ".join(map(setting_name, ("sasl_username", "sasl_password_file", "oauth_scope")))
                raise ServiceError(f"{endpoint} refused us with HTTP {error.code}. Check {names}.") from None
            raise OutageError(f"{endpoint} answered HTTP {error.code}") from None
        except OSError as error:
            raise OutageError(f"cannot reach {endpoint}: {error}") from None
        except HTTPException, ValueError, KeyError, TypeError:
            raise OutageError(f"{endpoint} did not answer with an access_token in JSON") from None
