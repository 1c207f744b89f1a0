"""How much history is kept, and which fields it follows."""

from dataclasses import dataclass

DAY = 86_400
HOUR = 3_600
DEFAULT_RETENTION_DAYS = 1_825
DEFAULT_CAPACITY = 10_000_000
MAX_CAPACITY = 30_000_000  # the offsets of review ids have 32 bits
MAX_TEXTS = 1_500_000


@dataclass(frozen=True)
class HistorySettings:
    """The oldest reviews leave when they pass `retention_days`, or when there are more than `capacity`."""

    links: tuple[str, ...] = ()
    retention_days: int = DEFAULT_RETENTION_DAYS
    capacity: int = DEFAULT_CAPACITY
    # Offline, a review sees only the labels given before it was written. Live, it sees all that have come.
    labels_by_date: bool = True
