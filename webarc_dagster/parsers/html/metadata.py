"""What a page says about itself: title, language, dates and the base of its links."""

import re
from dataclasses import dataclass
from datetime import date

from selectolax.lexbor import LexborHTMLParser

from webarc_dagster.parsers.html.links import absolute

_METADATA_SELECTOR = 'meta, title, base, time, script[type="application/ld+json"]'
_PUBLISHED = (
    "article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dcterms.created",
    "dc.date.issued",
    "dc.date",
    "pubdate",
    "date",
)
_MODIFIED = (
    "article:modified_time",
    "datemodified",
    "og:updated_time",
    "dcterms.modified",
    "last-modified",
)
# Searched rather than parsed: much JSON-LD is invalid, and some is megabytes long.
_JSON_LD_DATE = re.compile(r'"(datePublished|dateModified)"\s*:\s*"([^"]{8,40})"')
_DATE = re.compile(r"\s*(\d{4})[-/](\d\d?)[-/](\d\d?)")
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:-[a-zA-Z0-9]{2,8})*")
_THREAD_URL = re.compile(
    r"//(?:forums?|discuss\w*|community)\.|/(?:forums?|threads?|topics?|t|questions|discussions?"
    r"|comments|issues|pull)/|viewtopic|showthread|/item\?id="
)


@dataclass(frozen=True, slots=True)
class Metadata:
    title: str | None
    tab_title: str  # The <title> alone.
    language: str | None
    published: str | None  # YYYY-MM-DD
    modified: str | None
    base: str
    is_thread: bool  # Replies are the content of a thread, but only comments on anything else.


def read_metadata(tree: LexborHTMLParser, url: str) -> Metadata:
    values: dict[str, str] = {}
    is_thread = bool(_THREAD_URL.search(url))
    for node in tree.css(_METADATA_SELECTOR):
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            name = (
                attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
            )
            if content := attributes.get("content"):
                values.setdefault((name or attributes.get("http-equiv") or "").lower(), content)
        elif tag == "script":
            json_ld = node.text()
            is_thread = is_thread or '"DiscussionForumPosting"' in json_ld or '"QAPage"' in json_ld
            for key, value in _JSON_LD_DATE.findall(json_ld):
                values.setdefault(key.lower(), value)
        elif tag == "time":
            name = attributes.get("itemprop") or ("pubdate" if "pubdate" in attributes else "")
            values.setdefault(name.lower(), attributes.get("datetime") or "")
        elif tag == "base":
            if href := attributes.get("href"):
                values.setdefault("<base>", href)
        # Not an SVG's title.
        elif node.parent is not None and node.parent.tag in ("head", "body"):
            values.setdefault("<title>", node.text())
    declared = tree.root.attrs.get("lang") if tree.root else None
    language = declared or values.get("content-language") or values.get("og:locale") or ""
    code = _LANGUAGE.match(language.strip().replace("_", "-"))
    return Metadata(
        title=_title(tree, values),
        tab_title=" ".join(values.get("<title>", "").split()),
        language=code[0] if code else None,
        published=_first_date(values, _PUBLISHED),
        modified=_first_date(values, _MODIFIED),
        base=absolute(values.get("<base>", ""), url) or url,
        is_thread=is_thread,
    )


def _title(tree: LexborHTMLParser, values: dict[str, str]) -> str | None:
    title = values.get("<title>", "").strip() or values.get("og:title", "")
    if not title and (heading := tree.css_first("h1")):
        title = heading.text()
    return " ".join(title[:1000].split()) or None


def _first_date(values: dict[str, str], names: tuple[str, ...]) -> str | None:
    for name in names:
        if found := _DATE.match(values.get(name, "")):
            try:
                return date(*map(int, found.groups())).isoformat()
            except ValueError:
                continue
    return None
