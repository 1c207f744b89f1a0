"""Rewrite the files in this folder that come from the code: `python docs/generate.py`."""

import json
from collections import defaultdict
from pathlib import Path

import click
from pydantic import BaseModel

from unshill.cli import main
from unshill.errors import UnshillError
from unshill.records import ModeratorLabel, Review
from unshill.stream.messages import AuditMessage, DeadLetterHeaders, FlagMessage, VerdictMessage

_MODELS: dict[str, type[BaseModel]] = {
    "review": Review,
    "label": ModeratorLabel,
    "flag": FlagMessage,
    "verdict": VerdictMessage,
    "audit": AuditMessage,
    "dead-letter": DeadLetterHeaders,
}
_INTRODUCTION = """# Settings

<!-- Written by `python docs/generate.py` from the commands' own options. Change those, not this page. -->

A flag wins over its variable, and an empty variable counts as unset. A secret is always read from a file.
`unshill COMMAND --help` has examples. Below, each option stands once, under the commands that take it.
"""


def generated() -> dict[str, str]:
    """The text of each file, by its path in this folder."""
    schemas = {f"schemas/{name}.schema.json": _schema(model) for name, model in _MODELS.items()}
    return {"settings.md": _settings_page(), **schemas}


def _schema(model: type[BaseModel]) -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
    if model is Review:  # What its validator asks.
        schema["anyOf"] = [{"required": [field]} for field in ("text", "user_id", "product_id")]
    return json.dumps(schema, indent=2) + "\n"


def _settings_page() -> str:
    context = click.Context(main)
    commands = {
        name: command for name in main.list_commands(context) if (command := main.get_command(context, name))
    }
    takers = defaultdict(list)
    for name, command in commands.items():
        for option in command.get_params(context):
            if isinstance(option, click.Option) and not option.hidden and "--help" not in option.opts:
                takers[_option_row(option)].append(f"`{name}`")
    groups = defaultdict(list)
    for row, names in takers.items():
        groups[tuple(names)].append(row)
    summaries = [(f"`{name}`", command.get_short_help_str(200)) for name, command in commands.items()]
    sections = [_INTRODUCTION, _table("Commands", ("Command", "Does"), summaries)]
    for names in sorted(groups, key=lambda names: ("`run`" not in names, -len(names), names)):
        sections.append(_table(", ".join(names), ("Flag", "Variable", "Default", "Meaning"), groups[names]))
    failures = [(str(kind.exit_code), kind.__doc__ or "") for kind in UnshillError.__subclasses__()]
    codes = [("0", "It worked."), ("1", "Anything else went wrong."), *sorted(failures)]
    return "\n".join([*sections, _table("Exit codes", ("Code", "Means"), codes)])


def _option_row(option: click.Option) -> tuple[str, ...]:
    default = option.to_info_dict()["default"]
    is_shown = default not in (None, ()) and not option.is_flag
    choices = (
        f" One of {', '.join(f'`{each}`' for each in option.type.choices)}."
        if isinstance(option.type, click.Choice)
        else ""
    )
    return (
        ", ".join(f"`{flag}`" for flag in option.opts + option.secondary_opts),
        f"`{option.envvar}`" if option.envvar else "",
        "required" if option.required else f"`{default}`" if is_shown else "",
        (option.help or "") + choices,
    )


def _table(title: str, header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    cells = ([cell.replace("|", r"\|").replace("<", r"\<") for cell in line] for line in lines)
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)


if __name__ == "__main__":
    for name, text in generated().items():
        path = Path(__file__).parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
