"""The links of a page that may be followed, and the bounds that they must stay within."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, urljoin, urlsplit

from webarc_dagster.sources.adapter import Document
from webarc_dagster.sources.url_helpers import base_url_of, web_url

_ASSET = re.compile(
    r"\.(?:css|m?js|map|png|jpe?g|gif|svgz?|webp|avif|bmp|tiff?|ico|woff2?|[ot]tf|eot)$", re.I
)
_HAS_PATH = re.compile(r"(?!https?:(?!//))[\w/.]", re.I)  # Then only the page's folder counts.
_NOFOLLOW = re.compile(r"\b(?:nofollow|none)\b", re.I)
# What is left of a dot segment after normalising: some servers read `..%2f` and `..;` as one.
_DISGUISED_DOTS = re.compile(r"[/\\]\.\.(?:[/\\;]|$)")


@dataclass(frozen=True, slots=True)
class Bounds:
    scheme: str
    host: str  # With any port.
    prefix: str

    def admit(self, url: str) -> str | None:
        """A canonical URL under the start's scheme, so that a page is listed once; or None."""
        parts = urlsplit(url)
        path = unquote(parts.path)
        is_under = f"{path}/".startswith(unquote(self.prefix).rstrip("/") + "/")
        if parts.netloc != self.host or not is_under or _DISGUISED_DOTS.search(path):
            return None
        return self.scheme + url.removeprefix(parts.scheme)


def canonical(url: str) -> str | None:
    """The URL as the HTTP client would send it: no fragment, dot segment or credentials."""
    from webarc_dagster.net.errors import FetchError
    from webarc_dagster.net.location import parse_location

    try:
        return str(parse_location(url))
    except FetchError:
        return None


def links_of(page: Document) -> list[str]:
    if "html" not in (page.content_type or "html").lower():
        return []
    for meta in page.html.css('meta[name="robots" i]'):
        if _NOFOLLOW.search(meta.attributes.get("content") or ""):
            return []
    anchors = page.html.css('a[href]:not([rel~="nofollow" i]), area[href]:not([rel~="nofollow" i])')
    hrefs = {(anchor.attributes.get("href") or "").partition("#")[0] for anchor in anchors}
    base = base_url_of(page)
    folder = urljoin(base, ".")
    urls = {_resolve_link(href, folder if _HAS_PATH.match(href) else base) for href in hrefs}
    return sorted(filter(None, urls))


@lru_cache(maxsize=16_384)  # The pages of a folder repeat one menu.
def _resolve_link(href: str, base: str) -> str | None:
    url = (absolute := web_url(href, base)) and canonical(absolute)
    return url if url and not _ASSET.search(urlsplit(url).path) else None
