"""The `unshill` command. Each module in `commands` defines one subcommand, called `command`."""

import errno
import pkgutil
from importlib import import_module
from typing import override

import click

from unshill.cli import commands
from unshill.cpu_limit import limit_thread_pools
from unshill.errors import UnshillError


class _Commands(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        return command

    @override
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UnshillError as error:
            failure = click.ClickException(str(error))
            failure.exit_code = error.exit_code  # type: ignore[misc]
            raise failure from None
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise click.ClickException(
                f"cannot write {error.filename or 'the output'}: {error.strerror}"
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="unshill")
def main() -> None:
    """Catch deceptive reviews as they are posted.

    \b
    Examples:
      unshill demo
      unshill train labelled.csv --out model
      unshill score new.csv --model model
      unshill run --model model --bootstrap-servers kafka:9092
    """
    limit_thread_pools()
