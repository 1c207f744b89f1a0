"""What the worker, `seed-history` and `erase` need before they touch the history's topics."""

from kafka import KafkaAdminClient

from unshill.errors import SettingError
from unshill.stream.secret_files import read_secret
from unshill.stream.settings import HistoryTopicSettings, setting_name
from unshill.stream.topics import Use, check_topics

_SHORTEST_KEY = 16
_MAKE_KEY = "Make one with `openssl rand -hex 32 > history.key`, and give every worker the same file."


def read_key(settings: HistoryTopicSettings) -> bytes:
    name = setting_name("history_key_file")
    if not settings.history_key_file:
        raise SettingError(f"history needs a secret key in {name}. {_MAKE_KEY}")
    if len(key := read_secret(settings, "history_key_file").strip()) < _SHORTEST_KEY:
        raise SettingError(f"the key in {name} has fewer than {_SHORTEST_KEY} characters. {_MAKE_KEY}")
    return key.encode()


def other_key(settings: HistoryTopicSettings) -> SettingError:
    return SettingError(
        f"'{settings.activity_topic}' was written with another key than that in "
        f"{setting_name('history_key_file')}. Use that key, or start afresh on a new topic."
    )


def check_ordered(admin: KafkaAdminClient, uses: list[Use]) -> None:
    """Raise unless each topic can be used and has one partition, which gives all readers one order."""
    check_topics(admin, uses)
    for topic in admin.describe_topics([use.topic for use in uses]):
        if (count := len(topic["partitions"])) != 1:
            raise SettingError(
                f"'{topic['name']}' has {count} partitions, and history needs exactly one. "
                "Let `unshill create-topics` make it."
            )
