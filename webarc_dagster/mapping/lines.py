"""Reads one line of a mapping: a tag and its label, URLs, or neither."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from webarc_dagster.mapping.links import Piece, pieces, unescape
from webarc_dagster.mapping.tags import TAG, format_tag

MALFORMED = "?"

_DASHES = "-‐‑‒–—―−－"
_SEPARATORS = _DASHES + ":：|=→·•"
_MARKUP = r"</?(?:a|b|strong|em|code|span|h[1-6]|li|p|br)\b[^<>]*+>"
# What may stand before a tag: emphasis, brackets, an emoji, a number, a tick box, an anchor.
_BEFORE_TAG = rf"(?>(?:\[[x ]\] |{_MARKUP}|[^\w~]|_|[0-9][0-9.]{{0,9}}[.)] )*)"
_HEAD = re.compile(rf"{_BEFORE_TAG}{TAG}", re.IGNORECASE)
_MISSPELT = re.compile(
    rf"{_BEFORE_TAG}(?:(?P<certain>web[:：](?!/|https?:)[^\s*`\]]++|web[\W_]{{0,3}}[0o][0-9ol]{{2}}\w*+)"
    rf"|web[{_DASHES}_#;] ?[0-9]++|web ?[0-9]++(?= ?[{_SEPARATORS}])|web ?[0-9]{{3}}"
    r"|(?:[a-z]{1,5} ?[:-] ?)?0[0-9]{2}\b|[web]{2,4}:[0-9]++|web: ?[–—-])",
    re.IGNORECASE,
)
_ANY_TAG = re.compile(rf"(?<![^\W_])(?<!/){TAG}", re.IGNORECASE)
_SECOND_TAG = re.compile(rf"(?:[{_DASHES},/&]|to|and) ?[*`\[]*+{TAG}|[-–][0-9]{{3}}\b", re.I)
_SENTENCE = re.compile(r"(?:\[[*`]*+\]\([^()]*+\) )?(?:[a-z,'’]|\.$)")
_CLOSING_MARKUP = re.compile(r"(?:[*_`\]\\)]|</\w++>)*")
_DECORATION = re.compile(rf"{_MARKUP}|\*\*|`|\{{#[^{{}}]*+\}}|\( *+\)|(?<!\w)__|__(?!\w)")
_EMPHASIS = re.compile(r"(?<![\w\\])([*_])([^*_]++)\1(?!\w)")
_ENTITY = re.compile(r"&#?\w{1,30};")
_NEEDS_CLEANING = re.compile(r"[<*`{(_&\\\]]|  ")

_NOTE = re.compile(
    r"\b(?:notes?|nb|see|also|cf|compare|was|old|formerly|former|previous(?:ly)?|replace[sd]"
    r"|supersede[sd]|moved from|related|via|cited|used|mentioned|discuss\w*|licen[cs]e|contact"
    r"|author|publisher|comments?|remarks?|todo|why|not)\b|~~",
    re.IGNORECASE,
)
_ONLY_PUNCTUATION = re.compile(r"(?>(?:\[[xX ]\]|[\W_]|and\b|or\b|br\b)*)")
_FIELD_NAME = re.compile(rf"[\W_]*+(?:\S++ ++){{0,5}}?\S*?[{_SEPARATORS}][ *_`\"'(]*+")
_NO_SCHEME = re.compile(
    r"[\W_]*+(?:(?i:url|link)[\W_]++)?"
    r"(?:(?i:www\.\w|https?(?::? ?//|:/|:\\|;/))|(?:[a-z0-9-]++\.)+[a-z]{2,}+(?::[0-9]++)?/\S*+$)"
)
_REST_OF_FILE_NAME = re.compile(r"(?: [\w%()-]++){1,6}\.(?:pdf|html?|aspx|docx?|xlsx?|pptx?)")


class EntryHead(NamedTuple):
    """The start of an entry. With a `fault` it only looks like one."""

    tag: str | None
    label: str = ""
    urls: Sequence[str] = ()
    is_separated: bool = True  # Whether the tag is set off from the text, not part of a sentence.
    fault: str | None = None
    is_certain: bool = True  # Whether to report it even if it has no URL.
    has_separator: bool = False  # Whether a dash, a colon or the like follows the tag.
    is_title: bool = False  # Whether a line of a paragraph is written like a heading.


def read_head(line: str) -> EntryHead | None:
    """Read a line that starts with a tag, or with a misspelt one."""
    match = _HEAD.match(line)
    if not match:
        if not (misspelt := _MISSPELT.match(line)):
            return None
        fault = "this looks like an entry, but its tag is misspelt; write it like web:001"
        return EntryHead(
            None, urls=all_urls(line), fault=fault, is_certain=bool(misspelt["certain"])
        )
    tag, rest = format_tag(match[1]), line[match.end() :]
    if "](" in rest and line.rfind("[", 0, match.end()) > line.rfind("]", 0, match.end()):
        rest = "[" + rest  # The tag is in the text of a link.
    elif rest[:1] != " ":
        rest = _CLOSING_MARKUP.sub("", rest, count=1)
    rest = rest.lstrip()
    urls: list[str] = []
    if ":" in rest or "](" in rest:
        parts = list(pieces(rest))
        urls = _listed_urls(parts)
        label = _label(parts)
    else:
        label = clean(rest)
    if match[2]:
        fault = f"{format_tag(match[1], match[2])} cannot be an entry; list its URL under {tag}"
        return EntryHead(tag, label, urls, fault=fault)
    if _SECOND_TAG.match(rest):
        return EntryHead(
            tag, label, urls, fault="an entry has one tag; split this one", is_certain=False
        )
    is_sentence = _SENTENCE.match(rest) and not (urls and rest.startswith(urls[0]))
    has_separator = bool(rest) and rest[0] in _SEPARATORS
    return EntryHead(tag, label, urls, not is_sentence, has_separator=has_separator)


def _label(parts: list[Piece]) -> str:
    """The first words around or inside the links that are not a URL themselves."""
    for before, _, link_text in parts:
        for text in before, link_text:
            if "://" not in text and any(map(str.isalnum, label := clean(text))):
                return label
    return ""


def tags_in(text: str) -> list[str]:
    return [format_tag(match[1]) for match in _ANY_TAG.finditer(text)]


def clean(label: str) -> str:
    """A label as a reader sees it."""
    if _NEEDS_CLEANING.search(label):
        label = _EMPHASIS.sub(r"\2", _DECORATION.sub("", label))
        label = _ENTITY.sub(lambda entity: html.unescape(entity[0]), unescape(label))
        label = " ".join(label.split()).rstrip("(<[*_ ").lstrip(")>]*_ ")
        if label.endswith("]") and "[" not in label:
            label = label[:-1]
    return label.removeprefix(". ").strip(" ," + _SEPARATORS)


def all_urls(line: str) -> list[str]:
    return [url for _, url, _ in pieces(line) if url]


def read_urls(line: str) -> list[str]:
    """The URLs that a line lists, alone or after a name like `PDF:`. A sentence lists none.

    A line that is meant as a URL and is not one gives MALFORMED.
    """
    parts = list(pieces(line))
    before, url, _ = parts[0]
    if not url:
        return [MALFORMED] if _NO_SCHEME.match(line) else []
    if not _introduces_url(before):
        return []
    if _REST_OF_FILE_NAME.fullmatch(parts[1][0]) and line.endswith(url + parts[1][0]):
        return [MALFORMED]
    return _listed_urls(parts)


def is_note(text: str) -> bool:
    """Whether words like `See also` say that what follows is not the source itself."""
    return bool(_NOTE.search(text))


def _listed_urls(parts: list[Piece]) -> list[str]:
    urls: list[str] = []
    for before, url, _ in parts[:-1]:
        if urls and not _introduces_url(before):
            break
        urls.append(url)
    return urls


def _introduces_url(text: str) -> bool:
    if not text:
        return True
    if len(text) > 100 or is_note(text):
        return False
    return bool(_ONLY_PUNCTUATION.fullmatch(text) or _FIELD_NAME.fullmatch(text))
