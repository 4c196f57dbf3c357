"""Recognises lines that are meant as an entry's heading, though Markdown may not make them one.

If such a line were taken for ordinary text, the URLs below it would go to the entry above.
"""

import re

from webarc_dagster.mapping.lines import EntryHead, all_urls, is_note, read_head, tags_in
from webarc_dagster.mapping.tags import TAG

_HTML_HEADING = re.compile(r"(?:<[^<>]*+> *+)*?<(?:h([1-6])|summary)\b[^<>]*+>", re.IGNORECASE)
_HTML_HEADING_END = re.compile(r"</(?:h[1-6]|summary)>", re.IGNORECASE)
_BLOCK_END = re.compile(r"</(?:h[1-6]|summary|div|section|header)>", re.IGNORECASE)
_SUMMARY_LEVEL = 6
_ALL_BOLD = re.compile(r"(?:\*{2,3}+[^*]++\*{2,3}+|__(?:[^_]|_(?!_))++__):?")
_BOLD_START = re.compile(r"(\*\*|__).+?\1|<(b|strong)>.+?</\2>", re.IGNORECASE)
_ONLY_A_TAG = re.compile(rf"[\W_]*+{TAG}[\W_]*+", re.IGNORECASE)
_MISPLACED = "this looks like an entry, but does not start with its tag; move the tag to the front"


def read_heading(text: str) -> EntryHead | None:
    """The entry of a heading that names a tag anywhere in its text."""
    return read_head(text) or misplaced_tag(text)


def misplaced_tag(line: str) -> EntryHead | None:
    """`Robots (web:001)` above a URL is meant as an entry. `Notes on web:001` has no URL."""
    if not (tags := tags_in(line)):
        return None
    urls = all_urls(line)
    return EntryHead(tags[0], urls=urls, is_separated=False, fault=_MISPLACED, is_certain=False)


def read_text_line(line: str, *, is_underlined: bool) -> EntryHead | None:
    """The entry that starts on a line of a paragraph, marked if it is written like a heading."""
    is_bold = bool(_ALL_BOLD.fullmatch(line))
    if head := read_head(line):
        is_title = is_underlined or is_bold or head.has_separator
        return head._replace(is_title=True) if is_title else head
    if not (is_underlined or is_bold):
        return None
    before_url, has_url, _ = line.partition("://")
    if not tags_in(before_url) or (is_note(line) and (has_url or not is_underlined)):
        return None
    head = misplaced_tag(line)
    return head and head._replace(is_title=True)


def possible_title(line: str) -> EntryHead | None:
    """`**Old API (web:002)**` may be a title, or a remark such as `**Replaced by web:002**`."""
    if not (bold := _BOLD_START.match(line)) or "://" in line or line.endswith("."):
        return None
    names_tag = tags_in(bold[0]) or _ONLY_A_TAG.fullmatch(line, bold.end())
    head = misplaced_tag(line) if names_tag else None
    return head and head._replace(is_title=True)


def html_heading(line: str, open_level: int) -> tuple[int, str, int]:
    """The level of the HTML heading on a line or else 0, its text, and the level left open."""
    level = open_level
    if start := _HTML_HEADING.match(line):
        level, line = int(start[1] or _SUMMARY_LEVEL), line[start.end() :]
    if not level:
        return 0, line, 0
    return level, _BLOCK_END.sub("", line), 0 if _HTML_HEADING_END.search(line) else level
