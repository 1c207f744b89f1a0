"""Records that a well-behaved producer would not write."""

from typing import Self

# By name: the cause that each must be dead-lettered with, and its value.
BAD_VALUES = {
    "empty": ("invalid_json", b""),
    "invalid utf-8": ("invalid_json", b'{"review_id": "a", "text": "caf\xe9"}'),
    "cut short": ("invalid_json", b'{"review_id": "a", "text": "unfinis'),
    "nan": ("invalid_json", b'{"review_id": "a", "text": "b", "price": NaN}'),
    "lone surrogate": ("invalid_json", rb'{"review_id": "a", "text": "\ud800"}'),
    "deep nesting": ("invalid_json", b'{"review_id": "a", "text": "b", "x": ' + b"[" * 50_000),
    "not an object": ("invalid_review", b'["a", "b"]'),
    "wrong type": ("invalid_review", b'{"review_id": "a", "text": 5}'),
    "no id": ("invalid_review", b'{"text": "b"}'),
    "no text": ("invalid_review", b'{"review_id": "a"}'),
    "infinite rating": ("invalid_review", b'{"review_id": "a", "text": "b", "rating": 1e999}'),
}


class RawKey(str):
    """A header key that goes on the wire as these bytes, UTF-8 or not."""

    def __new__(cls, raw) -> Self:
        key = super().__new__(cls, raw.decode("latin-1"))
        key.raw = raw
        return key

    def encode(self, *_):
        return self.raw


def corrupt(topics, sent, text):
    """Change `text` in the broker's own file, as a failing disk would, so its batch fails the checksum."""
    folder = topics.cluster.nodes[0].folder / "data" / f"{sent.topic}-{sent.partition}"
    with next(folder.glob("*.log")).open("r+b") as segment:
        segment.seek(segment.read().index(text))
        segment.write(b"?")
