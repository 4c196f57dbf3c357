"""Two bounds: the time beyond what politeness requires, and the memory that large files take."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import pairwise
from pathlib import Path

from benchmarks.corpus_site import write_project
from benchmarks.timing import heading, isolate, timed, webarc
from webarc_dagster_tests.support.loopback import Page, Site
from webarc_dagster_tests.support.project import article

LATENCY = 0.1


def slowly(page: str):
    return lambda _: time.sleep(LATENCY) or page


def politeness(root: Path, sites: list[Site], longest: int) -> None:
    """The nth host has 1/n as many pages as the first."""
    urls = [
        site.serve(f"/{number}", slowly(article(f"Page {number} of host {rank}.")))
        for rank, site in enumerate(sites, 1)
        for number in range(max(1, longest // rank))
    ]
    for site in sites:
        site.serve("/robots.txt", slowly("User-agent: *\nAllow: /"))
    random.Random(1).shuffle(urls)
    write_project(root, urls, delay=1)
    heading(f"{len(urls)} pages, {len(sites)} uneven hosts")
    first = timed("webarc fetch", *webarc(root, "fetch")).seconds
    required = (longest + 1) * LATENCY + longest
    gap = min(b.started - a.started for site in sites for a, b in pairwise(site.requests))
    start_up = timed(
        "start-up: one stage of one key", *webarc(root, "fetch", "web:1", "--stage=text")
    )
    print(f"Politeness requires {required:.1f} s; the shortest gap at a host was {gap:.3f} s")
    print(f"Beyond that, start-up aside: {(first - start_up.seconds) / required - 1:+.1%}")


def large_files(root: Path, sites: list[Site]) -> None:
    line = "Line {} of a long log, with some ordinary words in it to be searched for.\n"
    text = "".join(map(line.format, range(600_000))).encode()[:40_000_000]
    binary = random.Random(1).randbytes(40_000_000)
    html = b"<title>Log</title><p>" + text.replace(b"\n", b"</p><p>")[:40_000_000]
    pages = [Page(text, content_type="text/plain"), Page(html)]
    pages += [Page(binary, content_type="video/mp4")] * 18
    write_project(root, [site.serve("/file", pages[n % 20]) for n, site in enumerate(sites)])
    command = [sys.executable, *map(str, webarc(root, "fetch"))]
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.05)
    kinds = Counter(path.suffix for path in root.glob("data/raw/web/*") if path.suffix != ".json")
    print(f"{dict(kinds)} of 40 MB: {time.perf_counter() - started:.0f} s, {peak:.0f} MB in all")


def megabytes(pid: int) -> float:
    """Resident in a process and its descendants."""
    total = 0.0
    with suppress(OSError):
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                total += sum(megabytes(int(child)) for child in children.read_text().split())
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bound", choices=["politeness", "memory"])
    parser.add_argument("--hosts", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        isolate(scratch)
        addresses = (f"127.0.1.{number}" for number in range(1, options.hosts + 1))
        sites = [stack.enter_context(closing(Site(address))) for address in addresses]
        if options.bound == "memory":
            large_files(Path(scratch, "project"), sites)
        else:
            politeness(Path(scratch, "project"), sites, longest=50)


if __name__ == "__main__":
    main()
