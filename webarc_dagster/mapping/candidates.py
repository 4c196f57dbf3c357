"""Walks a mapping and assigns each URL to the entry above it. Validation comes later."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.lines import EntryHead, all_urls, is_note, read_head, read_urls, tags_in
from webarc_dagster.mapping.links import DEFINITION, referenced_names, with_references
from webarc_dagster.mapping.spans import visible
from webarc_dagster.mapping.tables import column_names, read_row
from webarc_dagster.mapping.text_file import UnreadableError
from webarc_dagster.mapping.titles import (
    html_heading,
    misplaced_tag,
    possible_title,
    read_heading,
    read_text_line,
)

MAX_ENTRIES = 200_000
MAX_URLS = 200_000
MAX_LINE_CHARS = 20_000

# `wrapped` is any line of a paragraph but its first; `hidden` is an entry that nothing may read.
Form = Literal["heading", "rule", "item", "text", "wrapped", "row", "definition", "hidden"]

_TYPED_BULLET = re.compile(r"[-–—•·◦▪‣] *+|[*+] ++|[0-9]{1,3}[.)] ++")
_URL_THEN_SENTENCE = re.compile(r"(?:\[[^\]]*+\])?\S*+ [a-z]++ [^\s/]++ \S")
_RELATIVE_LINK = re.compile(r"#|\.{0,2}/")
_UNDERLINE = re.compile(r"[ \t>]*+(?:=++|--++)\s*+")
_UNINDENTED = re.compile(r"(?: {0,3}> ?)*+ ?[^\s>]")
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
    parent: "Candidate | None" = None  # The entry that took the URLs after it, in its stead.


def candidates(text: str) -> Iterator[Candidate]:
    """Each candidate as it opens. Its URLs are complete only once the walk is over."""
    section: Candidate | None = None  # An entry that is a heading, or a title that follows one.
    inner: Candidate | None = None  # An entry that is a line; under a heading, it may be a note.
    notes_depth: int | None = None  # The depth of a `See also:` whose list holds no sources.
    in_url_list = False  # Whether the line before was part of an entry, and not of a sentence.
    entry_count = url_count = 0

    for form, number, line, depth, head in _visible_lines(text):
        if not head and form == "item" and not (section or (inner and depth > inner.depth)):
            head = misplaced_tag(line) if "://" in line and not is_note(line) else None
        if head:
            candidate = Candidate(head, form, number, depth, [(url, number) for url in head.urls])
            notes_depth = None
            above = inner or section
            is_new_title = head.is_title and not (above and above.head.tag == head.tag)
            if form == "wrapped" and not in_url_list and not head.urls:
                if not is_new_title:
                    if head.is_separated and depth == 0:
                        head = head._replace(is_certain=False)
                        yield Candidate(head, form, number, depth, parent=section or inner)
                    continue
                # It may only continue a sentence, so having no URL is not a problem.
                candidate.head = head._replace(is_certain=False)
            if form == "heading":
                section, inner = candidate, None
            elif is_new_title and section and depth == 0:
                # It ends the section above, which must get none of the URLs that follow.
                candidate.depth = section.depth
                section, inner = candidate, None
            elif form == "row" or form == "definition":
                inner = None
            else:
                # A sentence that starts with a tag does not take the bullets of its heading.
                takes_urls = head.is_separated or is_new_title or form == "item" or not section
                inner = candidate if takes_urls else None
                candidate.parent = section if form == "item" else None
            in_url_list = head.is_separated or is_new_title or inner is candidate
            entry_count = _check_limit(entry_count + 1, MAX_ENTRIES, "entries", number)
            url_count = _check_limit(url_count + len(head.urls), MAX_URLS, "URLs", number)
            yield candidate
            continue
        if form == "rule" and inner and inner.head.is_title and number == inner.line + 1:
            continue  # The title's underline.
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
        if form != "item" and (title := possible_title(line)):
            yield Candidate(title, form, number, depth, parent=owner)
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
    referenced = referenced_names(text) if defined else set()
    source_lines = f"\n{text}\n".split("\n")  # Indexed by line number, with one line to spare.
    columns: list[str] = []
    for kind, first, content, depth in blocks(text):
        if kind == "unclosed":
            if any(map(_starts_entry, content.split("\n"))):
                yield "hidden", first, "", 0, EntryHead(None, fault=_UNCLOSED)
            continue
        if kind == "rule":
            yield "rule", first, "", 0, None
            continue
        # A rule right below a URL makes a heading of it, which nobody means.
        is_setext = kind == "underlined" and "://" not in content
        if kind == "underlined":
            kind, depth = ("heading", depth) if is_setext and "\n" not in content else ("text", 0)
        form: Form = "heading" if kind == "heading" else "item" if kind == "item" else "text"
        open_html_level = 0
        for number, line in enumerate(visible(content, keep_code=True).split("\n"), first):
            if len(line) > MAX_LINE_CHARS:
                raise UnreadableError(
                    number, f"is over the limit of {MAX_LINE_CHARS:,} characters a line"
                )
            line = line.strip()
            definition = DEFINITION.match(line) if line[:1] == "[" and form != "item" else None
            if definition and kind != "heading" and _is_link_definition(definition):
                if head := read_head(line):
                    # One that no link uses is there to be an entry.
                    is_title = head.is_certain and definition[1].casefold() not in referenced
                    head = head._replace(label=head.label.strip('"'), is_title=is_title)
                    own_depth = _depth_of(head, source_lines[number], depth)
                    yield "definition", number, line, own_depth, head
                continue
            if defined:
                line = with_references(line, defined)
            if kind != "heading" and (open_html_level or line[:1] == "<"):
                level, title, open_html_level = html_heading(line, open_html_level)
                if level and (head := read_heading(title) or read_heading(line)):
                    yield "heading", number, line, level, head
                    form, open_html_level = "text", 0
                    continue
            if kind == "heading":
                head = read_heading(line)
                if head and head.urls and definition:
                    head = head._replace(label=head.label.strip('"'))
                yield "heading", number, line, depth, head
            elif line[:1] == "|" or kind == "head" or (kind == "row" and not _ends_table(line)):
                columns = column_names(line) if kind == "head" else columns
                if head := read_row(line, columns):
                    yield "row", number, line, depth, head
                elif "://" in line:
                    yield "item", number, line.strip("| "), depth + 1, None
            elif kind == "code" and (head := _indented_entry(line)):
                yield "hidden", number, line, 0, head
            elif line[:1] == "#" and (head := _unspaced_heading(line)):
                yield "heading", number, line, len(line) - len(line.lstrip("#")), head
            elif form == "item":
                if line:
                    yield form, number, line, depth, read_head(line)
            elif bullet := _TYPED_BULLET.match(line):
                yield "item", number, line[bullet.end() :], depth + 1, read_head(line)
            elif line:
                is_underlined = is_setext or bool(_UNDERLINE.fullmatch(source_lines[number + 1]))
                head = read_text_line(line, is_underlined=is_underlined)
                yield form, number, line, _depth_of(head, source_lines[number], depth), head
            form = "wrapped"


def _depth_of(head: EntryHead | None, source_line: str, block_depth: int) -> int:
    """Markdown joins an unindented title to the bullet right above it, which nobody means."""
    return 0 if _stands_alone(head) and _UNINDENTED.match(source_line) else block_depth


def _stands_alone(head: EntryHead | None) -> bool:
    return head is not None and (head.is_title or head.is_separated)


def _starts_entry(line: str) -> bool:
    head = read_head(line[:MAX_LINE_CHARS])
    return head is not None and head.is_certain


def _indented_entry(line: str) -> EntryHead | None:
    head = read_head(line)
    if head and head.is_separated and head.is_certain:
        return head._replace(fault=f"this entry {_INDENTED}")
    return None


def _unspaced_heading(line: str) -> EntryHead | None:
    """`###web:001` lacks only a space, but `#12 is about web:001` is a sentence."""
    return read_head(line) if line[1:2].isdigit() else read_heading(line)


def _ends_table(line: str) -> bool:
    """Markdown makes a row of any line right below a table, even one that is written as a title."""
    if "|" in line:
        return False
    head = read_text_line(line, is_underlined=False) or possible_title(line)
    return _stands_alone(head) or (line[:1] in "#<" and bool(tags_in(line)))


def _link_definitions(text: str) -> dict[str, str]:
    """The URL of each link reference definition, of which the first with a name counts."""
    defined: dict[str, str] = {}
    for kind, _, content, _ in blocks(text) if "]:" in text else ():
        for definition in DEFINITION.finditer(content) if kind == "text" else ():
            if _is_link_definition(definition):
                defined.setdefault(definition[1].casefold(), definition[2])
    return defined


def _is_link_definition(definition: re.Match[str]) -> bool:
    """To Markdown, `[web:002]: Two` defines a link to a file `Two`. It is meant as a label."""
    name, destination = definition.groups()
    if "://" in destination or _RELATIVE_LINK.match(destination) or all_urls(destination):
        return True
    return not (_starts_entry(f"[{name}]") or tags_in(destination))
