"""`unshill erase`: forget a reviewer."""

from typing import TYPE_CHECKING

import click

from unshill.cli.kafka_options import SettingsCommand

if TYPE_CHECKING:
    from unshill.stream.settings import HistoryTopicSettings


@click.command("erase", cls=SettingsCommand, settings="HistoryTopicSettings")
@click.argument("user_ids", nargs=-1, required=True)
def command(settings: HistoryTopicSettings, user_ids: tuple[str, ...]) -> None:
    """Erase reviewers from every worker's history.

    Running workers forget their reviews within seconds, and none restores them. docs/history.md lists the
    bytes that stay in Kafka until its retention.

    \b
    Examples:
      unshill erase 48213 --history-key-file history.key
    """
    from unshill.stream.clients import Clients
    from unshill.stream.history.writing import ActivityWriter

    ActivityWriter(Clients(settings), settings).erase(user_ids)
    click.echo(f"Wrote {len(user_ids):,} erasures to {settings.activity_topic}.")
