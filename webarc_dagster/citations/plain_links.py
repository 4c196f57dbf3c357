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
class Definition:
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
    definition: Definition | None = None


@dataclass(frozen=True, slots=True)
class Links:
    plain: list[PlainLink]
    still_needed: set[Definition]  # By an image, or by a link that is not plain.


def find_links(text: str) -> Links:
    """Raises UnreadableError as any reading of a document does."""
    defined: dict[str, Definition] = {}
    stretches = []
    for offset, prose, is_row in _stretches(text):
        for found in _DEFINITION.finditer(prose):
            start, end = (offset + at for at in found.span())
            definition = Definition(start, end, found["target"], _title(found))
            defined.setdefault(_name(text[start:end].partition("[")[2]), definition)
        prose = _DEFINITION.sub(lambda found: MASK * len(found[0]), prose)
        stretches.append((offset, prose, is_row))
    links = Links([], set())
    for offset, prose, is_row in stretches:
        _scan(text[offset : offset + len(prose)], offset, prose, is_row, defined, links)
    return links


def _stretches(text: str) -> Iterator[tuple[int, str, bool]]:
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
    text: str, offset: int, prose: str, is_row: bool, defined: dict[str, Definition], links: Links
) -> None:
    at = 0
    while found := _INLINE.search(prose, at):
        start, at = found.span()
        target, shown, title, definition = found["angled"], "", "", None
        if found["bare"]:
            target = _without_surroundings(found["bare"], is_row)
            at = start + len(target)
            is_template = prose.startswith("<", at) and target[-1] in "/="
            target = "" if is_template and prose[at : at + 2] not in ("</", "<b") else target
            target = unescape(target)
        elif found["text"] is not None:
            shown = text[slice(*found.span("text"))]
            target, title = found["target"], _title(found)
            if target is None:
                name = text[slice(*found.span("name"))] if found["name"] else shown
                if not (definition := defined.get(_name(name))):
                    at = found.start("text")
                    continue
                target, title = definition.target, definition.title
            target = _ENTITY.sub(lambda it: html.unescape(it[0]), unescape(target.strip("<>")))
            if found["image"] or "![" in shown or "<img" in shown or tags_in(shown):
                inner = (defined.get(_name(name)) for name in shown.split("[")[1:])
                links.still_needed.update(filter(None, (definition, *inner)))
                continue
        if target and not _PLACEHOLDER.search(target) and (url := web_url(target)):
            links.plain.append(
                PlainLink(offset + start, offset + at, url, shown, title, definition)
            )


def _without_surroundings(url: str, is_row: bool) -> str:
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


def _title(found: re.Match[str]) -> str:
    return (found["title"] or "")[1:-1]
