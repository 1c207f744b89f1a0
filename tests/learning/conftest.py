import shutil
from uuid import uuid4

import pytest

from tests.support.s3 import BUCKET, S3Server
from unshill.bundle import read_manifest, write_manifest
from unshill.store.files import Files


@pytest.fixture(scope="session")
def bundles(bundle, tmp_path_factory):
    """Three bundles that differ only in their overall threshold, by name."""
    made = {}
    for threshold in (0.97, 0.98, 0.99):
        folder = shutil.copytree(bundle, tmp_path_factory.mktemp("bundles") / "bundle")
        manifest = read_manifest(folder)
        manifest.thresholds.overall = threshold
        made[write_manifest(folder, manifest).name] = folder
    return made


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch):
    """A test may stop it."""
    for name, value in s3_server.env.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    s3_server.start()
    return s3_server


@pytest.fixture
def store(tmp_path):
    return Files(tmp_path / "store")


@pytest.fixture(params=["folder", "s3"])
def any_store(request, store):
    if request.param == "folder":
        return store
    request.getfixturevalue("s3")
    return Files(f"s3://{BUCKET}/{uuid4().hex}")
