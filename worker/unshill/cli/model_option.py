"""The options that name a model or a store."""

from pathlib import Path
from typing import Any, override

import click


class _Model(click.ParamType[Path]):
    """A bundle or a store, here or at a URL. The command gets a folder on this machine with the bundle."""

    name = "location"

    @override
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        from unshill.store.files import Files
        from unshill.store.opening import local_bundle

        assert ctx
        return ctx.with_resource(local_bundle(Files(value)))


MODEL = _Model()
MODEL_HELP = (
    "A bundle, or a model store for its version in use: a folder, or a URL such as s3://bucket/models."
)

store_option = click.option(
    "--store",
    "--model",
    metavar="LOCATION",
    required=True,
    envvar="UNSHILL_MODEL",
    show_envvar=True,
    help="The model store: a folder, or a URL such as s3://bucket/models.",
)
