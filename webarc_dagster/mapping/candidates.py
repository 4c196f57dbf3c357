"""Walks a mapping and assigns each URL to the entry above it. Validation comes later."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.lines import EntryHead, all_urls, is_note, read_head, read_urls, tags_in
from webarc_dagster.mapping.links import DEFINITION, definitions, with_references
from webarc_dagster.mapping.spans import visible
from webarc_dagster.mapping.tables import column_names, read_row
from webarc_dagster.mapping.text_file import UnreadableError

MAX_ENTRIES = 200_000
MAX_URLS = 200_000
MAX_LINE_CHARS = 20_000

# `wrapped` is any line of a paragraph but its first; `hidden` is an entry that nothing may read.
Form = Literal["heading", "rule", "item", "text", "wrapped", "row", "definition", "hidden"]

_TYPED_BULLET = re.compile(r"[-–—•·◦▪‣] *+|[*+] ++|[0-9]{1,3}[.)] ++")
_URL_THEN_SENTENCE = re.compile(r"(?:\[[^\]]*+\])?\S*+ [a-z]++ [^\s/]++ \S")
_INDENTED = "is indented like code; unindent an entry, or put an example in a fence"
_UNCLOSED = "a code fence or comment opens here and is not closed, which hides entries; close it"


@dataclass(slots=True)
class Candidate:
    """What may be an entry, with the URLs and their lines that were found for it so far."""

    head: EntryHead
    form: Form
    line: int
    depth: int
    urls: list[tuple[str, int]] = field(default_factory=list)
    stray_url_line: int = 0  # The first line under it that lists no URL but seems to hold one.


def candidates(text: str) -> Iterator[Candidate]:
    """Each candidate as it opens. Its URLs are complete only once the walk is over."""
    section: Candidate | None = None  # An entry that is a heading.
    inner: Candidate | None = (
        None  # An entry that is a line; under a heading, it may be a mere note.
    )
    notes_depth: int | None = None  # The depth of a `See also:` whose list holds no sources.
    in_url_list = False  # Whether the line before was part of an entry, and not of a sentence.
    entry_count = url_count = 0

    for form, number, line, depth, head in _visible_lines(text):
        if not head and form == "item" and not (section or (inner and depth > inner.depth)):
            head = _misplaced_tag(line) if "://" in line and not is_note(line) else None
        if head:
            candidate = Candidate(head, form, number, depth, [(url, number) for url in head.urls])
            notes_depth = None
            if form == "heading":
                section, inner = candidate, None
            elif form == "wrapped" and not in_url_list and not head.urls:
                continue
            elif form == "row" or form == "definition":
                inner = None
            else:
                # A sentence that starts with a tag does not take the bullets of its heading.
                inner = candidate if head.is_separated or form == "item" or not section else None
            in_url_list = head.is_separated or inner is candidate
            entry_count = _check_limit(entry_count + 1, MAX_ENTRIES, "entries", number)
            url_count = _check_limit(url_count + len(head.urls), MAX_URLS, "URLs", number)
            yield candidate
            continue
        if form == "heading" or form == "rule":
            if section and (section.urls or 0 < depth <= section.depth):
                section = None
            inner = notes_depth = None
            continue
        if inner and depth < inner.depth + (form == "item") and (section or inner.urls):
            inner = None
        owner = inner or section
        if owner is None or (notes_depth is not None and depth > notes_depth):
            continue
        notes_depth = None
        urls = read_urls(line) if in_url_list or form != "wrapped" else []
        if urls and owner.urls and _URL_THEN_SENTENCE.match(line):
            urls = []
        for url in urls:
            owner.urls.append((url, number))
        url_count = _check_limit(url_count + len(urls), MAX_URLS, "URLs", number)
        in_url_list = bool(urls)
        if not urls:
            if line.rstrip("*_").endswith(":") or len(line.split()) < 3:
                notes_depth = depth if owner.urls and is_note(line) else None
                in_url_list = not is_note(line)
            if not owner.stray_url_line and ("/" in line or (form == "item" and " " not in line)):
                owner.stray_url_line = number


def may_exceed_a_limit(text: str) -> bool:
    """A cheap upper bound: every entry needs a line, and every URL a colon."""
    return text.count("\n") >= MAX_ENTRIES or text.count(":") > MAX_URLS


def _check_limit(count: int, limit: int, unit: str, line: int) -> int:
    if count > limit:
        raise UnreadableError(line, f"is over the limit of {limit:,} {unit}")
    return count


def _visible_lines(text: str) -> Iterator[tuple[Form, int, str, int, EntryHead | None]]:
    """The visible lines: form, number, text, depth, and the entry that starts there, if any."""
    defined = _link_definitions(text)
    columns: list[str] = []
    for kind, first, content, depth in blocks(text):
        if kind == "unclosed":
            if any(map(_starts_entry, content.split("\n"))):
                yield "hidden", first, "", 0, EntryHead(None, fault=_UNCLOSED)
            continue
        if kind == "rule":
            yield "rule", first, "", 0, None
            continue
        if kind == "underlined":
            # A rule right below a URL makes a heading of it, which nobody means.
            kind, depth = ("text", 0) if "://" in content or "\n" in content else ("heading", depth)
        form: Form = "heading" if kind == "heading" else "item" if kind == "item" else "text"
        for number, line in enumerate(visible(content, keep_code=True).split("\n"), first):
            if len(line) > MAX_LINE_CHARS:
                raise UnreadableError(
                    number, f"is over the limit of {MAX_LINE_CHARS:,} characters a line"
                )
            line = line.strip()
            if line[:1] == "[" and DEFINITION.match(line) and form != "item":
                if head := read_head(line):
                    yield (
                        "definition",
                        number,
                        line,
                        depth,
                        head._replace(label=head.label.strip('"')),
                    )
                continue
            if defined:
                line = with_references(line, defined)
            if kind == "heading":
                yield "heading", number, line, depth, read_head(line) or _misplaced_tag(line)
            elif kind == "head" or kind == "row" or line[:1] == "|":
                columns = column_names(line) if kind == "head" else columns
                if head := read_row(line, columns):
                    yield "row", number, line, depth, head
                elif "://" in line:
                    yield "item", number, line.strip("| "), depth + 1, None
            elif (
                kind == "code"
                and (head := read_head(line))
                and head.is_separated
                and head.is_certain
            ):
                yield "hidden", number, line, 0, head._replace(fault=f"this entry {_INDENTED}")
            elif line[:1] == "#" and (head := read_head(line)):
                yield "heading", number, line, len(line) - len(line.lstrip("#")), head
            elif form != "item" and (bullet := _TYPED_BULLET.match(line)):
                yield "item", number, line[bullet.end() :], depth + 1, read_head(line)
            elif line:
                yield form, number, line, depth, read_head(line)
            form = "wrapped"


def _starts_entry(line: str) -> bool:
    head = read_head(line[:MAX_LINE_CHARS])
    return head is not None and head.is_certain


def _link_definitions(text: str) -> dict[str, str]:
    """The reference definitions, of which the first with a name counts."""
    defined: dict[str, str] = {}
    for kind, _, content, _ in blocks(text) if "]:" in text else ():
        for name, url in definitions(content) if kind == "text" else ():
            defined.setdefault(name, url)
    return defined


def _misplaced_tag(line: str) -> EntryHead | None:
    """`Robots (web:001)` above a URL is meant as an entry. `Notes on web:001` has no URL."""
    tags = tags_in(line)
    fault = "this looks like an entry, but does not start with its tag; move the tag to the front"
    return EntryHead(tags[0], "", all_urls(line), False, fault, False) if tags else None
