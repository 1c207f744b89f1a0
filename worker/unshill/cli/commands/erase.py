"""`unshill erase`: forget a reviewer."""

from typing import TYPE_CHECKING

import click

from unshill.cli.kafka_options import SettingsCommand
from unshill.errors import SettingError

if TYPE_CHECKING:
    from unshill.stream.settings import HistoryTopicSettings


@click.command("erase", cls=SettingsCommand, settings="HistoryTopicSettings")
@click.argument("user_ids", nargs=-1, required=True)
@click.option(
    "--store",
    "--model",
    metavar="LOCATION",
    envvar="UNSHILL_MODEL",
    show_envvar=True,
    help="The model store, whose rows for retraining are erased too.",
)
def command(settings: HistoryTopicSettings, user_ids: tuple[str, ...], store: str | None) -> None:
    """Erase reviewers from every worker's history, and from the model store.

    Running workers forget their reviews within seconds, and none restores them. docs/history.md lists the
    bytes that stay in Kafka until its retention.

    \b
    Examples:
      unshill erase 48213 --history-key-file history.key --store s3://reviews/models
    """
    from unshill.stream.clients import Clients
    from unshill.stream.history.writing import ActivityWriter

    if _erase_stored(store, user_ids) and not (settings.history or settings.history_key_file):
        click.echo("No history was erased, since there is no --history-key-file.")
        return
    ActivityWriter(Clients(settings), settings).erase(user_ids)
    click.echo(f"Wrote {len(user_ids):,} erasures to {settings.activity_topic}.")


def _erase_stored(store: str | None, user_ids: tuple[str, ...]) -> bool:
    """Return whether there is a store. UNSHILL_MODEL may name a plain bundle, which keeps no rows."""
    from unshill.bundle import MANIFEST_FILE
    from unshill.store.erasure import erase_reviewers
    from unshill.store.files import Files
    from unshill.store.opening import is_store

    if not store or MANIFEST_FILE in (files := Files(store)).names(""):
        click.echo("No rows for retraining were erased, since there is no --store.")
        return False
    if not is_store(files):
        raise SettingError(f"--store: {files.location} is not a model store")
    click.echo(f"Erased {erase_reviewers(files, user_ids):,} reviews from {files.location}.")
    return True
