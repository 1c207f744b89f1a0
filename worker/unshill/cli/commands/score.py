"""`unshill score`: a file of reviews in, a verdict for each out."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshill.cli.file_options import REVIEW_FILE, file_options, say, streamed_reviews

if TYPE_CHECKING:
    from unshill.files import FileOptions


@click.command()
@click.argument("file", type=REVIEW_FILE)
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    required=True,
    envvar="UNSHILL_MODEL",
    help="The bundle's folder.",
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
@file_options
def command(file: str, model: Path, output_format: str, only_flagged: bool, reading: FileOptions) -> None:
    """Write a verdict for each review in a file.

    FILE is CSV, TSV, JSON, JSON Lines, Parquet or xlsx, compressed or not, or - for stdin. Verdicts go to
    stdout in the file's order, and labels are ignored. A row that cannot be used is reported on stderr, the
    others are still scored, and the exit code is 3.

    \b
    Examples:
      unshill score new.csv --model model > verdicts.jsonl
      unshill score new.xlsx --model model --format csv --only-flagged > flags.csv
      unshill score export.csv --model model --column text=Pros --column text=Cons
    """
    from unshill.files.verdict_csv import VerdictCsv
    from unshill.files.verdict_lines import json_lines
    from unshill.scorer import Scorer, batches

    scorer = Scorer.load(model)
    table = VerdictCsv() if output_format == "csv" else None
    decisions: Counter[str] = Counter()
    with streamed_reviews(file, reading) as reviews:
        for batch in batches(reviews):
            assessment = scorer.assess(batch)
            rows = assessment.flagged.nonzero()[0].tolist() if only_flagged else list(range(len(batch)))
            verdicts = assessment.verdicts(rows)
            if table:
                sys.stdout.buffer.write(
                    table.encode([batch[row] for row in rows], verdicts, assessment.signals)
                )
            else:
                sys.stdout.buffer.write(json_lines(verdicts))
            sys.stdout.buffer.flush()
            decisions.update(
                all=len(batch), flag=assessment.flagged.sum(), abstain=assessment.abstained.sum()
            )
        if decisions:
            say("{all:,} reviews: {flag:,} flagged, {abstain:,} not judged".format_map(decisions))
