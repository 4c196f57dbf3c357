"""Times each export as a whole process, on real pages of which every tenth has been replaced.

Linux only: it needs many loopback addresses. FOLDER holds html/*.html.gz.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.corpus_site import serving, write_project
from benchmarks.timing import heading, isolate, timed
from webarc_dagster.export.schema import TABLES

_FETCH = "import sys, webarc_dagster; webarc_dagster.Project(sys.argv[1]).fetch(*sys.argv[2:])"


def build(root: Path, files: list[Path], copies: int) -> None:
    with serving(files, 200, copies) as urls:
        write_project(root, urls)
        timed(f"fetch {len(urls):,} pages", "-c", _FETCH, root)
        shutil.rmtree(root / "docs")
        write_project(root, [urls[at - (at % 10 == 0)] for at in range(len(urls))])
        keys = [f"web:{at + 1:03}" for at in range(0, len(urls), 10)]
        timed(f"fetch {len(keys):,} changes", "-c", _FETCH, root, *keys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=1, help="serve each page at this many URLs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        isolate(scratch)
        heading("")
        build(root, sorted(options.folder.glob("html/*.html.gz")), options.copies)
        jobs = [(table, "parquet") for table in TABLES]
        for table, format in [*jobs, ("chunks", "csv"), ("chunks", "jsonl"), ("versions", "warc")]:
            export = ("-m", "webarc_dagster", "-C", root, "export", "--table", table)
            said = timed(f"{table} as {format}", *export, "--format", format)[1].decode()
            path, _, count = said.strip().rpartition(": ")
            print(f"  {count}, {Path(path).stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
