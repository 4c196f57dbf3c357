"""Link targets, made absolute and safe to put in Markdown."""

import re
from urllib.parse import quote, urljoin

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
_ORIGIN = re.compile(r"https?://[-a-zA-Z0-9_.:]+(?=[/?#]|$)")
_SIMPLE_LINK = re.compile(r"(?:https?://|/(?!/))[-a-zA-Z0-9_./?=&%#:+,~@]*")
_ALLOWED_SCHEMES = frozenset({"http", "https", "ftp", "mailto", "tel"})
_UNSAFE = re.compile(r'[\s\x00-\x1f<>()`\\|"]')
_IGNORED_BY_BROWSERS = re.compile("[\t\r\n]")


def absolute(href: str, base: str) -> str:
    """The target, or "" if it leads nowhere that a reader could follow."""
    if _SIMPLE_LINK.fullmatch(href):  # Nearly all links, at a tenth of the cost.
        if href[0] != "/":
            return href
        if "/." not in href and (origin := _ORIGIN.match(base)):
            return origin[0] + href
    href = _IGNORED_BY_BROWSERS.sub("", href).strip()
    if href in ("", "#"):
        return ""
    if href.startswith("#"):
        href = base.partition("#")[0] + href
    elif not href.startswith(("https://", "http://")):
        try:
            href = urljoin(base, href)
        except ValueError:
            return ""
    scheme = _SCHEME.match(href)
    if not scheme or scheme[1].lower() not in _ALLOWED_SCHEMES:
        return ""
    return _UNSAFE.sub(lambda found: quote(found[0]), href)
