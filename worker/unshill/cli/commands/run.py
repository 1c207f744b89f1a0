"""`unshill run`."""

from typing import TYPE_CHECKING

import click

from unshill.cli.kafka_options import SettingsCommand

if TYPE_CHECKING:
    from unshill.stream.settings import WorkerSettings


@click.command("run", cls=SettingsCommand, settings="WorkerSettings")
def command(settings: WorkerSettings) -> None:
    """Score reviews from Kafka and publish the flags, until stopped.

    \b
    Examples:
      unshill run --model model
      unshill run --model model --bootstrap-servers kafka:9092 --input-pattern 'reviews-.*'
    """
    from unshill.stream.service import run_service

    raise SystemExit(run_service(settings))
