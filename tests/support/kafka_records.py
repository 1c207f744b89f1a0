"""Records that a well-behaved producer would not write."""

from typing import Self


class RawKey(str):
    """A header key that goes on the wire as these bytes, UTF-8 or not."""

    def __new__(cls, raw) -> Self:
        key = super().__new__(cls, raw.decode("latin-1"))
        key.raw = raw
        return key

    def encode(self, *_):
        return self.raw


def corrupt(topics, sent, text):
    """Change `text` in the broker's own file, as a failing disk would, so that its batch fails the checksum."""
    folder = topics.cluster.nodes[0].folder / "data" / f"{sent.topic}-{sent.partition}"
    with next(folder.glob("*.log")).open("r+b") as segment:
        segment.seek(segment.read().index(text))
        segment.write(b"?")
