"""Fetches a loopback copy of the Malaysian parliament's site, and counts rows and downloads.

python -m benchmarks.parliament_site FOLDER

FOLDER holds saved pages of the lower house: `current_<language>_<date>.html`,
`archive_years.xml` and `archive_<language>_<year>.xml`. The PDFs are generated. Each capture of the
current page is served in turn; a last run ends every rest, so that the PDFs answer 304.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

SETTINGS = """\
[fetch]
delay = 0
allow_private = ["127.0.0.0/8"]

[[source]]
name = "bills"
adapter = "parliament_my"
options = {{ base_url = "{base_url}", chambers = ["dr"], languages = {languages} }}
"""


class Request(NamedTuple):
    path: str
    status: int


@dataclass
class Copy:
    folder: Path
    base_url: str = ""
    capture: int = -1  # Which saved current page is served, oldest first.
    log: list[Request] = field(default_factory=list)

    def write_project(self, root: Path, languages: tuple[str, ...] = ("en",)) -> None:
        text = SETTINGS.format(base_url=self.base_url, languages=json.dumps(languages))
        (root / "webarc.toml").write_text(text, encoding="utf-8")

    def listing(self, language: str, query: dict[str, str]) -> bytes | None:
        if "arkib" not in query:
            captures = sorted(self.folder.glob(f"current_{language}_*.html"))
            return captures[self.capture % len(captures)].read_bytes() if captures else None
        years = self._year_files(language)
        if query.get("ajx") == "1":
            return years.get(query.get("id", "").removeprefix("0_"))
        # The real list, less the years that were not saved.
        return re.sub(
            rb"<item [^>]*text='(\d+)'>.*?</item>",
            lambda item: item[0] if item[1].decode() in years else b"",
            (self.folder / "archive_years.xml").read_bytes(),
        )

    def expected_rows(self, language: str) -> Counter[int]:
        """By year. Counted from the markup, without the adapter's parsers."""
        current = self.listing(language, {}) or b""
        rows = Counter(map(int, re.findall(rb'class="maintd">\s*(\d{4})\s*</td>', current)))
        for year, body in self._year_files(language).items():
            rows[int(year)] += len(re.findall(rb"id='0_\d{4}_\d+'", body))
        return rows

    def _year_files(self, language: str) -> dict[str, bytes]:
        files = self.folder.glob(f"archive_{language}_*.xml")
        return {file.stem[-4:]: file.read_bytes() for file in files}


def _pdf(line: str) -> bytes:
    stream = f"BT /F 12 Tf 72 720 Td <{line.encode().hex()}> Tj ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources"
        " << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    copy: Copy

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        # The session decides the language, and `lang` sets it for the next request.
        language = "en" if "SESSION=en" in self.headers.get("Cookie", "") else "bm"
        if address.path.startswith("/files/"):
            self._send_pdf(_pdf(f"A stand-in for {unquote(address.path)}"))
            return
        if "arkib" not in query:
            language = query.get("lang", language)
        body = self.copy.listing(language, query) if "dewan-rakyat" in address.path else None
        headers = {
            "Content-Type": "text/xml" if "arkib" in query else "text/html; charset=utf-8",
            "Set-Cookie": f"SESSION={query.get('lang', language)}; Path=/",
        }
        self._send(200 if body else 404, body or b"", headers)

    def _send_pdf(self, body: bytes) -> None:
        etag = f'"{sha256(body).hexdigest()[:16]}"'
        if self.headers.get("If-None-Match") == etag:
            self._send(304, b"", {"ETag": etag})
        else:
            self._send(200, body, {"ETag": etag, "Content-Type": "application/pdf"})

    def _send(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.copy.log.append(Request(self.path, status))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The copy keeps its own log."""


@contextmanager
def serving(folder: Path) -> Iterator[Copy]:
    """Gives the copy, with its `base_url` and its request `log`."""
    copy = Copy(folder)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), type("Handler", (_Handler,), {"copy": copy})
    ) as server:
        copy.base_url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield copy
        finally:
            server.shutdown()


def _webarc(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "webarc_dagster", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def _fetch(root: Path, copy: Copy) -> str:
    copy.log.clear()
    started = time.monotonic()
    result = _webarc(root, "fetch", "bills")
    if result.returncode:
        print(result.stdout, result.stderr, file=sys.stderr)
    pdfs = Counter(it.status for it in copy.log if it.path.startswith("/files/"))
    return (
        f"exit {result.returncode}, {time.monotonic() - started:.1f} s, "
        f"{sum(it.path.startswith('/bills-') for it in copy.log)} listing requests, "
        f"{pdfs[200]} PDFs downloaded, {pdfs[304]} answered 304"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", choices=["en", "bm"], default=["en"])
    arguments = parser.parse_args()
    with serving(arguments.folder) as copy, tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        copy.write_project(root, tuple(arguments.languages))
        for capture in range(len(list(copy.folder.glob("current_en_*.html")))):
            copy.capture = capture
            print(f"capture {capture + 1}: {_fetch(root, copy)}")
        with (root / "webarc.toml").open("a", encoding="utf-8") as settings:
            settings.write("recheck_after = 0\n")
        print(f"recheck_after = 0: {_fetch(root, copy)}")
        changes = json.loads(_webarc(root, "changes", "--all", "--json").stdout)
        rows = json.loads(_webarc(root, "status", "--json").stdout)
    bills = [row for row in rows if "chamber" in (row["fields"] or {})]
    listed = Counter((bill["fields"]["language"], bill["fields"]["year"]) for bill in bills)
    expected = Counter(
        {
            (language, year): count
            for language in arguments.languages
            for year, count in copy.expected_rows(language).items()
        }
    )
    for language, year in sorted(expected | listed):
        print(f"{language} {year}: {listed[language, year]} of {expected[language, year]} rows")
    outcomes = dict(Counter(bill["outcome"] for bill in bills))
    print(f"all: {listed.total()} of {expected.total()} rows; outcomes {outcomes}")
    print(f"changes: {len(changes)}")
    return int(not expected or listed != expected or bool(changes))


if __name__ == "__main__":
    sys.exit(main())
