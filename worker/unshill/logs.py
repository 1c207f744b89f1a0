"""Log one JSON object a line on stderr. Put facts in `extra`, and never review text, user ids or secrets."""

import json
import logging
from datetime import UTC, datetime
from typing import override

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _JsonFormatter(logging.Formatter):
    @override
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        facts = {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        if record.exc_info:
            facts["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line | facts, default=str)


def configure_logs(level: str) -> None:
    """Log Unshill's messages from `level` up, and other libraries' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("unshill").setLevel(level)
    # kafka-python warns at every retry, and below that level it prints records and login exchanges.
    logging.getLogger("kafka").setLevel(logging.WARNING if level == "DEBUG" else logging.CRITICAL)
