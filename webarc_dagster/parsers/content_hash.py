"""The hash that decides whether a text changed."""

import re
from hashlib import sha256

from webarc_dagster.model import Extraction
from webarc_dagster.parsers.noise import mask
from webarc_dagster.parsers.readers import reader_for

_FENCE = re.compile(r"([ >]*(?:(?:[-*+]|\d{1,9}[.)]) +)*)(`{3,}|~{3,})([^`]*)")
_TARGET = re.compile(
    r"""\]\((?:<[^<>\n]*+>|(?:\\.|[^()\s\\]++|\([^()\s]*+\))*+)(?: "(?:\\.|[^"\\\n])*+")?\)"""
)
_LINE_MARKS = re.compile(r"\n(?:[ >]++|#{1,6} |[-*+] |\|[ :|-]*+(?=\n)|-{3,}+(?=\n))++")
_INLINE_CODE = re.compile(r"(?<!\\)`([^`\n]++)`")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_PARTED_DIGITS = re.compile(rb"([0-9])[ \t\n\f|]++(?=[0-9])")
_INVISIBLE = ("\xad", "\u200b", "\u200e", "\u200f", "\u2060", "\ufeff")
_SPACES = ("\xa0", "\u2002", "\u2003", "\u2009", "\u202f", "\u3000")
# Literal letters that are also Markdown marks are moved out of the way before the marks go.
_LITERAL = str.maketrans("*`[]|\\", "\1\2\3\4\5\6")


def content_hash(extraction: Extraction) -> str:
    compare = reader_for(extraction).compare
    if compare == "unmarked":
        parts = _parts(extraction.text)
        # One pass over all the prose is much cheaper than one for each part.
        prose = _unmarked("\n\7\n".join(part for part, is_code in parts if not is_code))
        code = [part.encode() for part, is_code in parts if is_code]
        essence = b"\7".join([_essence(prose), *code])
    elif compare == "words":
        essence = _essence(extraction.text.replace("|", "\5"))
    else:
        essence = mask(extraction.text).encode()
    return sha256(essence).hexdigest()


def _parts(markdown: str) -> list[tuple[str, bool]]:
    """Prose and code by turns. Code loses its fence, its language and the indent of its list."""
    if "```" not in markdown and "~~~" not in markdown:
        return [(markdown, False)]
    parts: list[tuple[str, bool]] = []
    lines: list[str] = []
    fence, indent = "", 0
    for line in markdown.split("\n"):
        found = _FENCE.fullmatch(line) if "```" in line or "~~~" in line else None
        if found and (not fence or (found[2].startswith(fence) and not found[3].strip())):
            parts.append(("\n".join(lines), bool(fence)))
            lines = []
            fence, indent = ("", 0) if fence else (found[2], len(found[1]))
        else:
            lines.append(line[:indent].lstrip(" >") + line[indent:])
    return [*parts, ("\n".join(lines), bool(fence))]


def _unmarked(markdown: str) -> str:
    """The words alone: no link targets, emphasis, bullets or heading levels."""
    text = _TARGET.sub("", markdown).replace("![", "").replace(" * ", " \1 ")
    text = _LINE_MARKS.sub("\n", f"\n{text}\n")
    if "`" in text:
        text = _INLINE_CODE.sub(_literal, text)
    text = _ESCAPED.sub(_literal, text)
    for mark in ("*", "`", "[", "]", "\\"):
        text = text.replace(mark, "")
    return text


def _literal(found: re.Match[str]) -> str:
    return found[1].translate(_LITERAL)


def _essence(text: str) -> bytes:
    if not text.isascii():
        for letter in _INVISIBLE:
            text = text.replace(letter, "")
        for letter in _SPACES:
            text = text.replace(letter, " ")
    # Whitespace counts only between digits, where it tells the cells 1 and 25 from 12 and 5.
    return _PARTED_DIGITS.sub(b"\\1\0", mask(text).encode()).translate(None, b" \t\n\f|")
