"""The options of the commands that train."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from unshill.cli.bundle_options import FALSE_FLAG_RATE
from unshill.cli.extras import needs_extra

type _Command = Callable[..., Any]

_OPTIONS: dict[str, dict[str, Any]] = {
    "seed": {
        "type": click.IntRange(0, 2**31 - 1),
        "default": 0,
        "help": "The same reviews and seed give the same result.",
    },
    "false_flag_rate": {
        "type": FALSE_FLAG_RATE,
        "default": 0.01,
        "help": "The share of truthful reviews that may be flagged.",
    },
    "word_vectors": {
        "help": "What HACNN starts from: a word2vec or GloVe file, a Hugging Face model to distil, or "
        "'none'. Default: sentence-transformers/all-MiniLM-L6-v2.",
    },
    "history_signal": {
        "type": click.Choice(["auto", "on", "off"]),
        "default": "auto",
        "help": "Whether to learn from earlier reviews too. auto does if most reviews have a user_id and a "
        "date, or an id and no text.",
    },
    "links": {
        "metavar": "FIELDS",
        "callback": lambda _, __, given: tuple(
            dict.fromkeys(filter(None, map(str.strip, (given or "").split(","))))
        ),
        "help": "Further id fields for history to follow, comma-separated, such as seller_id,device.id.",
    },
}
TRAINING_OPTIONS = frozenset(_OPTIONS)


def training_options(command: _Command) -> _Command:
    """Add the options. The command gets them as one argument, `settings: TrainingSettings`."""

    @wraps(command)
    def gather(*arguments: object, **values: Any) -> object:  # noqa: ANN401
        with needs_extra("train"):
            from unshill_training.settings import TrainingSettings

        given = {name: value for name in _OPTIONS if (value := values.pop(name)) is not None}
        return command(*arguments, settings=TrainingSettings(**given), **values)

    gathering: _Command = gather
    for name, option in reversed(_OPTIONS.items()):
        flag, variable = f"--{name.replace('_', '-')}", f"UNSHILL_{name.upper()}"
        gathering = click.option(flag, envvar=variable, **option)(gathering)
    return gathering
