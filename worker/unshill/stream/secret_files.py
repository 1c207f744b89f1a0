"""Read a secret from the file that a setting names."""

from pathlib import Path

from pydantic import BaseModel

from unshill.errors import SettingError
from unshill.stream.settings import setting_name


def read_secret(settings: BaseModel, field: str) -> str:
    """The file's text without its final line break. An error never quotes it."""
    path: Path = getattr(settings, field)
    try:
        secret = path.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise SettingError(f"cannot read {setting_name(field)}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingError(f"{setting_name(field)} is not UTF-8 text") from None
    if not secret:
        raise SettingError(f"{setting_name(field)} is empty")
    return secret
