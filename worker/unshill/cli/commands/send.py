"""`unshill send`."""

from typing import TYPE_CHECKING

import click

from unshill.cli.file_options import REVIEW_FILE, file_options, streamed_reviews
from unshill.cli.kafka_options import SettingsCommand
from unshill.errors import SettingError

if TYPE_CHECKING:
    from unshill.files import FileOptions
    from unshill.stream.settings import TopicSettings


@click.command("send", cls=SettingsCommand, settings="TopicSettings")
@click.argument("file", type=REVIEW_FILE)
@file_options
def command(settings: TopicSettings, file: str, reading: FileOptions) -> None:
    """Put a file's reviews on the input topic.

    FILE is anything that `unshill score` reads, or - for stdin. Of several input topics, the first is used.
    A row that cannot be used is reported, the others are still sent, and the exit code is 3.

    \b
    Examples:
      unshill send new.csv
      unshill send new.jsonl --bootstrap-servers kafka:9092 --input-topics reviews-uk
    """
    from unshill.stream.clients import Clients
    from unshill.stream.sending import send_reviews
    from unshill.stream.settings import setting_name

    if settings.input_pattern:
        raise SettingError(f"name the topic in {setting_name('input_topics')}, in place of a pattern")
    sent = 0
    with streamed_reviews(file, reading) as reviews:
        try:
            for count in send_reviews(Clients(settings), settings, reviews):
                sent += count
        except BaseException:
            if sent:
                click.echo(f"The first {sent:,} reviews were sent.", err=True)
            raise
        click.echo(f"Sent {sent:,} reviews to {settings.input_topics[0]}.")
