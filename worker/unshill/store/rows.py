"""The reviews that the store keeps to learn from, as gzipped JSON Lines."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError

from unshill.records import LabelledReview, Moment, Review
from unshill.store.files import Files, StoreError

WAITING, JOINED, SUFFIX = "rows/waiting", "rows/joined", ".jsonl.gz"

type Origin = Literal["flag", "audit", "export"]
Probability = Annotated[float, Field(gt=0, le=1)]


class Case(Review):
    """A review that a moderator may label, as it was scored. The site's own fields are dropped."""

    model_config = ConfigDict(extra="ignore")

    origin: Origin
    seen_at: Moment
    sampling_probability: Probability | None = None
    history: dict[str, float | None] | None = None

    @property
    def identity(self) -> tuple[str, ...]:
        """An edit is another row, and so is another file's review with the same id."""
        words = " ".join((self.text or "").split())
        return str(self.review_id), str(self.user_id), str(self.product_id), words


class JoinedCase(Case, LabelledReview):
    """A case with its label."""

    model_config = ConfigDict(extra="ignore")

    labelled_at: Moment
    joined_at: Moment


def pack(rows: Iterable[Case]) -> bytes:
    packed = BytesIO()
    with gzip.open(packed, "wb", compresslevel=3) as file:
        file.writelines(row.model_dump_json().encode() + b"\n" for row in rows)
    return packed.getvalue()


def unpack[Row: Case](files: Files, path: str, kind: type[Row]) -> Iterator[Row]:
    """Nothing, if the file is gone."""
    try:
        with gzip.open(BytesIO(files.read(path) or b"")) as lines:
            yield from map(kind.model_validate_json, lines)
    except ValidationError, EOFError, gzip.BadGzipFile, zlib.error:
        raise StoreError(
            f"{files.location}/{path} is damaged. Restore it, or delete it and lose its rows."
        ) from None
