"""What the commands that write a bundle have in common."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

import click

from unshill.cli.file_options import say

if TYPE_CHECKING:
    from unshill.manifest import Manifest


class _FiniteRange(click.FloatRange):
    @override
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


FALSE_FLAG_RATE = _FiniteRange(0, 0.5, min_open=True, max_open=True)
POSITIVE = _FiniteRange(0, min_open=True)

out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    envvar="UNSHILL_OUT",
    help="A new or empty folder for the bundle.",
)


def show_bundle(manifest: Manifest, out: Path) -> None:
    """The closing summary. Held-out figures belong to training's thresholds, so calibration shows none."""
    from unshill_training.model_card import held_out_figures, rule_figures, threshold_figures

    calibration = manifest.calibration
    click.echo(f"Wrote bundle {manifest.name} to {out}")
    if manifest.held_out and not calibration.calibrated_from:
        _show("Held-out figures", held_out_figures(manifest.held_out))
    _show(
        f"For a rate of {100 * calibration.false_flag_rate:.3g}% on {calibration.basis}",
        threshold_figures(manifest),
    )
    if manifest.history:
        _show("Flagged by rule, from", rule_figures(manifest.history))
    for warning in calibration.warnings:
        say(f"Warning: {warning}")


def _show(heading: str, figures: dict[str, str]) -> None:
    click.echo(f"\n{heading}")
    for name, value in figures.items():
        click.echo(f"  {name:<32} {value}")
