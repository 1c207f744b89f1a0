"""What a file cannot say about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class FileOptions:
    """How to read a file. `unshill.cli.file_options` has a flag for each field, and says what it means."""

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    encoding: str = "utf-8"
    date_order: str | None = None
    sheet: str | None = None
    deceptive_labels: tuple[str, ...] = ()
    truthful_labels: tuple[str, ...] = ()
    skip_bad_rows: bool = False
