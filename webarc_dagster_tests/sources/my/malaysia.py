"""Invented bills in the markup of the Malaysian site, as saved pages or on a loopback server."""

from dataclasses import dataclass, field
from datetime import date
from hashlib import sha256
from html import escape
from urllib.parse import parse_qsl, unquote, urlsplit

from webarc_dagster_tests.parsers.test_pdf import pdf
from webarc_dagster_tests.support.loopback import Page

THIS_YEAR = date.today().year
PAGES = {"dr": "/bills-dewan-rakyat.html", "dn": "/bills-dewan-negara.html"}
LABELS = {
    "en": ("First reading", "The second reading", "Presented by", "Passed At", "Presented by"),
    "bm": (
        "Bacaan Pertama Pada",
        "Bacaan Kedua Pada",
        "Dibentang Oleh",
        "Diluluskan Pada",
        "Dibentang Oleh",
    ),
}
MALAY = {"Passed": "Lulus", "First Reading": "Bacaan Kali Pertama"}


@dataclass(frozen=True)
class Row:
    number: int
    year: int = THIS_YEAR
    title: str = "Lighthouses (Amendment) Bill"
    status: str = "Passed"
    first_reading: str = "04/03/{year}"
    code: str = "D.R.{number}/{year}"
    file: str | None = "DR {number} - {language}.pdf"  # None: no link. "": a link to a folder.

    def fill(self, text, language="en"):
        return text.format(number=self.number, year=self.year, language=language)

    def path(self, language="en"):
        return self.fill("/files/billindex/pdf/{year}/" + (self.file or ""), language)

    def script(self, language):
        path = self.path(language)
        return f"loadResult('{path}','{path.rpartition('/')[2]}')"

    def status_in(self, language):
        return MALAY.get(self.status, self.status) if language == "bm" else self.status

    def details(self, language):
        values = [self.first_reading, "", "Minister of Finance"]
        if self.status == "Passed":
            values[1] = "05/03/{year}"
            values += ["06/03/{year}", "Deputy Minister of Finance"]
        return zip(LABELS[language], map(self.fill, values), strict=False)


def current_page(rows, language="en"):
    return (
        "<html><body><table><tr><td>Menu</td></tr></table><table id='ruulist'>"
        "<thead><tr><th>Code</th><th>Year</th><th>Title</th><th>Status</th></tr></thead>"
        f"<tbody>{''.join(_table_row(row, language) for row in rows)}</tbody></table></body></html>"
    )


def _table_row(row, language):
    code = link = escape(row.fill(row.code))
    if row.file is not None:
        link = f'<a href="#" onclick="{escape(row.script(language))};">\n{code}\n</a>'
    lines = (f"<tr><td>{a}</td>\n<td>:</td>\n<td>{b}</td></tr>" for a, b in row.details(language))
    return (
        f"<tr class='maintable'><td>{link}</td><td>\n{row.year}\n</td><td>{escape(row.title)}</td>"
        f"<td><div class='parent'> {row.status_in(language)}</div><div class='alertBox'>"
        f"<h1>{code}</h1><table>{''.join(lines)}</table><a href='#'>Tutup</a></div></td></tr>"
    )


def years_file(years):
    return _tree("0", (_node(str(year), "<userdata name='myurl'>#</userdata>") for year in years))


def year_file(year, rows, language="en"):
    return _tree(f"0_{year}", (_archived_row(row, language) for row in rows))


def _archived_row(row, language):
    code = row.fill(row.code)
    target = "#" if row.file is None else f"javascript:{escape(row.script(language), False)}"
    link = f"<userdata name='myurl'>{target}</userdata>"
    if row.status != "Passed":
        return _node(f"{code} - {row.title} ( {row.status_in(language)})", link)
    details = "".join(_node(f"{label}:{value}") for label, value in row.details(language))
    below = f"<userdata name='myurl'>#</userdata>{_node(code, link)}{details}"
    return _node(f"{code} - {row.title} ({row.status_in(language)}) ", below)


def _node(text, below=""):
    return f"<item text='{escape(text)}'>{below}</item>"


def _tree(name, nodes):
    return f"<?xml version=\"1.0\"?><tree id='{name}'>{''.join(nodes)}</tree>"


def listings(current, archive, chamber="dr", language="en"):
    """Every listing of one chamber in one language, by path and query."""
    page = f"{PAGES[chamber]}?uweb={chamber}&lang={language}"
    years = sorted({row.year for row in archive})
    return {
        page: current_page(current, language),
        f"{page}&arkib=yes&ajx=0": years_file(years),
        **{
            f"{page}&arkib=yes&ajx=1&id=0_{year}": year_file(
                year, [row for row in archive if row.year == year], language
            )
            for year in years
        },
    }


@dataclass
class Parliament:
    """A replacement for `Site.pages`. Both chambers list the same rows."""

    current: list
    archive: list
    files: dict = field(default_factory=dict)  # By path, in place of the generated PDF.
    down: str | None = None  # Paths with this ending respond with 503.
    pdf_responses: list = field(default_factory=list)  # Path and status.

    def get(self, path, default):
        if self.down and path.endswith(self.down):
            return Page("Busy", 503)
        if path.startswith("/files/"):
            return self._file
        return self._listing if path.startswith("/bills-") else default

    def _listing(self, request):
        """`lang` only sets the session's language; the response is in the previous language."""
        query = dict(parse_qsl(urlsplit(request.path).query))
        language = "en" if "SESSION=en" in request.headers.get("Cookie", "") else "bm"
        path = request.path.replace(f"lang={query['lang']}", f"lang={language}")
        return Page(
            listings(self.current, self.archive, query["uweb"], language)[path],
            headers={"Set-Cookie": f"SESSION={query['lang']}; Path=/"},
            content_type="text/xml" if "arkib" in query else "text/html; charset=utf-8",
        )

    def _file(self, request):
        path = unquote(request.path)
        body = self.files.get(path) or pdf(["A bill for an Act", path])
        if isinstance(body, str):
            return body
        etag = f'"{sha256(body).hexdigest()[:16]}"'
        status = 304 if request.headers.get("If-None-Match") == etag else 200
        self.pdf_responses.append((path, status))
        body = body if status == 200 else b""
        return Page(body, status, {"ETag": etag}, "application/octet-stream")
