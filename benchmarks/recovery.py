"""Times verify, recover and purge on an archive of real pages. FOLDER holds html/*.html.gz."""

import argparse
import shutil
import tempfile
import time
from hashlib import sha256
from pathlib import Path

from benchmarks.corpus_site import serving, write_project
from benchmarks.timing import heading, isolate, timed
from webarc_dagster import Project
from webarc_dagster.recovery.verify import read_back_faults


def views_of(root: Path) -> dict[Path, bytes]:
    files = [it for area in ("raw", "derived") for it in (root / "data" / area).rglob("*")]
    files.append(root / "sources/web-index.json")
    return {file: sha256(file.read_bytes()).digest() for file in files if file.is_file()}


def hits_in(root: Path) -> list[list]:
    project = Project(root)
    words = "price review history install recipe policy climate python shipping health"
    return [project.search(word) for word in words.split()]


def integrity_seconds(project: Project) -> float:
    """The CPU time that the check adds to a first fetch."""
    archive, started = project.archive, time.process_time()
    versions = list(filter(None, map(archive.current, archive.visited_keys())))
    assert not list(read_back_faults(archive.store, versions))
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=1, help="serve each page at this many URLs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        isolate(scratch)
        with serving(sorted(options.folder.glob("html/*.html.gz")), 200, options.copies) as urls:
            write_project(root, urls)
            Project(root).fetch()
        webarc, before = ("-m", "webarc_dagster", "-C", root), views_of(root)
        heading(f"{len(urls):,} pages")
        summary = timed("verify", *webarc, "verify")[1]
        timed("recover, nothing to do", *webarc, "recover")
        hits = hits_in(root)
        for name in ("data/raw", "data/derived", ".webarc", "sources"):
            shutil.rmtree(root / name)
        timed("recover --apply, no views", *webarc, "recover", "--apply")
        is_identical = views_of(root) == before
        alike = sum(old == new for old, new in zip(hits, hits_in(root), strict=True))
        timed("purge", *webarc, "purge", "web:001", "--yes")
        print(f"{summary.decode()}{len(before):,} views, identical: {is_identical}")
        print(f"Searches with identical results: {alike} of {len(hits)}")
        print(f"Integrity check: {integrity_seconds(Project(root)):.2f} s of CPU")


if __name__ == "__main__":
    main()
