"""The worker's settings for reading a site's own events."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, FilePath, model_validator

from unshill.mapping import Named, parse_mapping
from unshill.records import Review


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    is_plain = url.isascii() and url.isprintable() and not set(url) & set(" ,?#@")
    if not (is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
        raise ValueError("give one http or https URL, with no user name or query")
    return url.rstrip("/")


class EventSettings(BaseModel):
    """Where a review is in an event, and how the event is encoded."""

    field_map: str | None = Field(
        None,
        description="Where fields are in your events, as comma-separated dotted paths: "
        "review_id=data.id,text=data.body.",
    )
    schema_registry_url: Annotated[str, AfterValidator(_check_url)] | None = Field(
        None, description="Registry of the schemas of Avro values in Confluent's wire format."
    )
    schema_registry_username: str | None = Field(None, description="User name, or API key, for the registry.")
    schema_registry_password_file: FilePath | None = Field(
        None, description="File that holds the registry's password, or API secret."
    )
    schema_registry_ca_file: FilePath | None = Field(
        None, description="PEM certificates that the registry's must chain to. Default: the system's."
    )

    @property
    def paths(self) -> Named:
        """The field map, parsed."""
        pairs = filter(str.strip, (self.field_map or "").split(","))
        return parse_mapping(pairs, Review.model_fields)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        try:
            self.paths  # noqa: B018
        except ValueError as error:
            raise ValueError(f"--field-map (UNSHILL_FIELD_MAP): {error}") from None
        if bool(self.schema_registry_username) != bool(self.schema_registry_password_file):
            raise ValueError("give --schema-registry-username and --schema-registry-password-file together")
        url = urlsplit(self.schema_registry_url or "")
        is_private = url.scheme == "https" or url.hostname in ("localhost", "127.0.0.1", "::1")
        if self.schema_registry_username and not is_private:
            raise ValueError("a password needs an https URL in --schema-registry-url")
        return self
