import hashlib
import os
import shutil
from pathlib import Path
from uuid import uuid4

import pytest
from click.testing import CliRunner
from hypothesis import settings

from unshill.cli import main
from unshill.demo.sample import sample_reviews

pytest_plugins = ["tests.support.kafka_fixtures"]

ROOT = Path(__file__).parent.parent
# Everything that decides what the shared bundle holds.
BUNDLE_SOURCES = (
    "worker/unshill/text/*.py",
    "worker/unshill/signals/*.py",
    "worker/unshill/demo/sample.*",
    "worker/unshill/manifest.py",
    "training/unshill_training/*.py",
    "training/unshill_training/hacnn/*.py",
    "training/unshill_training/utsj/*.py",
    "tests/support/training.py",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """In CI a skip fails. The public corpora cannot be fetched there, so their tests are left out instead."""
    if os.environ.get("CI") == "true" and not os.environ.get("UNSHILL_CORPORA"):
        config.hook.pytest_deselected(items=[item for item in items if "corpora" in item.fixturenames])
        items[:] = [item for item in items if "corpora" not in item.fixturenames]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"A skip fails in CI. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def corpora():
    if not (folder := os.environ.get("UNSHILL_CORPORA")):
        pytest.skip(
            "set UNSHILL_CORPORA to a folder of the public corpora; docs/quality.md says whose they are"
        )
    return Path(folder)


@pytest.fixture(scope="session")
def sample():
    """The model-written reviews that `bundle` is trained on."""
    return sample_reviews(1200, seed=1)


@pytest.fixture(scope="session")
def bundle(sample, pytestconfig):
    """Kept between runs until the code that made it changes. Copy it before you change it."""
    sources = sorted(path for pattern in BUNDLE_SOURCES for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    folder = pytestconfig.cache.mkdir("bundles") / digest
    if not folder.exists():
        from tests.support.training import QUICK
        from unshill_training.recipe import train

        own = folder.with_name(uuid4().hex)  # another run may be training the same one
        train(sample, own, QUICK)
        try:
            own.rename(folder)
        except OSError:
            shutil.rmtree(own)
    return folder


@pytest.fixture(scope="session")
def scorer(bundle):
    from unshill import Scorer

    return Scorer.load(bundle)


@pytest.fixture
def unshill():
    """Run a command in this process."""

    def run(*arguments, env=None, **options):
        variables = {name: str(value) for name, value in (env or {}).items()}
        return CliRunner().invoke(
            main, list(map(str, arguments)), env=variables, catch_exceptions=False, **options
        )

    return run
