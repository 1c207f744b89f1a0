"""Guess a field map from an event, for `unshill check` to offer. The worker itself never guesses."""

from collections.abc import Iterator

from unshill.events.debezium import Event, changed_fields
from unshill.events.outcomes import Skip
from unshill.files.columns import holds_prose, usual_rank
from unshill.records import Review

_MAX_DEPTH = 6

type _Path = tuple[str, ...]


def suggested_map(event: Event) -> str | None:
    """None unless the event holds something like an id and something like a text."""
    found = changed_fields(event, lambda row: row)
    leaves = {} if isinstance(found, Skip) else dict(_leaves(found[0], ()))
    texts = [path for path, value in leaves.items() if isinstance(value, str)]
    prose = [path for path in texts if holds_prose(leaves[path])]
    text = _best("text", texts, ()) or max(prose, key=lambda path: len(str(leaves[path])), default=None)
    if text is None:
        return None
    picked = {"text": text}
    # The id comes last, so that `user.id` is taken by then.
    for field in reversed(Review.model_fields):
        free = [path for path in leaves if path not in picked.values()]
        if field not in picked and (path := _best(field, free, text)):
            picked[field] = path
    moved = [field for field in Review.model_fields if picked.get(field, (field,)) != (field,)]
    pairs = ",".join(f"{field}={'.'.join(picked[field])}" for field in moved)
    return pairs if pairs and "review_id" in picked else None


def _best(field: str, paths: list[_Path], text: _Path) -> _Path | None:
    """A usual name, which may span two keys. Of several, the one nearest the text wins."""
    merits = [
        (-_shared_keys(path, text), rank, len(path), path)
        for path in paths
        for name in (path[-1], "_".join(path[-2:]))
        if (rank := usual_rank(field, name)) is not None
    ]
    return min(merits)[-1] if merits else None


def _shared_keys(path: _Path, other: _Path) -> int:
    return sum(path[:length] == other[:length] for length in range(1, len(path)))


def _leaves(value: object, path: _Path) -> Iterator[tuple[_Path, object]]:
    """Keys that a map cannot name, or that are unsafe to print and paste into a shell, are passed over."""
    if not isinstance(value, dict | list):
        yield path, value
    elif isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for key, inner in value.items():
            if len(key) < 100 and key.replace("_", "").replace("-", "").isalnum():
                yield from _leaves(inner, (*path, key))
