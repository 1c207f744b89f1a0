"""`unshill campaigns`: flags in, the groups that they form out."""

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

import click

from unshill.cli.file_options import say
from unshill.cli.kafka_options import SettingsCommand
from unshill.errors import InputError

if TYPE_CHECKING:
    from unshill.history.campaigns import Campaign
    from unshill.records import Verdict
    from unshill.stream.settings import TopicSettings

_IDS_SHOWN = 5


@click.command("campaigns", cls=SettingsCommand, settings="TopicSettings")
@click.argument("verdicts", type=click.File("rb"), required=False)
@click.option("--top", type=click.IntRange(0), default=50, help="How many groups to list. 0 lists all.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "jsonl"]),
    default="table",
    help="jsonl has every review id of each group.",
)
def command(settings: TopicSettings, verdicts: BinaryIO | None, top: int, output_format: str) -> None:
    """List the groups of copies and the bursts, largest first.

    VERDICTS is what `unshill score` wrote, or - for stdin. Without it, the flagged topic is read.

    \b
    Examples:
      unshill campaigns --bootstrap-servers kafka:9092
      unshill score new.csv --model model | unshill campaigns - --format jsonl --top 0
    """
    from unshill.history.campaigns import find_campaigns
    from unshill.stream.clients import Clients
    from unshill.stream.history.flags import flag_values

    campaigns = find_campaigns(_parsed(verdicts or flag_values(Clients(settings), settings)))
    shown = campaigns[: top or None]
    if shown and output_format == "table":
        click.echo(f"{'REVIEWS':>7}  {'FLAGGED':>7}  {'GROUP':<20}  REVIEW IDS")
    for campaign in shown:
        click.echo(_line(campaign) if output_format == "table" else json.dumps(campaign.as_json()))
    say(f"{len(shown):,} of {len(campaigns):,} groups" if campaigns else "no flag belongs to a group")


def _parsed(values: Iterable[bytes]) -> Iterator[Verdict]:
    from pydantic import ValidationError

    from unshill.records import Verdict

    good = bad = 0
    for value in filter(bytes.strip, values):
        try:
            yield Verdict.model_validate_json(value)
            good += 1
        except ValidationError:
            bad += 1
    if bad and not good:
        raise InputError("these are not verdicts: give the JSON lines that `unshill score` wrote")
    if bad:
        say(f"skipped {bad:,} records that are not verdicts")


def _line(campaign: Campaign) -> str:
    """Ids come from reviews, so nothing in them may reach the terminal as a control code."""
    ids = [str(review_id) for review_id in campaign.reviews]
    listed = ", ".join(ids[:_IDS_SHOWN]) + ", ..." * (len(ids) > _IDS_SHOWN)
    line = f"{len(ids):>7,}  {len(campaign.flagged):>7,}  {campaign.group_id:<20}  {listed}"
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in line)
