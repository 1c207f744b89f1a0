"""`unshill demo`."""

import click

from unshill.cli.extras import needs_extra


@click.command("demo")
def command() -> None:
    """Train a model, stream reviews through it and show its flags.

    It needs no Kafka, data or network: the broker is embedded, and the reviews are model-written.

    \b
    Example:
      unshill demo
    """
    with needs_extra("demo"):
        from unshill.demo.tour import run_tour

    run_tour()
