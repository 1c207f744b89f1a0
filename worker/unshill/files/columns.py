"""Which of a file's columns holds each of a review's fields."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from unshill.errors import InputError
from unshill.files.rows import Record, Say, quoted
from unshill.mapping import ABSENT, Named, joined, lookup

# Other names for each field. Where a file has several, its own name wins, and then the first of these.
USUAL_NAMES = {
    "review_id": "id review_uuid uuid comment_id",
    "text": "review_text review_body review_content body review reviews content comment comments "
    "comment_text full_text feedback",
    "title": "review_title headline review_headline summary subject",
    "user_id": "reviewer_id customer_id author_id member_id account_id",
    "product_id": "asin item_id business_id hotel_id restaurant_id listing_id prod_id sku",
    "rating": "stars star_rating review_rating review_stars review_score overall overall_rating score",
    "created_at": "review_date posted_at published_at submitted_at date_created created_date "
    "date_posted unix_review_time timestamp datetime created date review_time",
    "verified_purchase": "verified is_verified",
    "language": "lang review_language language_code",
    "label": "deceptive is_deceptive fake is_fake spam is_spam class target",
    "labelled_at": "labeled_at",
}
LABEL_FIELDS = ("label", "labelled_at")
_ALIASES = {field: f"{field} {names}".replace("_", "").split() for field, names in USUAL_NAMES.items()}
_PROSE_WORDS = 8
_MAX_REMEMBERED_NAMES = 10_000


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def usual_rank(field: str, name: str) -> int | None:
    """How usual a name is for the field, from 0 for its own. None if it is not one of its names."""
    aliases = _ALIASES[field]
    return aliases.index(folded) if (folded := _folded(name)) in aliases else None


def count_known(names: Iterable[str], named: Named, fields: Collection[str] = USUAL_NAMES) -> int:
    """How many of the fields have a column among these names."""
    folded = {_folded(name) for name in names} - {""}
    return sum(
        not folded.isdisjoint(map(_folded, named[field]) if field in named else _ALIASES[field])
        for field in fields
    )


class Columns:
    """Picks from the first records, and again when a later JSON record brings a new key."""

    def __init__(self, first: Sequence[Record], named: Named, fields: Collection[str], say: Say) -> None:
        self._say = say
        self._fields = fields
        self._open = [field for field in fields if field not in named]
        self._seen = dict.fromkeys(name for record in first for name in record)
        self.picked = {
            field: tuple(self._find(name, first) for name in named[field])
            for field in fields
            if named.get(field)
        }
        self._pick(self._seen)
        if "text" not in self.picked and "text" not in named:
            self._check_has_no_text(first)
        notes = [self._describe(self.picked)] if self.picked else []
        notes += ["review_id is the row number"] if "review_id" not in self.picked else []
        notes += ["there is no text"] if "text" not in self.picked else []
        say("; ".join(notes))

    def listing(self) -> str:
        names = [quoted(name) for name in self._seen]
        return "Its columns are " + ", ".join(names[:30]) + (" and more" if len(names) > 30 else "")

    def rename(self, record: Record) -> Record:
        """Give our fields our names, in place. The other columns stay as they are."""
        if not record.keys() <= self._seen.keys():
            if len(self._seen) < _MAX_REMEMBERED_NAMES:
                self._seen |= dict.fromkeys(record)
            if new := self._pick(record):
                self._say(self._describe(new))
        if not self._moves and record.keys().isdisjoint(self._displaced):
            return record
        moved = {field: joined([lookup(record, n) for n in names]) for field, names in self._moves.items()}
        for name in self._moved_from:
            record.pop(name, None)
        for name in self._displaced:
            if name in record:
                record[f"original_{name}"] = record.pop(name)
        record.update((field, value) for field, value in moved.items() if value is not ABSENT)
        return record

    def _pick(self, names: Iterable[str]) -> Named:
        taken = {name for picked in self.picked.values() for name in picked}
        free = [name for name in names if name not in taken]
        by_folded = {_folded(name): name for name in reversed(free)}
        new = {}
        for field in self._open:
            usual = (by_folded[alias] for alias in _ALIASES[field] if alias in by_folded)
            if field not in self.picked and (name := field if field in free else next(usual, None)):
                new[field] = (name,)
        self.picked |= new
        self._moves = {field: picked for field, picked in self.picked.items() if picked != (field,)}
        staying = self.picked.keys() - self._moves.keys()
        self._moved_from = {name for picked in self._moves.values() for name in picked} - staying
        self._displaced = [field for field in self._fields if field not in staying]
        return new

    def _find(self, name: str, first: Sequence[Record]) -> str:
        if any(lookup(record, name) is not ABSENT for record in first):
            return name
        for seen in self._seen:
            if _folded(seen) == _folded(name):
                return seen
        raise InputError(f"has no column {quoted(name)}. {self.listing()}")

    def _check_has_no_text(self, first: Sequence[Record]) -> None:
        """Ids alone can be judged by their history, but text under a strange name must not be passed over."""
        has_ids = "user_id" in self.picked or "product_id" in self.picked
        if not has_ids or any(map(holds_prose, first)):
            raise InputError(
                f"has no column that is known to hold the review's text. {self.listing()}. "
                "Name it with --column text=NAME, once for each column if there are several"
                + (", or say that there is none with --column text=" if has_ids else "")
            )

    @staticmethod
    def _describe(picked: Named) -> str:
        return ", ".join(
            f"{field} from {' and '.join(map(quoted, names))}" for field, names in picked.items()
        )


def holds_prose(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(holds_prose, value.values()))
    # Scripts that have no spaces show by their length.
    return isinstance(value, str) and (
        value.count(" ") >= _PROSE_WORDS or (not value.isascii() and len(value) > 5 * _PROSE_WORDS)
    )
