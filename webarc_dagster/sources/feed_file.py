"""Reads one RSS or Atom feed, well-formed or not."""

import re
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from webarc_dagster.parsers.fields.rule import collapsed
from webarc_dagster.sources.adapter import Document, ListingError
from webarc_dagster.sources.addresses import web_url
from webarc_dagster.urls import redact

MOST_BYTES = 20_000_000
MOST_TAGS = 200_000
LONGEST_TEXT = 20_000

_TOKEN = re.compile(
    r"(?P<data><!\[CDATA\[.*?(?:\]\]>|\Z))|<!--.*?(?:-->|\Z)|<[!?][^<>]*+>?"
    # feedparser mixes up an item's title with those in and after its image or source.
    r"|<(?P<aside>image|source)(?:\s[^<>]*+)?(?<!/)>"
    r"(?:[^<]++|<(?!/?(?:(?P=aside)|item|entry)\b))*+</(?P=aside)>"
    r"|(?P<tag></?(?:[\w.-]++:)?(?P<name>[\w.-]++)[^<>]*+>)|<",
    re.S,
)
_NEEDED_NAMES = (
    "rss rdf feed channel item entry image textinput source title link guid id "
    "updated modified date pubdate published issued description summary content encoded"
)
_NEEDED = frozenset(_NEEDED_NAMES.split())
_ROOT = re.compile(r"<(?:[\w.-]++:)?(?:rss|rdf|feed)\b", re.I)


@dataclass(frozen=True, slots=True)
class FeedEntry:
    id: str
    link: str | None
    title: str
    text: str  # Only of an entry with no link.
    updated: str | None
    published: str | None


def read_feed(document: Document) -> list[FeedEntry]:
    import feedparser

    place = redact(document.url)
    if len(document.body) > MOST_BYTES or document.body.count(b"<") > MOST_TAGS:
        raise ListingError(
            f"{place} is over a feed's limit of {MOST_BYTES:,} bytes or {MOST_TAGS:,} tags"
        )
    text = _TOKEN.sub(_pruned, document.text)
    if not (root := _ROOT.search(text)):
        raise ListingError(f"{place} is not an RSS or Atom feed")
    try:
        feed = feedparser.parse(
            # A stream, since it takes plain bytes for the name of a file.
            BytesIO(text[root.start() :].encode(errors="replace")),
            response_headers={"content-type": "application/xml; charset=utf-8"},
            resolve_relative_uris=False,
            sanitize_html=False,
        )
    except Exception as error:  # Its forgiving parser raises errors of many kinds.
        raise ListingError(f"{place} is a broken feed: {type(error).__name__}") from error
    return [_entry(entry, document.url) for entry in feed.entries]


def _pruned(token: re.Match[str]) -> str:
    """Drops the DTD with its entities, and the tags, like authors, that cost quadratic time."""
    if token["data"] or (token["tag"] and token["name"].lower() in _NEEDED):
        return token[0]
    return "&lt;" if token[0] == "<" else " "


def _entry(entry: Any, base: str) -> FeedEntry:
    given = dict(entry)  # Without feedparser's fallbacks from one date to another.
    link = _link(given, base)
    body = given.get("summary_detail") or next(iter(given.get("content", ())), None)
    return FeedEntry(
        id=given.get("id", "").strip(),
        link=link,
        title=_plain(given.get("title_detail")),
        text="" if link else _plain(body),
        updated=_moment(given.get("updated_parsed")),
        published=_moment(given.get("published_parsed")),
    )


def _link(entry: dict[str, Any], base: str) -> str | None:
    alternates = (link for link in entry.get("links", ()) if link.get("rel") == "alternate")
    pages_first = sorted(alternates, key=lambda link: "html" not in link.get("type", ""))
    urls = (web_url(link.get("href", ""), base) for link in pages_first)
    # A guid stands in for the link only when it is a whole URL: "123" is no page.
    return next(filter(None, urls), None) or web_url(entry.get("link", ""))


def _plain(detail: Any) -> str:
    text = detail["value"][:LONGEST_TEXT] if detail else ""
    if text and "html" in detail["type"] and ("<" in text or "&" in text):
        tree = LexborHTMLParser(text)
        tree.strip_tags(["script", "style"])
        for block in tree.css("p, div, li, br, td"):
            block.insert_after(" ")
        text = tree.text()
    return collapsed(text)


def _moment(parsed: tuple[int, ...] | None) -> str | None:
    return "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}+00:00".format(*parsed) if parsed else None
