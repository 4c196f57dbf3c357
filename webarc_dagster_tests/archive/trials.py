"""Cuts one run short in many ways, and checks each time that nothing is lost."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from itertools import count

from webarc_dagster import Project
from webarc_dagster.errors import WebarcError
from webarc_dagster.tuning import Tuning
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.machines import Machine, git, table
from webarc_dagster_tests.support.project import article

BLOCK_PAGE = "<html><head><title>Just a moment...</title></head><body>Checking your browser</body>"
S3_FAULTS = ("503", "hang up", "hang up after")

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        __name__,
        "boto3",
        "webarc_dagster.pipeline.fetch.stage",
        "webarc_dagster.pipeline.fetch.capture_stream",
    ]
)


class Trials:
    """The run finds a change, a new page, a block page, a dead page and an unchanged one."""

    def __init__(self, backend, folder, site, bucket, *, is_first=False):
        self.backend, self._bucket = backend, bucket
        self._live, self._saved = folder / "live", folder / "saved"
        self._archive = self._live / "archive"
        self.machine = Machine(
            self._live / "project", table(backend, self._archive, bucket.endpoint)
        )
        urls = [site.serve(f"/{name}", _page_with_etag(name, 0)) for name in "abcde"]
        if not is_first:
            self.machine.map(*urls[:4])
            self.machine.fetch()
        site.pages |= {
            "/a": _page_with_etag("a", 1),
            "/b": Page(BLOCK_PAGE),
            "/c": Page("Not found", 404),
        }
        self.machine.map(*urls)
        shutil.copytree(self._live, self._saved)
        self._objects = dict(bucket.objects)
        bucket.requests.clear()
        self.steps = self._run("count", -1)
        self.requests = len(bucket.requests)
        self._expected_state = self._final_state()

    def kill(self, step, delay):
        """SIGKILL to the run and all its children, that many seconds after a step has begun."""
        self._reset()
        was_killed = self._run("kill", step, delay) is None
        self._check()
        return was_killed

    def fill_disk(self, step):
        """That step fails, and so does every later one that needs room."""
        self._reset()
        assert self._run("full", step) is not None
        self._check()

    def break_bucket(self, request, fault):
        """That request fails in this way, and so does every later one."""
        self._reset()
        numbers = count()
        self._bucket.fault = lambda *_: fault if next(numbers) >= request else None
        steps = self._run("count", -1)
        self._bucket.fault = lambda *_: None
        assert steps is not None
        self._check()

    def _reset(self):
        shutil.rmtree(self._live)
        shutil.copytree(self._saved, self._live)
        self._bucket.objects = dict(self._objects)
        self._before = self.machine.files("versions", "journal")

    def _run(self, *plan):
        """The number of steps that the run took; None if it died."""
        ours, theirs = _PROCESSES.Pipe()
        place = (self.machine.root, str(self._archive), dict(os.environ))
        process = _PROCESSES.Process(target=_fetch, args=(*place, theirs, *plan))
        process.start()
        theirs.close()
        process.join()
        with ours, suppress(EOFError):
            return ours.recv()
        assert process.exitcode == -signal.SIGKILL, "the run ended with a traceback"
        return None

    def _check(self):
        self.machine.assert_verifies(views=False)
        left = self.machine.files("versions", "journal")
        assert self._before.items() <= left.items()
        committed = sum(path.endswith(".meta.json") for path in left)
        assert sum(row.versions for row in self.machine.project.status()) == committed
        self.machine.fetch()
        assert left.items() <= self.machine.files("versions", "journal").items()
        assert self._final_state() == self._expected_state
        self.machine.assert_verifies()

    def _final_state(self):
        """Everything that a run leaves, except the times."""
        project, files = self.machine.project, self.machine.files()
        if self.backend == "git":
            git(self._archive, "fsck", "--strict")
            assert git(self._archive, "status", "--porcelain", "versions", "journal") == ""
        lines = b"".join(data for path, data in files.items() if path.startswith("journal"))
        entries = map(json.loads, lines.splitlines())
        return {
            "status": [(row.key, row.reason, row.versions, row.sha256) for row in project.status()],
            "versions": sorted(path.rpartition("-")[2] for path in files if path[0] == "v"),
            "journal": sorted((entry["key"], entry["outcome"]) for entry in entries),
            "views": sorted(path for path in files if path.startswith(("raw", "derived"))),
            "texts": {path: data for path, data in files.items() if path.endswith(".md")},
            "found": sorted((hit.key, hit.text) for hit in project.search("edition")),
            "open intents": project.store.paths("visits/intents"),
        }


def _page_with_etag(name, edition):
    def page(handler):
        if handler.headers["If-None-Match"] == f'"{edition}"':
            return Page(status=304)
        return Page(article(f"Page {name}, edition {edition}."), headers={"ETag": f'"{edition}"'})

    return page


def _fetch(root, archive, environment, report, fault, fault_step, delay=0.0):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment, AWS_MAX_ATTEMPTS="1")
    steps = count()

    def audit_hook(event, details):
        if _is_step(event, details, archive):
            step = next(steps)
            if fault == "kill" and step == fault_step:
                threading.Timer(delay, os.killpg, (0, signal.SIGKILL)).start()
            if fault == "full" and (
                step == fault_step or (step > fault_step and event != "os.remove")
            ):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(audit_hook)
    with suppress(WebarcError):
        Project(root, tuning=Tuning(s3_retry_pause_seconds=0)).fetch()
    report.send(next(steps))
    os._exit(0)


def _is_step(event, details, archive):
    """A change to a file of the archive, a Git command, or a request to the bucket."""
    if event == "subprocess.Popen":
        return details[0] == "git"
    if event == "http.client.send":
        return b"HTTP/1.1\r\n" in details[1][:2000]
    writes = event in ("os.rename", "os.mkdir", "os.remove") or (
        event == "open" and details[2] & os.O_CREAT
    )
    return writes and str(details[0]).startswith(archive) and not str(details[0]).endswith("lock")
