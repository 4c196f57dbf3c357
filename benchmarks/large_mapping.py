"""Times commands in a project with a large mapping, all fetched and cited, beside a project of one.

Prints the least CPU time of several runs. Needs the dev extra.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

from webarc_dagster_tests.support.loopback import Site
from webarc_dagster_tests.support.project import UserProject, article

COMMANDS = ("check", "show web:1", "status web:1", "fetch web:1", "check --sources")
CITATIONS_A_DOCUMENT = 100


def build(root: Path, site: Site, size: int) -> UserProject:
    workspace = UserProject(root)
    urls = (site.serve(f"/pages/{n}", article(f"Page {n}.")) for n in range(size))
    workspace.map(*urls, label="A source with a label of ordinary length")
    for first in range(1, size + 1, CITATIONS_A_DOCUMENT):
        numbers = range(first, min(first + CITATIONS_A_DOCUMENT, size + 1))
        paragraphs = (f"A claim that rests on a source [web:{n:03}].\n\n" for n in numbers)
        workspace.write(f"docs/{first}.md", "".join(paragraphs))
    cpu_seconds(workspace, "fetch")
    return workspace


def cpu_seconds(workspace: UserProject, command: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if workspace.start(*command.split(), **quiet).wait():
        raise SystemExit(f"webarc {command} failed in {workspace.root}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=15_000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    site, runs = Site(), range(arguments.runs)
    with tempfile.TemporaryDirectory() as folder:
        projects = [build(Path(folder, str(size)), site, size) for size in (1, arguments.size)]
        print(f"{'entries':18}{1:>8}{arguments.size:>8,}")
        for command in COMMANDS:
            times = (min(cpu_seconds(it, command) for _ in runs) for it in projects)
            print("{:18}{:8.2f}{:8.2f}".format(command, *times))


if __name__ == "__main__":
    main()
