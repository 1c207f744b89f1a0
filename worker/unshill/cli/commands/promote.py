"""`unshill promote`."""

import click

from unshill.cli.model_option import store_option


@click.command()
@click.argument("bundle")
@store_option
def command(bundle: str, store: str) -> None:
    """Put a model in use. Workers switch to it without a restart.

    BUNDLE is a bundle's folder, which is copied into the store, or the name of a version that is there.
    The first promotion creates the store. After a rollback, any promotion lets `retrain` promote again.

    \b
    Examples:
      unshill promote model --store s3://reviews/models
      unshill promote 3f9a1c07be52 --store s3://reviews/models
    """
    from unshill.store.files import Files
    from unshill.store.moves import promote

    name, before = promote(Files(store), bundle)
    click.echo(f"{name} is in use" + (f", in place of {before}." if before and before != name else "."))
