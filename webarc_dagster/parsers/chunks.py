"""Splits a text into passages that follow its pages and headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from semantic_text_splitter import MarkdownSplitter, TextSplitter

from webarc_dagster.model import PAGE_BREAK
from webarc_dagster.parsers.readers import Reader

_LONGEST_CHUNK = 2000
RECIPE = f"chunk-1-{_LONGEST_CHUNK}"

_WINDOW = 32_000  # The splitter is quadratic on an unbroken run, so it never sees more.
_LONGEST_HEADING = 200
_FENCE_OR_HEADING = re.compile(r"^(?: {0,3}(`{3,}|~{3,})|(#{1,6})[ \t])(.*)$", re.MULTILINE)
_BEFORE_A_MARK = re.compile(r"\n(?=[ `~#])")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)")
_ESCAPE_OR_MARKUP = re.compile(r"\\([!-/:-@\[-`{-~])|\*\*|`")

_MARKDOWN = MarkdownSplitter(_LONGEST_CHUNK, trim=False)
_PLAIN = TextSplitter(_LONGEST_CHUNK, trim=False)


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    headings: tuple[str, ...] = ()
    page: int | None = None

    @property
    def heading(self) -> str | None:
        return " > ".join(self.headings) or None


def split(text: str, reader: Reader) -> Iterator[Chunk]:
    if reader.paged:
        for number, page in enumerate(text.split(PAGE_BREAK), 1):
            yield from (Chunk(piece, page=number) for piece in _pieces(page, _PLAIN))
    elif reader.markdown:
        for headings, section in sections(text):
            yield from (Chunk(piece, headings) for piece in _pieces(section, _MARKDOWN))
    else:
        yield from map(Chunk, _pieces(text, _PLAIN))


def sections(markdown: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each stretch of text with the headings above it. A bare heading joins the next stretch."""
    above: dict[int, str] = {}
    start = body_start = 0
    for line in _headings(markdown):
        if markdown[body_start : line.start()].strip():
            yield tuple(above.values()), markdown[start : line.start()]
            start = line.start()
        level = len(line[2])
        above = {outer: title for outer, title in above.items() if outer < level}
        above[level] = _plain(line[3])
        body_start = line.end()
    yield tuple(above.values()), markdown[start:]


def _headings(markdown: str) -> Iterator[re.Match[str]]:
    fence = None
    for line in _marked_lines(markdown):
        if fence:
            if line[1] and line[1].startswith(fence) and not line[3].strip():
                fence = None
        elif line[2]:
            yield line
        elif not (line[1][0] == "`" and "`" in line[3]):
            fence = line[1]


def _marked_lines(markdown: str) -> Iterator[re.Match[str]]:
    """Much quicker than trying the whole pattern at every position."""
    starts = (0, *(found.end() for found in _BEFORE_A_MARK.finditer(markdown)))
    return filter(None, (_FENCE_OR_HEADING.match(markdown, start) for start in starts))


def _plain(heading: str) -> str:
    words = _LINK.sub(r"\1", heading[: _LONGEST_HEADING * 10])
    return _ESCAPE_OR_MARKUP.sub(r"\1", words).strip()[:_LONGEST_HEADING]


def _pieces(text: str, splitter: MarkdownSplitter | TextSplitter) -> Iterator[str]:
    short = len(text) <= _LONGEST_CHUNK
    pieces = [text] if short else (p for part in _windows(text) for p in splitter.chunks(part))
    # Leading spaces stay: they may be a code line's indentation.
    return (piece.lstrip("\r\n").rstrip() for piece in pieces if piece.strip())


def _windows(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _WINDOW:
        end = start + _WINDOW
        gaps = (text.rfind(gap, end - _WINDOW // 2, end) for gap in ("\n\n", "\n", " "))
        end = next((gap + 1 for gap in gaps if gap >= 0), end)
        yield text[start:end]
        start = end
    yield text[start:]
