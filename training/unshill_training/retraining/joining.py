"""Give each label to the version of the review that the moderator saw."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from unshill.records import Label
from unshill.store.rows import Case, JoinedCase
from unshill.stream.labels import Ruling


class Join:
    """The labelled rows. The latest label wins, and a label that is given again changes nothing."""

    def __init__(self, rows: Iterable[JoinedCase], now: datetime) -> None:
        self._rows = {row.identity: row for row in rows}
        self._now = now
        self._versions: dict[str, list[Case]] = defaultdict(list)
        for row in self._rows.values():
            self.know(row)

    @property
    def rows(self) -> list[JoinedCase]:
        """Oldest first: as they were written, since a backlog is scored all at once."""
        return sorted(self._rows.values(), key=lambda row: min(row.created_at or row.seen_at, row.seen_at))

    def know(self, case: Case) -> None:
        """Make a case available to labels."""
        self._versions[str(case.review_id)].append(case)

    def add_export(self, row: JoinedCase) -> None:
        """A row that was also a flag or an audit row gains what the worker knew of it."""
        twins = [case for case in self._versions[str(row.review_id)] if case.identity == row.identity]
        case: Case = row
        if twins and row.sampling_probability is None:
            case = twins[0]
        elif twins:
            case = row.model_copy(update={"history": twins[0].history or row.history})
        self.know(case)
        self._label(case, row.label, row.labelled_at)

    def add_ruling(self, ruling: Ruling) -> bool:
        """Return whether its review is known."""
        versions = self._versions.get(ruling.review_id)
        if not versions:
            return False
        # An export may be from another system, whose ids are those of other reviews here.
        versions = [case for case in versions if case.origin != "export"] or versions
        versions = sorted(versions, key=lambda case: case.seen_at)
        before = [case for case in versions if case.seen_at <= ruling.labelled_at]
        seen = before[-1] if before else versions[0]
        self._label(self._rows.get(seen.identity, seen), ruling.label, ruling.labelled_at)
        return True

    def _label(self, case: Case, label: Label, labelled_at: datetime) -> None:
        joined_at = self._now
        if old := self._rows.get(case.identity):
            if old.labelled_at > labelled_at:
                label, labelled_at = old.label, old.labelled_at
            if (old.label, old.sampling_probability) == (label, case.sampling_probability):
                joined_at = old.joined_at
        fields = vars(case) | {"label": label, "labelled_at": labelled_at, "joined_at": joined_at}
        self._rows[case.identity] = JoinedCase.model_validate(fields)
