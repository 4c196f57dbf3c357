"""The pages that a start page leads to, within a host, a path, a depth and a count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field

from webarc_dagster.config.values import OneOrMany
from webarc_dagster.sources.adapter import Adapter, Item, ListingError, Options, Web, key_for
from webarc_dagster.sources.addresses import WebUrl, site_of
from webarc_dagster.sources.follow_links import Bounds, canonical, links_of
from webarc_dagster.urls import redact

# The page is gone or closed to us for good. Any other failure may pass.
_LASTING_REASONS = (
    "not_found soft_404 login needs_js "
    "robots private_address host_denied scheme too_large too_many_redirects"
)
_LASTING = frozenset(_LASTING_REASONS.split())
_NO_PAGE = re.compile(
    r"\.(?:pdf|txt|csv|json|zip|t?gz|bz2|xz|epub|docx?|xlsx?|pptx?|mp[34])$", re.I
)
_INDEX = re.compile(r"(?<=/)index\.html?$")


class Start(Options):
    url: WebUrl
    parent: str | None = None
    prefix: Annotated[str, Field(pattern="^/")] | None = None
    depth: Annotated[int, Field(ge=1, le=10)] = 1
    max_pages: Annotated[int, Field(ge=1, le=5000)] = 50


class FollowOptions(Options):
    starts: Annotated[tuple[Start, ...], OneOrMany]
    known: Annotated[tuple[str, ...], OneOrMany] = ()


class Follow(Adapter[FollowOptions]):
    def discover(self, web: Web) -> Iterator[Item]:
        walk = _Crawl(web, self.options)
        for start in self.options.starts:
            yield from walk.pages_from(start)


@dataclass(frozen=True, slots=True)
class _Read:
    url: str  # After redirects.
    links: list[str]


class _Crawl:
    """Starts share what has been read and listed, so that no page is either twice."""

    def __init__(self, web: Web, options: FollowOptions) -> None:
        self._web = web
        # Pages that are not ours to list, each with its key if we know it.
        self._known: dict[str, str | None] = dict.fromkeys(map(_identity, options.known))
        self._known |= {_identity(start.url): start.parent for start in options.starts}
        self._listed: dict[str, Item] = {}
        self._read: dict[str, _Read | ListingError] = {}

    def pages_from(self, start: Start) -> Iterator[Item]:
        first = self._fetch(start.url)
        if isinstance(first, ListingError):
            self._web.report(str(first))
            return
        if site_of(first.url) != site_of(start.url):
            self._web.report(
                f"{redact(start.url)} redirects to another host, {site_of(first.url)}; "
                "start from its new address to follow links there"
            )
            return
        home = urlsplit(first.url)
        bounds = Bounds(home.scheme, home.netloc, start.prefix or home.path.rpartition("/")[0])
        seen = {_identity(start.url), _identity(first.url)}
        found: dict[str, str | None] = dict.fromkeys(first.links, start.parent)
        room = start.max_pages
        for depth in range(1, start.depth + 1):
            level = []
            # By URL, so that a reshuffled menu moves no page across the cap.
            for link in sorted(found):
                if not (url := bounds.admit(link)) or (page := _identity(url)) in seen:
                    continue
                seen.add(page)
                if page in self._known:
                    level.append((url, self._known[page] or start.parent))
                    continue
                if page not in self._listed:
                    self._listed[page] = Item(key_for(url), url, parent=found[link])
                    yield self._listed[page]
                level.append((url, f"{self._web.source}:{self._listed[page].key}"))
                if not (room := room - 1):
                    return
            if depth < start.depth:
                found = {}
                for url, key in level:
                    for link in self._links(url, bounds):
                        found.setdefault(link, key)  # The first page with a link is its parent.

    def _links(self, url: str, bounds: Bounds) -> list[str]:
        if _NO_PAGE.search(urlsplit(url).path):
            return []
        read = self._fetch(url)
        if isinstance(read, _Read):
            return read.links if bounds.admit(read.url) else []
        if read.reason not in _LASTING:
            self._web.report(f"the links of {redact(url)} are unknown: {read}")
        return []

    def _fetch(self, url: str) -> _Read | ListingError:
        page = _identity(url)
        if page not in self._read:
            item = self._listed.get(page)
            try:
                document = self._web.visit(item) if item else self._web.get(url)
                self._read[page] = _Read(canonical(document.url) or url, links_of(document))
            except ListingError as error:
                self._read[page] = error
        return self._read[page]


@lru_cache(maxsize=16_384)
def _identity(url: str) -> str:
    """The same for either scheme, any session id, and a folder and its index.html."""
    return redact(_INDEX.sub("", canonical(url) or url)).partition("://")[2]
