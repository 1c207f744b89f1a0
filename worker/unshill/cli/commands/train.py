"""`unshill train`: labelled reviews in, a bundle out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshill.cli.bundle_options import FALSE_FLAG_RATE, out_option, show_bundle
from unshill.cli.extras import needs_extra
from unshill.cli.file_options import REVIEW_FILE, labelled_file_options, say

if TYPE_CHECKING:
    from unshill.files import FileOptions


@click.command()
@click.argument("files", nargs=-1, required=True, type=REVIEW_FILE)
@out_option
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    envvar="UNSHILL_SEED",
    help="The same reviews and seed give the same bundle.",
)
@click.option(
    "--false-flag-rate",
    type=FALSE_FLAG_RATE,
    default=0.01,
    envvar="UNSHILL_FALSE_FLAG_RATE",
    help="The share of truthful reviews that may be flagged.",
)
@click.option(
    "--word-vectors",
    envvar="UNSHILL_WORD_VECTORS",
    help="What HACNN starts from: a word2vec or GloVe file, a Hugging Face model to distil, or 'none'. "
    "[default: sentence-transformers/all-MiniLM-L6-v2]",
)
@labelled_file_options
def command(files: tuple[str, ...], out: Path, reading: FileOptions, **given: object) -> None:
    """Train a model on labelled reviews.

    FILES are CSV, TSV, JSON, JSON Lines, Parquet or xlsx, compressed or not, or - for stdin.

    \b
    Examples:
      unshill train labelled.csv --out model
      unshill train 2025.parquet 2026.parquet --out model --deceptive-label 1 --false-flag-rate 0.005
    """
    from unshill.files import read_labelled

    with needs_extra("train"):
        from unshill_training.progress import bars
        from unshill_training.recipe import train
        from unshill_training.settings import TrainingSettings

    settings = TrainingSettings.model_validate(
        {name: value for name, value in given.items() if value is not None}
    )
    show_bundle(train(read_labelled(files, reading, say), out, settings, bars), out)
