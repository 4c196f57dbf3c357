"""The hash that decides whether a text changed."""

import re
from hashlib import sha256

from webarc_dagster.model import Extraction
from webarc_dagster.parsers.noise import mask
from webarc_dagster.parsers.readers import reader_for

_FENCE = re.compile(r"([ >]*(?:(?:[-*+]|\d{1,9}[.)]) +)*)(`{3,}|~{3,})([^`]*)")
_LINK_TARGET = re.compile(
    r"""\]\((?:<[^<>\n]*+>|(?:\\.|[^()\s\\]++|\([^()\s]*+\))*+)(?: "(?:\\.|[^"\\\n])*+")?\)"""
)
_LINE_MARKUP = re.compile(r"\n(?:[ >]++|#{1,6} |[-*+] |\|[ :|-]*+(?=\n)|-{3,}+(?=\n))++")
_INLINE_CODE = re.compile(r"(?<!\\)`([^`\n]++)`")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_SEPARATED_DIGITS = re.compile(rb"([0-9])[ \t\n\f|]++(?=[0-9])")
_INVISIBLE = ("\xad", "\u200b", "\u200e", "\u200f", "\u2060", "\ufeff")
_SPACES = ("\xa0", "\u2002", "\u2003", "\u2009", "\u202f", "\u3000")
# Literal characters that are also Markdown syntax get placeholders before markup is removed.
_LITERAL_PLACEHOLDERS = str.maketrans("*`[]|\\", "\1\2\3\4\5\6")


def content_hash(extraction: Extraction) -> str:
    compare = reader_for(extraction).compare
    if compare == "unmarked":
        parts = _split_prose_and_code(extraction.text)
        # One pass over all the prose is much cheaper than one for each part.
        prose = _strip_markup("\n\7\n".join(part for part, is_code in parts if not is_code))
        code = [part.encode() for part, is_code in parts if is_code]
        normalized = b"\7".join([_normalize(prose), *code])
    elif compare == "words":
        normalized = _normalize(extraction.text.replace("|", "\5"))
    else:
        normalized = mask(extraction.text).encode()
    return sha256(normalized).hexdigest()


def _split_prose_and_code(markdown: str) -> list[tuple[str, bool]]:
    """Prose and code, alternately. Code loses its fence, its language and its list's indent."""
    if "```" not in markdown and "~~~" not in markdown:
        return [(markdown, False)]
    parts: list[tuple[str, bool]] = []
    lines: list[str] = []
    fence, indent = "", 0
    for line in markdown.split("\n"):
        match = _FENCE.fullmatch(line) if "```" in line or "~~~" in line else None
        if match and (not fence or (match[2].startswith(fence) and not match[3].strip())):
            parts.append(("\n".join(lines), bool(fence)))
            lines = []
            fence, indent = ("", 0) if fence else (match[2], len(match[1]))
        else:
            lines.append(line[:indent].lstrip(" >") + line[indent:])
    return [*parts, ("\n".join(lines), bool(fence))]


def _strip_markup(markdown: str) -> str:
    """The words alone: no link targets, emphasis, bullets or heading levels."""
    text = _LINK_TARGET.sub("", markdown).replace("![", "").replace(" * ", " \1 ")
    text = _LINE_MARKUP.sub("\n", f"\n{text}\n")
    if "`" in text:
        text = _INLINE_CODE.sub(_protect_literal, text)
    text = _ESCAPED.sub(_protect_literal, text)
    for mark in ("*", "`", "[", "]", "\\"):
        text = text.replace(mark, "")
    return text


def _protect_literal(match: re.Match[str]) -> str:
    return match[1].translate(_LITERAL_PLACEHOLDERS)


def _normalize(text: str) -> bytes:
    if not text.isascii():
        for character in _INVISIBLE:
            text = text.replace(character, "")
        for character in _SPACES:
            text = text.replace(character, " ")
    # Whitespace counts only between digits, where it tells the cells 1 and 25 from 12 and 5.
    return _SEPARATED_DIGITS.sub(b"\\1\0", mask(text).encode()).translate(None, b" \t\n\f|")
