"""Finds the links to the web in a Markdown document, by their offsets in its exact text."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.lines import tags_in
from webarc_dagster.mapping.links import unescape
from webarc_dagster.mapping.new_entry import web_url
from webarc_dagster.mapping.spans import MASK, masked
from webarc_dagster.mapping.text_file import decoded
from webarc_dagster.mapping.user_file import split_lines

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+) *\n(?:(?:#.*)?\n)*[\w\"'-]+ *[:=].*\n(?:.*\n){0,500}?\1 *$", re.M
)
_TEXT = r"(?>(?:[^\[\]\\]++|\\.|\[[^\[\]]*+\]){0,200})"
_TITLE = r"""(?P<title>"(?:[^"\\]|\\.){0,999}+"|'[^']{0,999}+'|\([^()]*+\))"""
_IN_PARENTHESES = r"\((?:[^\s()]|\([^\s()]*+\))*+\)"
_INLINE = re.compile(
    r"\\."
    rf"|(?P<image>!)?\[(?P<text>{_TEXT})\](?:"
    rf"\(\s*+(?P<target><[^<>\n]*+>|(?:\\.|[^\s()]|{_IN_PARENTHESES}){{0,4000}}+)"
    rf"(?:\s++{_TITLE})?\s*+\)"
    r"|\[(?P<name>[^\[\]]*+)\])?"
    r"|<(?P<angled>https?://[^\s<>]++)>"
    r"|<a\s[^<>]*+>[^<>]*+|</?[a-z][a-z0-9-]*+(?:\s[^<>]*+)?/?>|\{[{%][^{}]*+\}"
    r"|(?<![a-z0-9=/+@.-])(?<!=[\"'])"
    rf"(?P<bare>https?://[^\s<>`\"“”‘«»、。，；！？（）「」{MASK}\u200b\ufeff]++)",
    re.IGNORECASE | re.DOTALL,
)
_DEFINITION = re.compile(
    r"(?<![^\r\n\0])[ \t>]*+\[(?P<name>[^\[\]^][^\[\]]*+)\]:\s*+(?P<target><[^<>\n]*+>|\S++)"
    rf"(?:\s++{_TITLE})?[ \t]*+(?:\r\n?|\n|\Z)"
)
_ENTITY = re.compile(r"&#?\w{1,30};")
_PLACEHOLDER = re.compile(rf"[{{}}…{MASK}]|\$[A-Z(]|/\.\.\.")
_BRACKET = re.compile(r"[()\[\]]")


@dataclass(frozen=True, slots=True)
class LinkDefinition:
    """A line such as `[name]: https://example.org/`, with its line end."""

    start: int
    end: int
    target: str
    title: str


@dataclass(frozen=True, slots=True)
class PlainLink:
    start: int
    end: int
    url: str
    text: str = ""  # As it is written.
    title: str = ""
    definition: LinkDefinition | None = None


@dataclass(frozen=True, slots=True)
class Links:
    plain: list[PlainLink]
    still_needed: set[LinkDefinition]  # By an image, or by a link that is not plain.


def find_links(text: str) -> Links:
    """Raises UnreadableError, like everything else that parses a document."""
    defined: dict[str, LinkDefinition] = {}
    prose_blocks = []
    for offset, prose, is_row in _prose_blocks(text):
        for match in _DEFINITION.finditer(prose):
            start, end = (offset + at for at in match.span())
            definition = LinkDefinition(start, end, match["target"], _title(match))
            defined.setdefault(_name(text[start:end].partition("[")[2]), definition)
        prose = _DEFINITION.sub(lambda match: MASK * len(match[0]), prose)
        prose_blocks.append((offset, prose, is_row))
    links = Links([], set())
    for offset, prose, is_row in prose_blocks:
        _scan(text[offset : offset + len(prose)], offset, prose, is_row, defined, links)
    return links


def _prose_blocks(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each block of prose: its offset, its text with code masked, and whether it is a row."""
    plain, lines = decoded(text.encode()), split_lines(text)
    starts = [0, *accumulate(map(len, lines))]
    front = _FRONT_MATTER.match(plain)
    skipped = front[0].count("\n") + 1 if front else 0
    plain = "\n" * (skipped - 1) + plain[front.end() :] if front else plain
    for kind, first, content, _ in blocks(plain):
        if kind not in ("code", "unclosed", "rule") and ("[" in content or "://" in content):
            # Past a list's marker, a footnote's name or the end of a comment.
            start = starts[first - 1] + max(lines[first - 1].rfind(content.partition("\n")[0]), 0)
            start += text.startswith("\ufeff", start)
            end = starts[first + content.count("\n")]
            yield start, masked(text[start:end]), kind in ("head", "row")


def _scan(
    text: str,
    offset: int,
    prose: str,
    is_row: bool,
    defined: dict[str, LinkDefinition],
    links: Links,
) -> None:
    position = 0
    while match := _INLINE.search(prose, position):
        start, position = match.span()
        target, link_text, title, definition = match["angled"], "", "", None
        if match["bare"]:
            target = _trim_bare_url(match["bare"], is_row)
            position = start + len(target)
            is_template = prose.startswith("<", position) and target[-1] in "/="
            target = (
                "" if is_template and prose[position : position + 2] not in ("</", "<b") else target
            )
            target = unescape(target)
        elif match["text"] is not None:
            link_text = text[slice(*match.span("text"))]
            target, title = match["target"], _title(match)
            if target is None:
                name = text[slice(*match.span("name"))] if match["name"] else link_text
                if not (definition := defined.get(_name(name))):
                    position = match.start("text")
                    continue
                target, title = definition.target, definition.title
            target = _ENTITY.sub(lambda it: html.unescape(it[0]), unescape(target.strip("<>")))
            if match["image"] or "![" in link_text or "<img" in link_text or tags_in(link_text):
                inner = (defined.get(_name(name)) for name in link_text.split("[")[1:])
                links.still_needed.update(filter(None, (definition, *inner)))
                continue
        if target and not _PLACEHOLDER.search(target) and (url := web_url(target)):
            links.plain.append(
                PlainLink(offset + start, offset + position, url, link_text, title, definition)
            )


def _trim_bare_url(url: str, is_row: bool) -> str:
    """A bare URL ends where GitHub ends it: before closing punctuation that is not its own."""
    url = url.partition("|")[0] if is_row else url
    depth = 0
    for bracket in _BRACKET.finditer(url):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0:
            url = url[: bracket.start()]
            break
    return url.rstrip("?!.,:;*_~'’\\(—–")


def _name(text: str) -> str:
    return " ".join(text.partition("]")[0].split()).casefold()


def _title(match: re.Match[str]) -> str:
    return (match["title"] or "")[1:-1]
