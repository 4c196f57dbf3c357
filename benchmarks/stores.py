"""Times a first and an unchanged `webarc fetch` on each store, and counts S3's requests.

Linux only. FOLDER holds html/*.html.gz. S3 is the tests' stand-in, with a set latency. It
lives in this process, whose size a child inherits, so the peak memory of later rows is too high.
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.corpus_site import serving, write_project
from benchmarks.timing import heading, isolate, timed, webarc
from webarc_dagster_tests.support.bucket import DUMMY_CREDENTIALS, Bucket
from webarc_dagster_tests.support.machines import table

COMMANDS = ("fetch", "fetch", "fetch web:001", "status web:001", "show web:001", "search price")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=1500)
    parser.add_argument("--latency", type=float, default=0.02, help="seconds")
    parser.add_argument("--stores", nargs="+", default=["local", "git", "s3"])
    options = parser.parse_args()
    files = sorted(options.folder.glob("html/*.html.gz"))[: options.pages]
    with tempfile.TemporaryDirectory() as scratch, serving(files, 200) as urls:
        os.environ.update(DUMMY_CREDENTIALS)
        isolate(scratch)
        bucket, first = Bucket(options.latency), {}
        heading(f"{len(urls):,} pages")
        for backend in options.stores:
            root = Path(scratch, backend)
            write_project(root, urls)
            with (root / "webarc.toml").open("a") as settings:
                settings.write(table(backend, "archive", bucket.endpoint))
            for command in COMMANDS:
                took = timed(f"{backend}: {command}", *webarc(root, *command.split()))
                first.setdefault(backend, took.seconds)
                if bucket.requests:
                    print(f"  {dict(Counter(method for method, _ in bucket.requests))}")
                bucket.requests.clear()
        for backend, seconds in first.items():
            print(f"First fetch, {backend}: {seconds / first[options.stores[0]]:.2f}×")


if __name__ == "__main__":
    main()
