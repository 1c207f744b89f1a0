"""The worker's dealings with history. With history off, each does nothing."""

from threading import Event

from unshill.errors import SettingError
from unshill.scorer import Scorer
from unshill.stream.client.producer import Message
from unshill.stream.clients import Clients
from unshill.stream.failures import OutageError
from unshill.stream.history.follower import Follower
from unshill.stream.history.replica import Replica
from unshill.stream.metrics import Metrics
from unshill.stream.session import Session
from unshill.stream.settings import WorkerSettings, setting_name


def with_history_of(scorer: Scorer, settings: WorkerSettings) -> WorkerSettings:
    """The settings, with history on and its links followed if the model needs that."""
    recipe = scorer.manifest.history
    links = tuple(sorted({*settings.history_links, *(recipe.links if recipe else ())}))
    return settings.model_copy(update={"history": settings.history or bool(recipe), "history_links": links})


class LiveHistory:
    """Give `replica` to the scorer, publish `messages` with the batch, and then say what became of it."""

    def __init__(
        self, clients: Clients, settings: WorkerSettings, metrics: Metrics, session: Session
    ) -> None:
        self._clients, self._settings, self._metrics, self._session = clients, settings, metrics, session
        self._follower: Follower | None = None
        self.replica: Replica | None = None

    def start(self, stopping: Event) -> None:
        """Block until history is restored, and then follow it until `stopping` is set."""
        if self._settings.history:
            self._follower = Follower(self._clients, self._settings, self._metrics, stopping, self._is_leader)
            self._follower.catch_up()
            self._follower.start()
            self.replica = self._follower.replica

    def check_serves(self, scorer: Scorer) -> None:
        if with_history_of(scorer, self._settings) != self._settings:
            raise SettingError(
                f"model {scorer.name} needs history or links that this worker does not keep. Restart it, "
                f"or set {setting_name('history')} and {setting_name('history_links')} beforehand."
            )

    def check(self, is_joining: bool) -> None:
        """Raise what stopped the follower, or `OutageError` if it is too far behind to join the group."""
        if self._follower and self._follower.failure:
            raise self._follower.failure
        if self._follower and is_joining and not self._follower.is_current:
            raise OutageError("history has not caught up")

    def messages(self) -> list[Message]:
        topic, limits = self._settings.activity_topic, self._session.max_message_bytes
        return self.replica.messages(topic, limits[topic]) if self.replica else []

    def committed(self) -> None:
        if self.replica:
            self.replica.committed()

    def dropped(self) -> None:
        if self.replica:
            self.replica.dropped()

    def _is_leader(self) -> bool:
        return any(number == 0 for _, number in self._session.assignment or ())
