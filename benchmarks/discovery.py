"""Times how long each general adapter takes to list a loopback site, with no target fetched after.

python -m benchmarks.discovery [--pages 5000] [--items 200000] [ADAPTER...]

`follow` reads and archives PAGES pages, each with a menu of 200 links. `sitemap`, `listing` and
`urls` list ITEMS targets, 200 to a file or page.
"""

import argparse
import json
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from webarc_dagster import Project
from webarc_dagster.runs.lifecycle import execute
from webarc_dagster.runs.plan import Plan

IN_A_FILE = 200
MENU = "".join(f"<li><a href='/docs/{n}'>Page {n}</a>" for n in range(200))
OPTIONS = {
    "follow": 'starts = [{{ url = "{site}/docs/", depth = 3, max_pages = {pages} }}]',
    "sitemap": 'url = "{site}/index.xml", max_urls = {items}',
    "listing": 'url = "{site}/rows/0", rows = "tr", key = "td", next = "#next", max_pages = 10000',
    "urls": 'file = "urls.txt"',
}


def body_of(path: str, pages: int, items: int) -> str:
    folder, _, name = path[1:].partition("/")
    first = int(name) if name.isdigit() else 0
    numbers = range(first, min(first + IN_A_FILE, items))
    if folder == "index.xml":
        files = (f"<sitemap><loc>/map/{n}</loc></sitemap>" for n in range(0, items, IN_A_FILE))
        return f"<sitemapindex>{''.join(files)}</sitemapindex>"
    if folder == "map":
        urls = (f"<url><loc>/docs/{n}</loc><lastmod>2024-01-31</lastmod></url>" for n in numbers)
        return f"<urlset>{''.join(urls)}</urlset>"
    if folder == "rows":
        rows = (f"<tr><td>N-{n}<td><a href='/docs/{n}'>Notice {n}</a>" for n in numbers)
        more = f"<a id=next href='/rows/{numbers.stop}'>Next</a>" if numbers.stop < items else ""
        return f"<table>{''.join(rows)}</table>{more}"
    # All but the last page are one link from the start, so that every one is read for its links.
    links = "" if name else "".join(f"<a href='{n}'>{n}</a> " for n in range(pages - 1))
    menu = MENU if pages > 200 else ""
    return f"<nav>{menu}</nav><main><h1>Page {name}</h1><p>{'Some prose. ' * 80}{links}</main>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapters", nargs="*", default=list(OPTIONS))
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--items", type=int, default=200_000)
    given = parser.parse_args()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            body = body_of(self.path, given.pages, given.items).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/xml" if b"<loc>" in body else "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Only the figures are printed."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for adapter in given.adapters:
            with tempfile.TemporaryDirectory() as root:
                site = f"http://127.0.0.1:{server.server_port}"
                print(adapter, _timed(Path(root), adapter, site, given.pages, given.items))
        server.shutdown()


def _timed(root: Path, adapter: str, site: str, pages: int, items: int) -> str:
    options = OPTIONS[adapter].format(site=site, pages=pages, items=items)
    (root / "urls.txt").write_text("".join(f"{site}/docs/{n}\n" for n in range(items)))
    (root / "webarc.toml").write_text(
        '[fetch]\ndelay = 0\nallow_private = ["127.0.0.0/8"]\n'
        f'[[source]]\nname = "it"\nadapter = "{adapter}"\noptions = {{ {options} }}\n'
    )
    project, wall, cpu = Project(root), time.monotonic(), time.process_time()
    execute(project, Plan("it", keys=(), stages=(), discover=True))
    listing = project.catalog.listing("it")
    figures = {
        "targets": len(listing.targets),
        "problems": [problem.message for problem in listing.problems[:3]],
        "seconds": round(time.monotonic() - wall, 1),
        "cpu_seconds_without_parsers": round(time.process_time() - cpu, 1),
    }
    return json.dumps(figures)


if __name__ == "__main__":
    main()
