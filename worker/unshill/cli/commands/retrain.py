"""`unshill retrain`."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from unshill.cli.bundle_options import FALSE_FLAG_RATE
from unshill.cli.extras import needs_extra
from unshill.cli.file_options import REVIEW_FILE, labelled_file_options, say
from unshill.cli.history_option import read_export
from unshill.cli.kafka_options import SettingsCommand
from unshill.cli.model_option import store_option

if TYPE_CHECKING:
    from unshill.files import FileOptions
    from unshill.scorer import Scorer
    from unshill.store.report import Report
    from unshill.stream.settings import TopicSettings

type _Command = Callable[..., Any]

_DAYS = click.IntRange(1, 36_500)


def _option(flag: str, **attributes: Any) -> Callable[[_Command], _Command]:  # noqa: ANN401
    variable = f"UNSHILL_{flag[2:].replace('-', '_').upper()}"
    return click.option(flag, envvar=variable, show_envvar=True, **attributes)


@click.command("retrain", cls=SettingsCommand, settings="TopicSettings")
@click.argument("exports", nargs=-1, type=REVIEW_FILE)
@store_option
@_option("--min-new-labels", type=click.IntRange(0), default=200, help="With fewer, there is nothing to do.")
@_option("--wait-days", type=_DAYS, default=180, help="How long a flag or audit row waits for its label.")
@_option("--keep-days", type=_DAYS, default=730, help="How long a labelled row is kept.")
@_option(
    "--sampling-probability",
    type=click.FloatRange(0, 1, min_open=True),
    help="The chance that a review had of being in EXPORTS, if they are a fair sample: 1 for all reviews "
    "of a period. Without it, their rows are learnt from, but set no threshold and decide no promotion.",
)
@_option(
    "--history-from",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="An export of the site's other reviews, which gives EXPORTS their history. Can be repeated.",
)
@_option(
    "--false-flag-rate",
    type=FALSE_FLAG_RATE,
    help="The share of truthful reviews that may be flagged. Default: that of the model in use.",
)
@_option("--word-vectors", help="As for `train`. Default: those of the model in use.")
@_option(
    "--history-signal",
    type=click.Choice(["auto", "off"]),
    default="auto",
    help="auto learns from history if the workers keep it.",
)
@labelled_file_options
def command(
    exports: tuple[str, ...], store: str, min_new_labels: int, wait_days: int, keep_days: int,
    sampling_probability: float | None, history_from: tuple[str, ...], reading: FileOptions,
    settings: TopicSettings, **training: object,
) -> None:  # fmt: skip
    """Learn from moderators' labels, and promote the new model if it is no worse.

    It reads the labels, flagged and audit topics, or instead EXPORTS of labelled reviews, and trains on
    those and on what earlier runs have kept in the store. A refused candidate is no error.

    \b
    Examples:
      unshill retrain --store s3://reviews/models --bootstrap-servers kafka:9092
      unshill retrain march.csv --store models --sampling-probability 0.05
    """
    if not exports and (sampling_probability or history_from):
        raise click.UsageError("--sampling-probability and --history-from go with EXPORTS")
    from unshill.files import read_labelled
    from unshill.store.files import Files

    with needs_extra("train"):
        from unshill_training.progress import bars
        from unshill_training.retraining.arrivals import Arrivals, Offsets
        from unshill_training.retraining.exports import exported_cases
        from unshill_training.retraining.job import RetrainSettings, retrain
        from unshill_training.retraining.topics import Topics

    def source(offsets: Offsets, in_use: Scorer) -> Arrivals:
        if not exports:
            return Topics(settings).arrivals(offsets)
        # A bare row number would take the labels of the live review that has it as its id.
        rows = read_labelled(exports, reading, say, numbered_by_file=True)
        others = read_export(history_from, reading)
        return Arrivals(
            exported=exported_cases(rows, sampling_probability, others, in_use, datetime.now(UTC))
        )

    given = {name: value for name, value in training.items() if value is not None}
    _show(retrain(Files(store), source, RetrainSettings(min_new_labels, wait_days, keep_days, given), bars))


def _show(report: Report) -> None:
    labels = report.labels
    click.echo(f"{labels.joined:,} labelled rows, {labels.new:,} of them new.")
    if labels.unmatched:
        click.echo(f"{labels.unmatched:,} labels match no flag, audit row or export.")
    if labels.invalid:
        click.echo(f"Skipped {labels.invalid:,} messages that hold no usable label or review.")
    if report.candidate and report.in_use:
        click.echo(f"\n{f'On {report.held_out_rows:,} held-out rows':<28}   AUC  recall  false flags")
        for role, own in (("candidate", report.candidate), ("in use", report.in_use)):
            click.echo(
                f"  {role:<10} {own.model:<15}{own.auc:6.3f}{own.recall:8.1%}{own.false_flag_rate:13.2%}"
            )
        click.echo()
    for warning in report.warnings:
        say(f"Warning: {warning}")
    click.echo(report.why)
