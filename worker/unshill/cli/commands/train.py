"""`unshill train`: reviews in, a bundle out."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshill.cli.bundle_options import out_option, show_bundle
from unshill.cli.extras import needs_extra
from unshill.cli.file_options import REVIEW_FILE, labelled_file_options, say
from unshill.cli.history_option import history_option, read_export
from unshill.cli.training_options import training_options

if TYPE_CHECKING:
    from unshill.files import FileOptions
    from unshill_training.settings import TrainingSettings


@click.command()
@click.argument("files", nargs=-1, required=True, type=REVIEW_FILE)
@out_option
@click.option(
    "--unlabelled",
    is_flag=True,
    envvar="UNSHILL_UNLABELLED",
    help="Need no labels, and write a starter bundle that flags only copies and bursts.",
)
@history_option
@training_options
@labelled_file_options
def command(
    files: tuple[str, ...], out: Path, unlabelled: bool, history: tuple[str, ...], settings: TrainingSettings,
    reading: FileOptions,
) -> None:  # fmt: skip
    """Train a model on labelled reviews, or a starter model on unlabelled ones.

    FILES are CSV, TSV, JSON, JSON Lines, Parquet or xlsx, compressed or not, or - for stdin. If they are only
    a sample of the site's reviews, give the rest as --history, or set --history-signal off.

    \b
    Examples:
      unshill train labelled.csv --out model
      unshill train 2025.parquet 2026.parquet --out model --deceptive-label 1 --false-flag-rate 0.005
      unshill train export.csv --unlabelled --out starter --links device_id
    """
    if settings.history_signal == "off" and (unlabelled or history or settings.links):
        raise click.UsageError(
            "--unlabelled, --history and --links need history, but --history-signal is off"
        )
    from unshill.files import read_labelled

    with needs_extra("train"):
        from unshill_training.history.starter import train_starter
        from unshill_training.progress import bars
        from unshill_training.recipe import train

    if unlabelled:
        reading = replace(reading, columns={**reading.columns, "label": (), "labelled_at": ()})
        manifest = train_starter(read_export(files, reading), out, settings, read_export(history, reading))
        say("This is a starter bundle: it flags only copies and bursts, and its score is not a probability.")
    else:
        rows = read_labelled(files, reading, say)
        manifest = train(rows, out, settings, bars, export=read_export(history, reading))
    show_bundle(manifest, out)
