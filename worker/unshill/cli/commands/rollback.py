"""`unshill rollback`."""

import click

from unshill.cli.model_option import store_option


@click.command()
@store_option
def command(store: str) -> None:
    """Return to the model that was in use before.

    Run it again to go further back. From now on `retrain` stores its models without promoting them, until
    you next run `promote`.

    \b
    Example:
      unshill rollback --store s3://reviews/models
    """
    from unshill.store.files import Files
    from unshill.store.moves import roll_back

    name = roll_back(Files(store))
    click.echo(
        f"{name} is in use again. `unshill retrain` promotes nothing until you next run `unshill promote`."
    )
