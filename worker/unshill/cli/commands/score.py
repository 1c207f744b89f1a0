"""`unshill score`: a file of reviews in, a verdict for each out."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshill.cli.file_options import REVIEW_FILE, labelled_file_options, say, streamed_reviews
from unshill.cli.history_option import history_option, read_export
from unshill.cli.model_option import MODEL, MODEL_HELP

if TYPE_CHECKING:
    from unshill.files import FileOptions


@click.command()
@click.argument("file", type=REVIEW_FILE)
@click.option(
    "--model",
    type=MODEL,
    required=True,
    envvar="UNSHILL_MODEL",
    help=MODEL_HELP,
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["jsonl", "csv"]),
    default="jsonl",
    envvar="UNSHILL_FORMAT",
    help="jsonl is one verdict a line. csv is for moderators, with each review beside its verdict.",
)
@click.option("--only-flagged", is_flag=True, envvar="UNSHILL_ONLY_FLAGGED", help="Write only the flags.")
@history_option
@labelled_file_options
def command(
    file: str,
    model: Path,
    output_format: str,
    only_flagged: bool,
    history: tuple[str, ...],
    reading: FileOptions,
) -> None:
    """Write a verdict for each review in a file.

    FILE is CSV, TSV, JSON, JSON Lines, Parquet or xlsx, compressed or not, or - for stdin. Verdicts go to
    stdout in the file's order, and labels are ignored. A row that cannot be used is reported on stderr, the
    others are still scored, and the exit code is 3.

    A model that uses history scores a file in order of time, and stdin as it comes. The options for labels
    are for --history, whose labels count from their labelled_at on.

    \b
    Examples:
      unshill score new.csv --model model > verdicts.jsonl
      unshill score new.xlsx --model model --format csv --only-flagged > flags.csv
      unshill score new.csv --model model --history last-year.parquet
      unshill score export.csv --model model --column text=Pros --column text=Cons
    """
    from unshill.files.verdict_csv import VerdictCsv
    from unshill.files.verdict_lines import json_lines
    from unshill.files.verdict_order import judged_batches
    from unshill.scorer import Scorer

    scorer = Scorer.load(model)
    if history and not scorer.uses_history:
        say("--history is not read, since this model was trained without history")
    past = scorer.replay(read_export(history, reading)) if scorer.uses_history else None
    table = VerdictCsv() if output_format == "csv" else None
    decisions: Counter[str] = Counter()
    with streamed_reviews(file, reading) as reviews:
        for part in judged_batches(scorer, reviews, past, only_flagged, in_time=bool(past) and file != "-"):
            sys.stdout.buffer.write(
                table.encode(part.reviews, part.verdicts, part.signals)
                if table
                else json_lines(part.verdicts)
            )
            sys.stdout.buffer.flush()
            decisions.update(part.decisions)
        if decisions:
            say("{all:,} reviews: {flag:,} flagged, {abstain:,} not judged".format_map(decisions))
