import json
from contextlib import closing

import pytest

from webarc_dagster_tests.support.bucket import DUMMY_CREDENTIALS, Bucket, share_boto_models
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.machines import Machine, table
from webarc_dagster_tests.support.project import article

INDEX = "sources/web-index.json"


@pytest.fixture
def machines(tmp_path, site, monkeypatch):
    share_boto_models(monkeypatch.setattr)
    for name, value in DUMMY_CREDENTIALS.items():
        monkeypatch.setenv(name, value)
    urls = [site.serve(f"/{name}", Page(article(name))) for name in "abc"]
    with closing(Bucket()) as bucket:
        shared = table("s3", None, bucket.endpoint)
        machines = [Machine(tmp_path / name, shared) for name in ("laptop", "worker")]
        for machine in machines:
            machine.map(*urls)
        yield machines


def test_any_fetch_brings_in_what_other_machines_found(machines, site):
    laptop, worker = machines
    laptop.fetch()
    site.serve("/b", Page(article("Something else.")))
    site.serve("/c", Page("", status=404))
    worker.fetch()
    laptop.fetch("web:001")
    entries = json.loads((laptop.root / INDEX).read_text())
    assert entries["web:002"]["changed_at"] and entries["web:003"]["health"] == "gone"
    assert (laptop.root / INDEX).read_bytes() == (worker.root / INDEX).read_bytes()


def test_a_worker_writes_no_web_index(machines, monkeypatch):
    monkeypatch.setenv("WEBARC_WORKER", "1")
    assert machines[1].fetch()["web:001"].versions == 1
    assert not (machines[1].root / INDEX).exists()


def test_a_worker_builds_no_search_index_until_someone_searches_there(machines, monkeypatch):
    monkeypatch.setenv("WEBARC_WORKER", "1")
    worker = machines[1]
    assert not worker.project.fetch()["web"].problems
    assert not list(worker.root.glob(".webarc/**/meta.json"))
    assert len(worker.project.search("prose")) == 3
