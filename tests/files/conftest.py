import pytest

from unshill.files import FileOptions, read_reviews


@pytest.fixture
def write(tmp_path):
    def write(content, name="reviews.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(write, notes):
    """Every review and bad row of a file with this content."""

    def read(content, name="reviews.csv", **options):
        return list(read_reviews(write(content, name), FileOptions(**options), notes.append))

    return read
