"""Verdicts as a spreadsheet for moderators, in which nothing from a review can become a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence

from unshill.records import Review, Verdict

_VERDICT_FIELDS = ("review_id", "decision", "score", "threshold", "reasons", "evidence", "group_id")
_REVIEW_FIELDS = ("title", "text", "rating", "created_at", "user_id", "product_id")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# A spreadsheet set up for semicolons ignores our quotes, and starts a cell after a semicolon or line break.
_CELL_START = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[ "\xa0\u3000\ufeff\u200b]*[-=+@＝＋－＠])""")


class VerdictCsv:
    """Encodes batch after batch. The first brings the header, with a column for each of its signals."""

    def __init__(self) -> None:
        self._signals: list[str] | None = None

    def encode(self, reviews: Sequence[Review], verdicts: Sequence[Verdict], signals: Iterable[str]) -> bytes:
        header = b""
        if self._signals is None:
            self._signals = list(signals)
            names = [
                *_VERDICT_FIELDS,
                *_REVIEW_FIELDS,
                *(f"signal_{name}" for name in self._signals),
                "model",
            ]
            # The byte-order mark tells Excel that the file is UTF-8.
            header = codecs.BOM_UTF8 + _encoded([[*names]])
        pairs = zip(reviews, verdicts, strict=True)
        return header + _encoded(_cells(review, verdict, self._signals) for review, verdict in pairs)


def _cells(review: Review, verdict: Verdict, signals: list[str]) -> list[object]:
    return [
        verdict.review_id,
        verdict.decision,
        verdict.score,
        verdict.threshold,
        "\n".join(reason.message for reason in verdict.reasons),
        "\n".join(passage for reason in verdict.reasons for passage in reason.evidence),
        verdict.group_id,
        *(getattr(review, field) for field in _REVIEW_FIELDS),
        *(verdict.signals.get(name) for name in signals),
        verdict.model,
    ]


def _encoded(rows: Iterable[list[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()


def _inert(text: str) -> str:
    """An apostrophe makes a cell text. Control codes would reach the terminal when the file is printed."""
    return _CELL_START.sub("'", _CONTROL.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n")))
