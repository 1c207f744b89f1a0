"""`unshill evaluate`: measure a bundle, or the training recipe, on labelled reviews."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from unshill.cli.extras import needs_extra
from unshill.cli.file_options import REVIEW_FILE, labelled_file_options, say
from unshill.cli.history_option import history_option, read_export
from unshill.cli.model_option import MODEL
from unshill.cli.training_options import TRAINING_OPTIONS, training_options
from unshill.errors import SettingError

if TYPE_CHECKING:
    from unshill.files import FileOptions
    from unshill_training.settings import TrainingSettings

_SPLIT_USES = {
    "random": {"folds"},
    "time": {"test_share"},
    "group": {"folds", "by"},
    "fold": {"by"},
    "domain": {"by", "train_on"},
}
_SPLIT_OPTIONS = set().union(*_SPLIT_USES.values())


def _output(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Checked before any work, since cross-validation can take an hour."""
    if path and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)) and str(path) != "-":
        raise click.BadParameter(f"there is no folder {path.parent} that can be written to")
    return path


@click.command()
@click.argument("files", nargs=-1, required=True, type=REVIEW_FILE)
@click.option(
    "--model",
    metavar="LOCATION",
    envvar="UNSHILL_MODEL",
    help="The bundle or store to measure. Without one, the training recipe is cross-validated.",
)
@click.option(
    "--split",
    type=click.Choice(list(_SPLIT_USES)),
    default="random",
    help="How to cross-validate: in random folds, on the newest reviews, with groups kept whole, in a "
    "column's folds, or from one domain to another.",
)
@click.option("--folds", type=click.IntRange(2, 30), default=5, help="Folds of a random or group split.")
@click.option(
    "--by", metavar="COLUMN", help="The column of groups, folds or domains. Default: user_id, fold or domain."
)
@click.option(
    "--train-on", multiple=True, metavar="DOMAIN", help="Train only on this domain. Can be repeated."
)
@click.option(
    "--test-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.2,
    help="The share of reviews that a split by time tests.",
)
@click.option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path),
    callback=_output,
    help="Write every figure to this file, or to stdout for -.",
)
@click.option(
    "--html",
    "html_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_output,
    help="Write a report with curves, topics and the worst mistakes to this file.",
)
@history_option
@training_options
@labelled_file_options
def command(
    files: tuple[str, ...],
    model: str | None,
    json_file: Path | None,
    html_file: Path | None,
    history: tuple[str, ...],
    settings: TrainingSettings,
    reading: FileOptions,
    **split: Any,  # noqa: ANN401
) -> None:
    """Measure a model, or cross-validate training, on labelled reviews.

    \b
    Examples:
      unshill evaluate held-out.csv --model model --html report.html
      unshill evaluate labelled.csv --split time --json figures.json
      unshill evaluate labelled.csv --split domain --by category --train-on hotel
    """
    from unshill.files import read_labelled

    with needs_extra("train"):
        from unshill_training.evaluation.report import html_report
        from unshill_training.evaluation.splitting import Splitting
        from unshill_training.evaluation.studies import study_bundle, study_recipe
        from unshill_training.evaluation.terminal import print_summary

    source = ", ".join(
        "stdin" if file == "-" else click.format_filename(file, shorten=True) for file in files
    )
    if model and not _yields_to_a_split():
        _refuse("--model", {"split", *_SPLIT_OPTIONS, *TRAINING_OPTIONS} - {"seed"})
        bundle = MODEL.convert(model, None, click.get_current_context())
        rows, export = read_labelled(files, reading, say), read_export(history, reading)
        summary, outcomes = study_bundle(bundle, rows, export, source, settings.seed, say)
    else:
        _refuse(f"--split {split['split']}", _SPLIT_OPTIONS - _SPLIT_USES[split["split"]])
        rows, export = read_labelled(files, reading, say), read_export(history, reading)
        summary, outcomes = study_recipe(rows, export, source, Splitting(**split), settings, say)
    print_summary(summary, stderr=str(json_file) == "-")
    if json_file:
        _write(json_file, summary.model_dump_json(indent=2) + "\n")
    if html_file:
        _write(html_file, html_report(summary, outcomes))


def _is_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


def _yields_to_a_split() -> bool:
    """UNSHILL_MODEL may be set for the worker's sake, by someone who now asks for cross-validation."""
    return not _is_typed("model") and any(map(_is_typed, ("split", *_SPLIT_OPTIONS)))


def _refuse(choice: str, unused: set[str]) -> None:
    if typed := sorted(f"--{name.replace('_', '-')}" for name in unused if _is_typed(name)):
        raise SettingError(f"{choice} does not use {' or '.join(typed)}")


def _write(path: Path, text: str) -> None:
    try:
        with click.open_file(path, "wb") as file:
            file.write(text.encode())
    except OSError as error:
        raise SettingError(f"cannot write {path}: {error.strerror}") from None
