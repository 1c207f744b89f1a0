"""Blank out HTML tags and decode entities and move no other character, so quotes keep their offsets."""

import html
import html.entities
import re

_FILLER = "\u200b"  # the tokeniser skips it without ending a word
_ENTITY = re.compile(
    r"&(?:amp;)*(?:(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});|(nbsp|quot))"
)
_OPEN, _GAP = f"<{_FILLER}*+", rf"[\s/{_FILLER}]*+"
# Nearly every attribute needs a value, so that "<a truly great hotel>" stays text.
_ATTRIBUTE = r"""
    [a-z][\w:.-]*+ \s*+ = \s*+ (?: "[^"<]*+" | '[^'<]*+' | [^\s<>]++ )
    | (?: allowfullscreen | async | checked | controls | disabled | hidden | noshade | nowrap | selected ) \b
"""
# Each branch gives up at the next opening of its kind, so unclosed ones take linear time.
_TAG = re.compile(
    rf"""{_OPEN} (?:
        (?P<code> script | style ) \b (?: (?! {_OPEN} (?: script | style ) ) . )*? {_OPEN} / (?P=code) {_GAP}
        | /? (?P<name> [a-z][a-z0-9:-]*+ ) (?: {_GAP} (?: {_ATTRIBUTE} ) )*+ {_GAP}
        | !-- (?: (?! {_OPEN} !-- ) . )*? --
        | (?: !doctype | !\[ | \?xml ) [^<>]*+
    ) >""",
    re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_BLOCK_TAGS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt figcaption figure footer "  # noqa: SIM905
    "form h1 h2 h3 h4 h5 h6 header hr iframe img li main nav ol option p pre section summary table tbody td "
    "tfoot th thead title tr ul video".split()
)
_MOST_ESCAPED_SPACES = 8


def _decode_entity(match: re.Match[str]) -> str:
    entity = f"&{match[1] or match[2]};"
    decoded = html.unescape(entity) if entity[1] == "#" else html.entities.html5.get(entity[1:], entity)
    return decoded.ljust(len(match[0]), _FILLER)


def _blank_tag(match: re.Match[str]) -> str:
    # A browser shows "gr<b>ea</b>t" as one word, and "great<br>stay" as two.
    return (" " if (match["name"] or "").lower() in _BLOCK_TAGS else _FILLER) * len(match[0])


def _blank_escaped_tag(match: re.Match[str]) -> str:
    """Exports often escape their HTML. But a browser shows such a tag, so it may hide no sentence."""
    return match[0] if match[0].count(" ") > _MOST_ESCAPED_SPACES else _blank_tag(match)


def mask_markup(text: str) -> str:
    """Return a string of the same length, with the markup made invisible."""
    if "<" in text:
        text = _TAG.sub(_blank_tag, text)
    if "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
        if "<" in text:
            text = _TAG.sub(_blank_escaped_tag, text)
    return text
