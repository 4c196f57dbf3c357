"""Which fault a title or a line announces, if any."""

import re
import unicodedata
from functools import cache

from webarc_dagster.parsers.block_pages import cues, phrases
from webarc_dagster.urls import redact

LONGEST_LINE = 400
_ACCENT = re.compile("[\u0300-\u036f]")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "ł": "l", "ı": "i"})
_PARTS = re.compile(r" [-–—/»›>] |[|·•:!,.–—]|(?<=[^\x00-\x7f])[-_]")
_EDGES = " .,!?:;-–—()[]…。、¡¿"
_WIDE = re.compile("[\u2e80-\ud7af]")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use: most pages never need most of these."""
    return re.compile(pattern)


def fold(text: str) -> str:
    text = text[:LONGEST_LINE].lower()
    if text.isascii():
        return text
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_PLAIN)))
    return unicodedata.normalize("NFC", bare)


def weight(text: str) -> int:
    """Length in Latin letters, of which a Chinese, Japanese or Korean one is worth about three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_WIDE.findall(text))


def mentions(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(fold(text)) is not None


def subject_of(line: str) -> str | None:
    found = _compiled(cues.SUBJECT).match(fold(line))
    return found[1] if found else None


def is_waiting(text: str) -> bool:
    return len(text) < 50 and _compiled(cues.WAITING).fullmatch(fold(text)) is not None


def stated(line: str) -> str | None:
    """The reason that a line states. A line that quotes or explains an error states none."""
    if len(line) > LONGEST_LINE:
        return None
    text = fold(line)
    for reason, pattern in phrases.PHRASES.items():
        if found := _compiled(pattern).search(text):
            before = text[: found.start()]
            quoted = before.endswith(('"', "“", "«", "„", "「", " '"))
            spoken_of = _compiled(cues.SPOKEN_OF).match(text[found.end() :])
            return None if quoted or spoken_of or mentions(cues.ABOUT, before) else reason
    return None


def announced(headline: str, *, beside_site_name: bool = False) -> str | None:
    """The reason that a title or heading gives, by a phrase or by being a label."""
    if len(headline) > 160 or mentions(cues.ABOUT, headline):
        return None
    text = _compiled(cues.INTERJECTION).sub("", fold(headline))
    parts = [part for piece in _PARTS.split(text) if (part := piece.strip(_EDGES))]
    labels = [_labelled(part) for part in parts]
    if not (beside_site_name or all(labels) or labels[0] == "soft_404"):
        return stated(headline)
    # "Error: 404" is the more particular of its two labels.
    return stated(headline) or next((name for name in phrases.LABELS if name in labels), None)


def _labelled(part: str) -> str | None:
    labels = phrases.LABELS.items()
    return next((reason for reason, label in labels if _compiled(label).fullmatch(part)), None)


def quote(text: str) -> str:
    """A line as it may appear in a message."""
    line = "".join(
        letter for letter in " ".join(redact(text[:LONGEST_LINE]).split()) if letter.isprintable()
    )
    return f'"{line}"' if len(line) <= 120 else f'"{line[:119]}…"'
