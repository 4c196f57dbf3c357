"""Projects that keep their archive in each kind of store."""

import subprocess
from uuid import uuid4

from webarc_dagster.pipeline.workers import worker
from webarc_dagster.pipeline.workers.process import ParserProcess
from webarc_dagster.recovery.verify import ArchiveAudit, view_faults
from webarc_dagster_tests.support.project import UserProject

BUCKET = "webarc-tests"


def parse_in_this_process(set_attribute=setattr):
    """Starting a parser is most of a small fetch, and these tests are not about parsers."""
    set_attribute(ParserProcess, "parse", lambda _, job, body: worker.parse(job, body))


def git(folder, *arguments):
    identity = ("-c", "user.name=A User", "-c", "user.email=user@example.org")
    command = ["git", "-C", str(folder), *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode()


def table(backend, folder, endpoint=None):
    """The `[archive]` table for a new archive."""
    if backend == "s3":
        url = f"s3://{BUCKET}/{uuid4().hex}/an archive"
        return f'[archive]\nbackend = "s3"\nurl = "{url}"\nendpoint = "{endpoint}"\n'
    return f"[archive]\nbackend = '{backend}'\npath = '{folder}'\n"


class Machine(UserProject):
    """Machines that are given one table share that archive, and nothing else."""

    def __init__(self, root, table):
        self.table = table
        super().__init__(root)

    def configure(self, more):
        super().configure(f"{more}\n{self.table}")

    def files(self, *folders):
        store = self.project.store
        areas = folders or ("versions", "quarantine", "journal", "raw", "derived")
        paths = [path for area in areas for path in store.paths(area)]
        return dict(zip(paths, store.read_many(paths), strict=True))

    def assert_verifies(self, *, views=True):
        project = self.project
        assert ArchiveAudit(project.store).faults == []
        assert not views or list(view_faults(project.archive)) == []
