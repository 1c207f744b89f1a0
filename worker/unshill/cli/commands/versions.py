"""`unshill versions`."""

import click

from unshill.cli.model_option import store_option


@click.command()
@store_option
def command(store: str) -> None:
    """List a store's models, and how the last retraining went.

    \b
    Example:
      unshill versions --store s3://reviews/models
    """
    from unshill.store.files import Files
    from unshill.store.opening import existing_pointer
    from unshill.store.report import read_report
    from unshill.store.versions import list_versions

    files = Files(store)
    pointer = existing_pointer(files)
    if pointer.is_damaged:
        click.echo("The pointer is damaged, and `unshill rollback` repairs it. The last good one says:")
    if move := pointer.move:
        click.echo(f"{move.lineage[0]}  in use since {move.at:%Y-%m-%d %H:%M %Z}, by {move.action}")
    for steps, name in enumerate(pointer.lineage[1:], 1):
        click.echo(f"{name}  {steps} back")
    for name in list_versions(files):
        if name not in pointer.lineage:
            click.echo(f"{name}  stored")
    if pointer.is_held:
        click.echo(
            "\nAfter the rollback, `unshill retrain` promotes nothing until you run `unshill promote`."
        )
    if report := read_report(files):
        click.echo(f"\nLast retraining, {report.finished_at:%Y-%m-%d %H:%M %Z}: {report.why}")
