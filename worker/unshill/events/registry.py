"""Fetch schemas from a registry that speaks Confluent's REST API."""

import json
import logging
import ssl
from base64 import b64encode
from functools import lru_cache
from http import HTTPStatus
from http.client import HTTPException
from threading import Event
from time import monotonic
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from unshill.errors import ServiceError, SettingError
from unshill.events.settings import EventSettings
from unshill.stream.failures import OutageError
from unshill.stream.secret_files import read_secret
from unshill.stream.settings import setting_name

log = logging.getLogger(__name__)

_URL = setting_name("schema_registry_url")
_TIMEOUT_SECONDS = 5
_RETRY_SECONDS = 0.5
_MAX_ANSWER_BYTES = 10_000_000
# The registry's own codes for no such subject, version and schema. A bare 404 may be a proxy's.
_NOT_FOUND = (40401, 40402, 40403)


class Registry:
    """An outage is waited out for `patience_seconds`, or until `stopping`, and then raises OutageError.

    Refused credentials raise ServiceError. Neither is ever blamed on a record.
    """

    def __init__(
        self, settings: EventSettings, patience_seconds: float = 0, stopping: Event | None = None
    ) -> None:
        self._settings, self._patience_seconds = settings, patience_seconds
        self._stopping = stopping or Event()
        try:
            self._tls = ssl.create_default_context(cafile=settings.schema_registry_ca_file)
        except OSError:
            raise SettingError(
                f"{setting_name('schema_registry_ca_file')} holds no PEM certificate"
            ) from None
        self._schema_this_second = lru_cache(1000)(lambda path, _second: self._schema_patiently(path))

    def schema(self, key: str) -> dict[str, Any] | None:
        """`key` is `ids/7` or `guids/...`. None if there is none, which is asked again once a second."""
        return self._schema_this_second(f"schemas/{key}", int(monotonic()))

    def referenced(self, subject: str, version: int) -> dict[str, Any] | None:
        path = f"subjects/{quote(subject, safe='')}/versions/{int(version)}?deleted=true"
        return self._schema_this_second(path, int(monotonic()))

    def check(self) -> None:
        """Ask something that needs a login, but no right to any subject."""
        status, answer = self._get("schemas/types")
        if status != HTTPStatus.OK or not isinstance(answer, list):
            raise ServiceError(f"{_URL} answered HTTP {status}, and not as a schema registry does")

    def _schema_patiently(self, path: str) -> dict[str, Any] | None:
        deadline, has_said = monotonic() + self._patience_seconds, False
        while True:
            try:
                return self._schema(path)
            except OutageError as outage:
                if monotonic() >= deadline or self._stopping.wait(_RETRY_SECONDS):
                    raise
                if not has_said:
                    log.warning("waiting for the schema registry: %s", outage)
                    has_said = True

    def _schema(self, path: str) -> dict[str, Any] | None:
        status, answer = self._get(path)
        found = answer if isinstance(answer, dict) else {}
        if status == HTTPStatus.NOT_FOUND and found.get("error_code") in _NOT_FOUND:
            return None
        if status != HTTPStatus.OK or not isinstance(found.get("schema"), str):
            raise OutageError(f"{_URL} answered HTTP {status}, and not with a schema")
        return found

    def _get(self, path: str) -> tuple[int, object]:
        try:
            status, answer = self._exchange(path)
        except (OSError, HTTPException, ValueError) as error:
            raise OutageError(f"cannot reach {_URL}: {getattr(error, 'reason', repr(error))}") from None
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            names = " and ".join(
                setting_name(f"schema_registry_{end}") for end in ("username", "password_file")
            )
            raise ServiceError(f"the schema registry refused us with HTTP {status}. Check {names}.")
        return status, answer

    def _exchange(self, path: str) -> tuple[int, object]:
        request = Request(f"{self._settings.schema_registry_url}/{path}")
        request.add_header("Accept", "application/vnd.schemaregistry.v1+json, application/json")
        if user := self._settings.schema_registry_username:
            # Read each time, so that a rotated secret needs no restart.
            login = f"{user}:{read_secret(self._settings, 'schema_registry_password_file')}"
            request.add_unredirected_header("Authorization", f"Basic {b64encode(login.encode()).decode()}")
        try:
            response = urlopen(request, timeout=_TIMEOUT_SECONDS, context=self._tls)
        except HTTPError as error:
            response = error
        with response:
            try:
                return response.status, json.loads(response.read(_MAX_ANSWER_BYTES))
            except ValueError:
                return response.status, None
