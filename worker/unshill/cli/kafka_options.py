"""Make a flag and an UNSHILL_* variable of each field of a model in `unshill.stream.settings`."""

import re
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, override

import click
from click.core import ParameterSource

from unshill.errors import SettingError

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError
    from pydantic.fields import FieldInfo


class SettingsCommand(click.Command):
    """Use as `@click.command(cls=SettingsCommand, settings="WorkerSettings")`; the function gets `settings`.

    The model is named rather than imported, so that `unshill --help` does not wait for pydantic.
    """

    def __init__(self, *args: Any, settings: str, **kwargs: Any) -> None:  # noqa: ANN401
        super().__init__(*args, **kwargs)
        self._model_name = settings

    @cached_property
    def model(self) -> type[BaseModel]:
        model: type[BaseModel] = getattr(import_module("unshill.stream.settings"), self._model_name)
        return model

    @cached_property
    def _options(self) -> list[click.Parameter]:
        fields = sorted(self.model.model_fields.items(), key=lambda item: not item[1].is_required())
        return [_option(name, field) for name, field in fields]

    @override
    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        own = super().get_params(ctx)
        return [*own[:-1], *self._options, own[-1]]  # The last is --help.

    @override
    def invoke(self, ctx: click.Context) -> object:
        from pydantic import ValidationError

        values = {name: ctx.params.pop(name) for name in self.model.model_fields}
        given = {
            name: value
            for name, value in values.items()
            if ctx.get_parameter_source(name) != ParameterSource.DEFAULT
        }
        try:
            ctx.params["settings"] = self.model.model_validate(given)
        except ValidationError as error:
            raise SettingError(_describe(error)) from None
        return super().invoke(ctx)


def _option(name: str, field: FieldInfo) -> click.Option:
    default = None if field.is_required() else field.default
    shown: dict[str, Any] = {}  # To click, a default of None would count as a value for a required option.
    if default is not None:
        shown["default"] = ",".join(default) if isinstance(default, tuple) else default
    choices = _choices(field.annotation)
    kind = re.search(r"(file|url|seconds|port|topics|topic|pattern)$", name)
    return click.Option(
        [f"--{name.replace('_', '-')}"],
        envvar=f"UNSHILL_{name.upper()}",
        show_envvar=True,
        type=click.Choice(choices, case_sensitive=False) if choices else str,
        metavar=f"[{'|'.join(choices)}]" if choices else kind and kind[0].upper(),
        required=field.is_required(),
        help=field.description,
        **shown,
    )


def _choices(annotation: object) -> list[str]:
    annotation = getattr(annotation, "__value__", annotation)
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _describe(error: ValidationError) -> str:
    from unshill.stream.settings import setting_name

    problems: dict[str, str] = {}
    for problem in error.errors(include_input=False):
        where = f"{setting_name(str(problem['loc'][0]))}: " if problem["loc"] else ""
        problems.setdefault(where, problem["msg"].removeprefix("Value error, "))
    return "; ".join(where + message for where, message in problems.items())
