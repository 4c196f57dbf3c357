"""Reads the site's three listings: the current bills, the archive's years, and one year."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote
from xml.etree.ElementTree import Element

from webarc_dagster.sources.adapter import Document, ListingError
from webarc_dagster.sources.my.parliament_my.bill import Bill, unescape
from webarc_dagster.sources.xml import parse_xml

ReportProblem = Callable[[str], None]

_PDF = re.compile(r"""loadResult\(\s*(['"])(.*?)\1\s*(?:,\s*['"]|\))""")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CODE_FIRST = re.compile(r"(.{0,40}?)(?:^|\s)-\s|(D\W*[RN]\W*\d+\W+\d+)[\s-]*")
_STATUS_LAST = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)\s*$")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def current_bills(page: Document, report: ReportProblem) -> Iterator[Bill]:
    """Four cells a row. The last holds the status, then a hidden box with a table of details."""
    for row in page.html.css("#ruulist > tbody > tr, tr.maintable:not(#ruulist tr)"):
        cells = [cell for cell in row.iter() if cell.tag == "td"]
        if not cells:
            continue  # Headings.
        texts = [cell.text() for cell in cells]
        year = len(cells) >= 4 and (_YEAR.search(texts[1]) or _YEAR.search(texts[0]))
        if not year:
            report(f"{page.url}: cannot read the row {' '.join(row.text().split())[:200]!r}")
            continue
        status = cells[3].css_first(".parent")
        handlers = (link.attributes["onclick"] or "" for link in row.css("[onclick]"))
        yield Bill.from_row(
            year=int(year[0]),
            code=texts[0],
            title=texts[2],
            status=status.text() if status else cells[3].text(deep=False),
            url=_pdf_url(page, "\n".join(handlers)),
            details=(line.text() for line in cells[3].css("tr")),
        )


def archive_years(page: Document) -> list[int]:
    years = {int(year) for item in _tree(page) for year in _YEAR.findall(item.get("text", ""))}
    if not years:
        raise ListingError(f"{page.url} lists no years")
    return sorted(years, reverse=True)


def archived_bills(page: Document, report: ReportProblem, year: int) -> Iterator[Bill]:
    """Each item reads `code - title (status)`. Only a bill that passed has details below it."""
    tree = _tree(page)
    if tree.get("id", f"0_{year}") != f"0_{year}":
        raise ListingError(f"{page.url} is not the list of {year}")
    for item in tree.iterfind("item"):
        text = item.get("text", "")
        url = _pdf_url(page, "\n".join(item.itertext()))
        if not (text.strip() or url):
            report(f"{page.url}: cannot read the row {item.get('id')!r}")
            continue
        code, status = _CODE_FIRST.match(text), _STATUS_LAST.search(text)
        yield Bill.from_row(
            year=year,
            code=(code[1] or code[2] or "") if code else "",
            title=text[code.end() if code else 0 : status.start() if status else None],
            status=status[1] if status else "",
            url=url,
            details=(detail.get("text", "") for detail in item.iterfind("item")),
        )


def _tree(page: Document) -> Element:
    """Repairs the XML first, so that one stray character in a title does not lose a whole year."""
    text = _CONTROL.sub(" ", _BARE_AMPERSAND.sub("&amp;", page.text))
    return parse_xml(Document(page.url, text.encode(), "text/xml; charset=utf-8"))


def _pdf_url(page: Document, script: str) -> str | None:
    """A row without a PDF may still call `loadResult`, with only a folder."""
    paths = (unescape(call[2]).strip() for call in _PDF.finditer(script))
    path = next((path for path in paths if path.rpartition("/")[2]), None)
    return page.link(quote(path, safe="/:%()',&+")) if path else None
