"""Blank out HTML tags and decode entities and move no other character, so quotes keep their offsets."""

import html
import html.entities
import re

_FILLER = "\u200b"  # the tokeniser skips it without ending a word
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
# Attributes need an "=", so that "<a truly great hotel>" stays text.
_TAG = re.compile(
    rf"<{_FILLER}*+(?:/?([A-Za-z][A-Za-z0-9:-]*+)(?:[\s/]*+|\s[^<>=]*+=[^<>]*+)|!--[^<>]*+)>", re.ASCII
)
_INLINE_TAGS = frozenset(
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark q s samp small span strike strong sub sup "  # noqa: SIM905
    "time tt u var wbr".split()
)


def _decode_entity(match: re.Match[str]) -> str:
    entity = f"&{match[1]};"
    decoded = html.unescape(entity) if entity[1] == "#" else html.entities.html5.get(entity[1:], entity)
    return decoded.ljust(len(match[0]), _FILLER)


def _blank_tag(match: re.Match[str]) -> str:
    # A browser shows "gr<b>ea</b>t" as one word, and "great<br>stay" as two.
    inline = match[1] is None or match[1].lower() in _INLINE_TAGS
    return (_FILLER if inline else " ") * len(match[0])


def mask_markup(text: str) -> str:
    """Return a string of the same length, with the markup made invisible."""
    if "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
    if "<" in text:
        text = _TAG.sub(_blank_tag, text)
    return text
