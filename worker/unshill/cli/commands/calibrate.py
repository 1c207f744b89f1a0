"""`unshill calibrate`: a bundle and a site's reviews in, a bundle with new thresholds out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshill.cli.bundle_options import FALSE_FLAG_RATE, POSITIVE, out_option, show_bundle
from unshill.cli.extras import needs_extra
from unshill.cli.file_options import REVIEW_FILE, labelled_file_options, say
from unshill.cli.history_option import history_option, read_export
from unshill.cli.model_option import MODEL, MODEL_HELP

if TYPE_CHECKING:
    from unshill.files import FileOptions


@click.command()
@click.argument("files", nargs=-1, required=True, type=REVIEW_FILE)
@click.option(
    "--model",
    type=MODEL,
    required=True,
    envvar="UNSHILL_MODEL",
    help=MODEL_HELP,
)
@out_option
@click.option(
    "--false-flag-rate",
    type=FALSE_FLAG_RATE,
    envvar="UNSHILL_FALSE_FLAG_RATE",
    help="The share of truthful reviews that may be flagged. [default: the bundle's]",
)
@click.option(
    "--flags-per-day",
    type=POSITIVE,
    envvar="UNSHILL_FLAGS_PER_DAY",
    help="Instead of a rate: the flags that the moderators can handle.",
)
@click.option(
    "--reviews-per-day",
    type=POSITIVE,
    envvar="UNSHILL_REVIEWS_PER_DAY",
    help="The site's traffic, where the files are a sample or have no dates.",
)
@history_option
@labelled_file_options
def command(
    files: tuple[str, ...], model: Path, out: Path, false_flag_rate: float | None,
    flags_per_day: float | None, reviews_per_day: float | None, history: tuple[str, ...],
    reading: FileOptions,
) -> None:  # fmt: skip
    """Set a bundle's thresholds on a site's own reviews.

    The reviews should be recent and typical. They need no labels: one without a label counts as truthful.

    \b
    Examples:
      unshill calibrate last-month.csv --model model --out tuned --false-flag-rate 0.005
      unshill calibrate last-month.csv --model model --out tuned --flags-per-day 40
    """
    if flags_per_day and false_flag_rate:
        raise click.UsageError("give --false-flag-rate or --flags-per-day, not both")
    if reviews_per_day and not flags_per_day:
        raise click.UsageError("--reviews-per-day goes with --flags-per-day")
    from unshill.files import read_partly_labelled

    with needs_extra("train"):
        from unshill_training.calibration import Budget, calibrate

    target = Budget(flags_per_day, reviews_per_day) if flags_per_day else false_flag_rate
    reviews = read_partly_labelled(files, reading, say)
    show_bundle(calibrate(model, reviews, out, target, read_export(history, reading)), out)
