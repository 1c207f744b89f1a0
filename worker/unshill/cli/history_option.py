"""`--history FILE`: the site's other reviews, for the commands that read a file."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from unshill.cli.file_options import say

if TYPE_CHECKING:
    from unshill.files import FileOptions
    from unshill.records import Review

history_option = click.option(
    "--history",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    envvar="UNSHILL_HISTORY_FILE",
    help="An export of the site's other reviews. Each review sees those written before it. Can be repeated.",
)


def read_export(paths: Sequence[str], reading: FileOptions) -> list[Review]:
    from unshill.files import read_partly_labelled

    return read_partly_labelled(paths, reading, say) if paths else []
