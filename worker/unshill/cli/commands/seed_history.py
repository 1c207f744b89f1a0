"""`unshill seed-history`: an export in, so that a new deployment starts with a past."""

from typing import TYPE_CHECKING

import click

from unshill.cli.file_options import REVIEW_FILE, labelled_file_options
from unshill.cli.history_option import read_export
from unshill.cli.kafka_options import SettingsCommand

if TYPE_CHECKING:
    from unshill.files import FileOptions
    from unshill.stream.settings import HistoryTopicSettings


@click.command("seed-history", cls=SettingsCommand, settings="HistoryTopicSettings")
@click.argument("files", nargs=-1, required=True, type=REVIEW_FILE)
@labelled_file_options
def command(settings: HistoryTopicSettings, files: tuple[str, ...], reading: FileOptions) -> None:
    """Add an export's reviews to the workers' history.

    They are not scored, and no text or raw user id is sent. A label is taken if it has a labelled_at. Seed
    before the workers first start, oldest files first, with their key and their links. Repeating it
    doubles nothing, but brings back any erased reviewer who is still in the export.

    \b
    Examples:
      unshill seed-history export.parquet --history-key-file history.key
      unshill seed-history export.csv --history-key-file history.key --history-links device_id
    """
    from unshill.stream.clients import Clients
    from unshill.stream.history.writing import ActivityWriter

    writer = ActivityWriter(Clients(settings), settings)
    reviews = read_export(files, reading)
    writer.seed(reviews)
    click.echo(f"Added {len(reviews):,} reviews to {settings.activity_topic}.")
