"""`unshill create-topics`."""

from typing import TYPE_CHECKING

import click

from unshill.cli.kafka_options import SettingsCommand

if TYPE_CHECKING:
    from unshill.stream.settings import TopicSettings


@click.command("create-topics", cls=SettingsCommand, settings="TopicSettings")
@click.option(
    "--partitions",
    type=click.IntRange(1, 10_000),
    default=6,
    envvar="UNSHILL_PARTITIONS",
    show_envvar=True,
    help="Partitions of each new topic. The input's are the most workers that can share it.",
)
@click.option(
    "--replication-factor",
    type=click.IntRange(1),
    envvar="UNSHILL_REPLICATION_FACTOR",
    show_envvar=True,
    help="Copies of each partition. Default: 3, or as many as there are brokers.",
)
@click.option(
    "--retention-days",
    type=click.IntRange(1, 36_500),
    default=30,
    envvar="UNSHILL_RETENTION_DAYS",
    show_envvar=True,
    help="How long each new topic keeps its records.",
)
def command(
    settings: TopicSettings, partitions: int, replication_factor: int | None, retention_days: int
) -> None:
    """Create every missing topic. Existing ones are left as they are.

    \b
    Examples:
      unshill create-topics
      unshill create-topics --bootstrap-servers kafka:9092 --partitions 12
    """
    from unshill.stream.clients import Clients
    from unshill.stream.topics import create_topics

    with Clients(settings).admin() as admin:
        outcomes = create_topics(admin, settings, partitions, replication_factor, retention_days)
    for topic, was_created in outcomes.items():
        click.echo(f"{topic}: {'created' if was_created else 'exists'}")
