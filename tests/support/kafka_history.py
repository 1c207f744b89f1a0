"""History on the test broker, and what a worker that started now would restore from it."""

from threading import Event

from tests.support.kafka_session import settings_for
from unshill.history.saving import Loading, contents
from unshill.history.store import History
from unshill.stream.clients import Clients
from unshill.stream.history.follower import Follower
from unshill.stream.metrics import Metrics

KEY = "a key that only these tests use"


def keep_history(topics, folder, configs=None):
    """Make the topics and the key, and return the settings that turn history on."""
    topics.create(topics.activity, topics.snapshots, partitions=1, configs=configs)
    (folder / "history.key").write_text(KEY)
    return {"history": True, "history_key_file": folder / "history.key"}


def restored(topics, **settings):
    settings = settings_for(topics, **settings)
    follower = Follower(Clients(settings), settings, Metrics(), Event(), lambda: False)
    follower.catch_up()
    return follower.replica.history


def reloaded(history):
    (extent, views), copy = contents(history), History(history.settings)
    copy.hasher = history.hasher
    loading = Loading(copy, extent)
    loading.write(b"".join(view.tobytes() for view in views))
    assert loading.finish()
    return copy


def tables_of(history):
    """Every byte that counts, whatever was dropped from the front."""
    return [view.tobytes() for view in contents(reloaded(history))[1]]
