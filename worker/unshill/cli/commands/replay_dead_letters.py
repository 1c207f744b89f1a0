"""`unshill replay-dead-letters`."""

from contextlib import closing
from typing import TYPE_CHECKING

import click

from unshill.cli.kafka_options import SettingsCommand
from unshill.errors import InputError

if TYPE_CHECKING:
    from unshill.stream.settings import GroupSettings


@click.command("replay-dead-letters", cls=SettingsCommand, settings="GroupSettings")
def command(settings: GroupSettings) -> None:
    """Send each dead letter back to its topic, once.

    Run it after fixing what made them fail. It remembers how far it got, so it is safe to interrupt and to
    run again. A record that fails again becomes a new dead letter.

    \b
    Example:
      unshill replay-dead-letters --bootstrap-servers kafka:9092
    """
    from unshill.stream.replay import Replay

    sent = skipped = 0
    with closing(Replay(settings)) as replay:
        try:
            for outcome in replay.run():
                sent, skipped = sent + outcome.sent, skipped + len(outcome.skipped)
                for (topic, partition, offset), why in outcome.skipped.items():
                    click.echo(f"Skipped offset {offset} of {topic}:{partition}: {why}.", err=True)
        finally:
            click.echo(f"Replayed {sent:,} dead letters.")
    if skipped:
        raise InputError(f"{skipped:,} dead letters could not be replayed, and will not be tried again")
