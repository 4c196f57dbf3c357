"""Several writers at once: on one machine, and on machines that share only a bucket."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise

import pytest

from webarc_dagster.archive import intents
from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.layout import hashed_name
from webarc_dagster.archive.records import View
from webarc_dagster.archive.views import PendingView
from webarc_dagster.clock import later, now
from webarc_dagster.errors import ArchiveError
from webarc_dagster.model import Target
from webarc_dagster.tuning import Tuning
from webarc_dagster_tests.support.machines import Machine, git, table
from webarc_dagster_tests.support.project import article

RAW = ["raw"]
WRITER = """
import sys
from webarc_dagster import Project
print(flush=True), input()
for _ in range(2):
    Project(sys.argv[1]).fetch(stages=["raw"])
"""


@pytest.fixture
def machines(tmp_path, bucket):
    shared = table("s3", None, bucket.endpoint)
    return [Machine(tmp_path / name, shared) for name in ("one", "two", "three")]


def journal_of(machine):
    return list(map(json.loads, b"".join(machine.files("journal").values()).splitlines()))


def test_two_processes_writing_the_same_changing_targets_lose_nothing(machine, site, tmp_path):
    served, editions = [], count()

    def changing(_):
        served.append(article(f"Edition {next(editions)}."))
        return served[-1]

    urls = [site.serve(f"/{number}", changing) for number in range(3)]
    pair = [machine, Machine(tmp_path / "other", machine.table)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for member in pair:
        member.map(*urls)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, it.root], **pipes) for it in pair]
    for writer in writers:
        writer.stdout.readline()
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda writer: writer.communicate(b"\n"), writers))
    assert [writer.returncode for writer in writers] == [0, 0]

    bodies = {path: it for path, it in machine.files("versions").items() if path.endswith(".html")}
    assert sorted(body.decode() for body in bodies.values()) == sorted(served)
    assert sorted(entry["version"] for entry in journal_of(machine)) == sorted(bodies)
    assert [row.versions for row in machine.project.status()] == [4] * 3
    machine.assert_verifies(views=False)
    if machine.project.config.archive.backend == "git":
        assert git(tmp_path / "archive", "status", "--porcelain", "versions", "journal") == ""


def test_machines_that_find_the_same_change_at_once_store_it_once(
    machines, site, bucket, monkeypatch
):
    barrier, bucket.latency = threading.Barrier(len(machines)), 0.005
    commit = Archive.commit
    monkeypatch.setattr(
        Archive, "commit", lambda *arguments: (barrier.wait(60), commit(*arguments))[1]
    )

    def fetch(machine):
        machine.map(site.url("/a"))
        return machine.fetch(stages=RAW)

    for text in ("aardvark", "buffalo"):
        site.serve("/a", article(text))
        with ThreadPoolExecutor() as threads:
            list(threads.map(fetch, machines))
    assert [entry["outcome"] for entry in journal_of(machines[0])] == ["new", "changed"]
    versions = machines[0].project.archive.versions("web:001")
    assert [old.sha256 != new.sha256 for old, new in pairwise(versions)] == [True]
    assert machines[0].project.status()[0].versions == 2
    machines[0].assert_verifies()


def test_a_dead_machines_work_is_left_alone_and_later_finished(machines, site, bucket):
    dead, other, _ = machines
    dead.tuning = Tuning(s3_retry_pause_seconds=0)
    for machine in machines:
        machine.map(site.serve("/a", article("aardvark")), site.serve("/b", article("emu")))
    bucket.fault = lambda _, key: "503" if key.endswith(".meta.json") else None
    with pytest.raises(ArchiveError, match="503"):
        dead.fetch("web:001", stages=RAW)
    bucket.fault = lambda *_: None
    ((intent, _), (body, _)) = other.files(intents.FOLDER, "versions").items()

    other.fetch("web:002", stages=RAW)
    assert other.project.store.paths(intents.FOLDER) == [intent]
    other.tuning = Tuning(intent_lease_seconds=0.3)
    store = other.project.store  # Give the intent the name that a clock running ahead would have.
    ahead = f"{intents.FOLDER}/{hashed_name(later(now(), 50), '0' * 12, intent.partition('.')[2])}"
    store.write({ahead: store.read(intent)})
    store.delete([intent])
    row = other.fetch(stages=RAW)["web:001"]
    assert (row.versions, row.version_path) == (1, body)
    assert other.project.store.paths(intents.FOLDER) == []
    assert sorted(entry["key"] for entry in journal_of(other)) == ["web:001", "web:002"]
    other.assert_verifies()


def test_two_machines_that_take_one_view_name_end_with_one_each(machines, site):
    machines[0].map(site.serve("/a", article("aardvark")))
    machines[0].fetch(stages=RAW)
    version = machines[0].project.version("web:001")
    archives = {key: it.project.archive for key, it in zip("ab", machines, strict=False)}

    def pending_view(key):
        target = Target(f"web:{key}", "", path="bill")
        path = archives[key].views.path_for("raw", target, version)
        view = View(path, "", version.sha256 if key == "b" else "other", 1)
        return PendingView(target.key, view, archives[key].body(version) if key == "b" else b"a")

    def publish(key, pending):
        with archives[key].writing():
            archives[key].views.publish("raw", [pending])

    for archive in archives.values():
        archive.prepare()
    for key, pending in [(key, pending_view(key)) for key in "ab"]:
        publish(key, pending)
    archives["a"].state.refresh()
    publish("a", pending_view("a"))
    bills = [data for path, data in machines[0].files("raw").items() if "bill" in path]
    assert bills == [archives["b"].body(version), b"a"]
