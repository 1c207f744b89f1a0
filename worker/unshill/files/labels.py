"""A file's labels, as `deceptive` or `truthful`. A code such as 1 or Y is never guessed."""

import re

from unshill.errors import InputError, SettingError
from unshill.files.options import FileOptions
from unshill.files.rows import quoted
from unshill.files.values import plain
from unshill.records import Label

_WORDS: dict[Label, tuple[str, ...]] = {
    "deceptive": ("deceptive", "fake", "spam", "fraud", "fraudulent", "shill"),
    "truthful": ("truthful", "real", "genuine", "authentic", "honest", "legitimate", "legit", "ham"),
}


def _spelling(value: object) -> str:
    """1, 1.0 and "1" are one label, and so are True and "TRUE"."""
    return re.sub(r"(?<=\d)\.0+$|\.$", "", plain(str(value)))


class Labels:
    """With only the deceptive value named, one other value means truthful. A third may be a slip."""

    def __init__(self, options: FileOptions) -> None:
        deceptive = {_spelling(value) for value in options.deceptive_labels}
        truthful = {_spelling(value) for value in options.truthful_labels}
        if deceptive & truthful:
            raise SettingError("--deceptive-label and --truthful-label name the same value")
        self._meanings = {word: label for label, words in _WORDS.items() for word in words}
        self._meanings.update((value, "deceptive") for value in deceptive)
        self._meanings.update((value, "truthful") for value in truthful)
        self._takes_another = bool(deceptive) and not truthful
        self._seen: dict[str, None] = {}

    def __call__(self, value: object) -> Label:
        spelling = _spelling(value)
        if spelling not in self._meanings and self._takes_another:
            self._meanings[spelling] = "truthful"
        if spelling not in self._meanings:
            raise InputError(self._unknown(value))
        self._seen[spelling] = None
        if self._meanings[spelling] == "truthful":
            self._takes_another = False
        return self._meanings[spelling]

    def describe(self) -> str:
        return ", ".join(f"{quoted(value)} is {self._meanings[value]}" for value in self._seen)

    def _unknown(self, value: object) -> str:
        if self._seen:
            return (
                f"unknown label {quoted(value)}, where so far {self.describe()}. Correct it, "
                "or name every value with --deceptive-label and --truthful-label"
            )
        return (
            f"unknown label {quoted(value)}. Codes such as 0/1 and Y/N mean opposite things in different "
            "files, so say which value marks a deceptive review: --deceptive-label VALUE"
        )
