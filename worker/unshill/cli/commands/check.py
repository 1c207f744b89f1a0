"""`unshill check`: test the worker's settings before it runs."""

from typing import TYPE_CHECKING

import click

from unshill.cli.kafka_options import SettingsCommand

if TYPE_CHECKING:
    from unshill.stream.settings import WorkerSettings

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("check", cls=SettingsCommand, settings="WorkerSettings")
@click.option(
    "--records",
    type=click.IntRange(0, 100),
    default=3,
    envvar="UNSHILL_RECORDS",
    show_envvar=True,
    help="How many of the newest records to show. They hold review text, so use 0 where output is logged.",
)
def command(settings: WorkerSettings, records: int) -> None:
    """Test the settings of `unshill run`, and change nothing.

    It tries the model, the schema registry, the brokers and the login, the topics, transactions and the
    group. Then it shows how the newest records would be mapped and scored. The exit code is 0, or that of
    the first failure.

    \b
    Examples:
      unshill check --model model
      unshill check --model model --input-topics shop.reviews --field-map review_id=id,text=body
    """
    from unshill.check.steps import Check
    from unshill.logs import configure_logs

    configure_logs(settings.log_level)
    exit_code = 0
    for finding in Check(settings).run(records):
        level = click.style(f"{finding.level:<8}", fg=_COLOURS[finding.level])
        click.echo(f"{level}{finding.subject:<9}" + finding.message.replace("\n", "\n" + " " * 17))
        exit_code = exit_code or finding.exit_code
    raise click.exceptions.Exit(exit_code)
