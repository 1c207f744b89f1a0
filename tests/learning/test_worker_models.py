"""A worker follows the store, and nothing that goes wrong there stops it."""

import json

import pytest

from tests.support.kafka_broker import wait_for
from unshill.errors import BundleError, SettingError
from unshill.store.moves import promote, roll_back
from unshill.store.pointer import move_pointer, read_pointer
from unshill.store.versions import add_version
from unshill.stream.metrics import Metrics
from unshill.stream.models import Models


class Follower:
    def __init__(self, store):
        self._metrics, self.offered = Metrics(), []
        self.models = Models(store.location, self._metrics)

    def poll(self, offer=None):
        """The model that serves afterwards, whether a load has failed, and whether the store is up."""
        self.models.poll(offer or (lambda scorer: self.offered.append(scorer.name)))
        value = self._metrics.registry.get_sample_value
        return self.models.latest.name, value("unshill_model_load_failed"), value("unshill_model_store_up")


def point_at(store, name):
    """As `promote` would, were it not to check."""
    seen = read_pointer(store)
    move_pointer(store, seen, "promote", [name, *seen.lineage])


def test_each_move_of_the_pointer_is_offered_once(any_store, bundles):
    (first, one), (second, other), _ = bundles.items()
    promote(any_store, str(one))
    worker = Follower(any_store)
    assert worker.poll() == (first, 0, 1)
    promote(any_store, str(other))
    assert worker.poll() == worker.poll() == (second, 0, 1)
    roll_back(any_store)
    assert worker.poll() == (first, 0, 1)
    assert worker.offered == [second, first]


def test_the_old_model_serves_until_a_half_uploaded_one_is_whole(any_store, bundles):
    (first, one), (second, other), _ = bundles.items()
    promote(any_store, str(one))
    worker = Follower(any_store)
    add_version(any_store, other)
    name = next(iter(json.loads((other / "manifest.json").read_text())["checksums"]))
    any_store.write(f"versions/{second}/{name}", (other / name).read_bytes()[:100])
    point_at(any_store, second)
    assert worker.poll() == worker.poll() == (first, 1, 1)
    assert Follower(any_store).poll() == (first, 1, 1)

    add_version(any_store, other)
    wait_for(lambda: worker.poll() == (second, 0, 1), "the finished upload to be tried")


def test_a_worker_that_starts_on_a_damaged_pointer_loads_the_version_before(store, bundles):
    first, second, _ = (promote(store, str(folder))[0] for folder in bundles.values())
    store.write("pointer/00000003.json", b"")
    worker = Follower(store)
    assert worker.poll() == (second, 1, 1)
    promote(store, first)
    assert worker.poll() == (first, 0, 1)


def test_a_model_that_the_worker_cannot_serve_counts_as_a_failed_load(store, bundles, caplog):
    (first, one), (_, other), _ = bundles.items()
    promote(store, str(one))
    worker = Follower(store)
    promote(store, str(other))

    def refuse(_):
        raise SettingError("it needs history")

    assert worker.poll(refuse) == worker.poll(refuse) == (first, 1, 1)
    assert caplog.text.count("it needs history") == 1


def test_a_store_with_nothing_that_loads_stops_the_start(store):
    point_at(store, "0" * 12)
    with pytest.raises(BundleError, match="no version"):
        Follower(store)


def test_a_folder_that_is_unmounted_counts_as_down(store, bundle):
    name, _ = promote(store, str(bundle))
    worker = Follower(store)
    away = store.folder.rename(store.folder.with_name("away"))
    assert worker.poll() == (name, 0, 0)
    away.rename(store.folder)
    assert worker.poll() == (name, 0, 1)


@pytest.mark.parametrize("any_store", ["s3"], indirect=True)
def test_the_old_model_serves_while_s3_is_down(any_store, bundle, s3):
    name, _ = promote(any_store, str(bundle))
    worker = Follower(any_store)
    s3.stop()
    assert worker.poll() == (name, 0, 0)
