"""The rows of a table or list, found by CSS selectors."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Annotated, cast

from pydantic import AfterValidator, Field
from selectolax.lexbor import LexborHTMLParser, LexborNode

from webarc_dagster.config.values import Selector, check_selector
from webarc_dagster.model import FieldRule
from webarc_dagster.parsers.fields.css import css_value
from webarc_dagster.parsers.fields.rule import UnusableRule, collapsed, css_of
from webarc_dagster.parsers.links import stable_link
from webarc_dagster.sources.adapter import (
    Adapter,
    Document,
    Item,
    ListingError,
    Options,
    Web,
    key_for,
)
from webarc_dagster.sources.addresses import WebUrls, base_of, key_from, web_url
from webarc_dagster.sources.twins import told_apart
from webarc_dagster.urls import redact

MOST_ROWS = 200_000
DEEPEST = 512  # Rows inside rows are each read whole, so depth multiplies the work.
_LONGEST_TITLE = 300


def _checked(place: str) -> str:
    check_selector(css_of(FieldRule("", at=place))[0])
    return place


Place = Annotated[str, AfterValidator(_checked)]  # A selector, or selector@attribute.


class ListingOptions(Options):
    url: WebUrls
    rows: Selector
    link: Place = "a[href]"
    key: Place | None = None
    title: Place | None = None
    fields: dict[str, Place] = Field(default_factory=dict)
    next: Place | None = None
    max_pages: Annotated[int, Field(ge=1, le=10_000)] = 100


class CssListing(Adapter[ListingOptions]):
    def discover(self, web: Web) -> Iterator[Item]:
        # Whether a key repeats is known only after the last page.
        yield from told_apart(self._items(web), web.earlier)

    def _items(self, web: Web) -> Iterator[Item]:
        room = MOST_ROWS
        for url in dict.fromkeys(self.options.url):
            try:
                for items in self._pages(url, web):
                    yield from items[:room]
                    if (room := room - len(items)) < 0:
                        web.report(f"the listing has more than the limit of {MOST_ROWS:,} rows")
                        return
            except ListingError as error:
                web.report(str(error))

    def _pages(self, first: str, web: Web) -> Iterator[list[Item]]:
        url, seen = first, set()
        for _ in range(self.options.max_pages):
            page = web.get(url)
            seen |= {url.partition("#")[0], page.url.partition("#")[0]}
            yield self._rows(page, web)
            if not self.options.next or not page.html.root:
                return
            _, following = _link(page.html.root, self.options.next, base_of(page))
            if not following or (url := following.partition("#")[0]) in seen:
                return
        web.report(f"{redact(first)} goes on beyond max_pages = {self.options.max_pages}; raise it")

    def _rows(self, page: Document, web: Web) -> list[Item]:
        if _is_too_deep(page.html):
            raise ListingError(f"{redact(page.url)} nests deeper than the limit of {DEEPEST}")
        base, items, faults = base_of(page), [], set()
        # A selector list gives an element once for each part that it matches.
        matches = {row.mem_id: row for row in page.html.css(self.options.rows)}
        has_key = not self.options.key
        for row in filterfalse(_is_header, matches.values()):
            try:
                has_key = has_key or bool(_value(row, self.options.key, base))
                if item := self._item(row, base, page.url):
                    items.append(item)
            except UnusableRule as error:
                faults.add(f"a selector in a row of {redact(page.url)} {error}")
        for fault in sorted(faults):
            web.report(fault)
        if not items:
            raise ListingError(
                f"{redact(page.url)} has no row that matches {self.options.rows!r}; "
                "check the option rows against the page"
            )
        if not has_key:
            raise ListingError(
                f"no row of {redact(page.url)} has a key at {self.options.key!r}; "
                "check the option key against the page"
            )
        return items

    def _item(self, row: LexborNode, base: str, listed_at: str) -> Item | None:
        anchor, url = _link(row, self.options.link, base)
        name, title = _value(row, self.options.key, base), _value(row, self.options.title, base)
        fields = {field: _value(row, at, base) for field, at in self.options.fields.items()}
        # The first cell rather than the whole row, whose status would move a record's key.
        title = title or (anchor and _text(anchor)) or name or _value(row, "td, th", base)
        title = title or _text(row)
        if name:
            key = key_from(name)
        elif url:
            key = key_for(stable_link(url))
        elif title:
            key = key_from(title)
        else:
            return None
        return Item(key, url, title[:_LONGEST_TITLE], fields, listed_at=listed_at)


def _is_too_deep(tree: LexborHTMLParser) -> bool:
    level = [tree.root] if tree.root else []
    for _ in range(DEEPEST):
        level = [child for node in level for child in node.iter()]
    return bool(level)


def _is_header(row: LexborNode) -> bool:
    if row.tag != "tr":
        return False
    in_head = row.parent is not None and row.parent.tag == "thead"
    return in_head or all(cell.tag != "td" for cell in row.iter())


def _link(within: LexborNode, place: str, base: str) -> tuple[LexborNode | None, str | None]:
    """The first element that leads to a page, and its URL, unredacted so that it works."""
    selector, attribute = css_of(FieldRule("", at=place))
    for match in within.css(selector):
        # A selector may name the cell or list item around the link.
        for node in [match] if attribute or "href" in match.attributes else match.css("a[href]"):
            href = node.attributes.get((attribute or "href").lower()) or ""
            if not href.lstrip().startswith("#") and (url := web_url(href, base)):
                return node, url
    return None, None


def _value(row: LexborNode, place: str | None, base: str) -> str | None:
    if not place:
        return None
    # A row answers to `css` as a page does.
    value = css_value(cast(LexborHTMLParser, row), FieldRule("", at=place), set(), base)
    return cast(str | None, value)


def _text(node: LexborNode) -> str:
    return collapsed(node.text())
