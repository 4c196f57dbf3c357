"""What holds on every store."""

from hashlib import sha256
from io import BytesIO

import pytest

from webarc_dagster.archive.stores.base import Checksum
from webarc_dagster.errors import ConfigError
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.machines import Machine
from webarc_dagster_tests.support.project import article

BLOCK_PAGE = (
    "<html><head><title>Just a moment...</title></head><body>Checking your browser {}</body>"
)

on_moto_too = pytest.mark.parametrize("machine", ["local", "git", "moto"], indirect=True)


@on_moto_too
def test_a_store_gives_back_what_it_was_given(machine):
    store, large = machine.project.store, bytes(range(256)) * 5000
    files = {"raw/a/née~1.pdf": large, "raw/a/b/法案.md": b"one\r\ntwo\n", "raw/ab/empty": b""}
    store.prepare()
    with store.lock():
        store.write({**files, "raw/a/née~1.pdf": BytesIO(large)})
    paths = [*files, "raw/a/missing"]
    assert [store.read(path) for path in paths] == [*files.values(), None]
    assert list(store.read_many(paths)) == [*files.values(), None]
    checksums = [Checksum(len(data), sha256(data).hexdigest()) for data in files.values()]
    assert list(store.checksum_many(paths)) == [*checksums, None]
    assert list(store.paths_many(["raw/a", "raw/c"])) == [sorted(paths[:2]), []]

    before = [store.fingerprint(path) for path in paths]
    assert [machine.project.store.fingerprint(path) for path in paths] == before
    with store.lock():
        store.write({paths[0]: b"other"})
        store.delete([paths[1], paths[3]])
    assert store.fingerprint(paths[0]) not in (None, before[0])
    assert [store.fingerprint(path) for path in paths[1:]] == [None, before[2], None]
    assert store.paths("raw") == [paths[0], paths[2]]


@on_moto_too
def test_a_page_is_kept_followed_and_found_by_a_machine_that_has_only_the_archive(
    machine, site, tmp_path
):
    urls = [site.serve("/a", article("aardvark")), site.serve("/b", article("emu")), site.url("/c")]
    machine.map(*urls)
    machine.fetch()
    site.serve("/a", article("buffalo"))
    rows = machine.fetch()
    assert [(row.outcome, row.versions) for row in rows.values()] == [
        *(("changed", 2), ("unchanged", 1), ("gone", 0))
    ]
    assert b"buffalo" in machine.files("derived")[rows["web:001"].text_path]

    other = Machine(tmp_path / "other", machine.table)
    (other.root / "docs/web-source-mapping.md").unlink()
    assert [row.versions for row in other.project.status()] == [2, 1, 0]
    assert "aardvark" in other.project.text("web:001", 1)
    assert [hit.key for hit in other.project.search("buffalo")] == ["web:001"]
    with pytest.raises(ConfigError, match="is missing"):
        other.fetch()
    other.map(*urls)
    before = other.files()
    assert other.fetch()["web:001"].outcome == "unchanged"
    assert other.files() == before
    other.assert_verifies()


def test_lost_views_and_working_state_come_back_the_same(machine, site):
    machine.map(site.serve("/a", article("aardvark")), site.serve("/b", article("emu")))
    rows = machine.fetch()
    before, store = machine.files(), machine.project.store
    with store.lock():
        store.write({rows["web:001"].text_path: b"torn"})
        store.delete([rows["web:002"].raw_path])
    assert "aardvark" in machine.project.text("web:001")
    machine.fetch(offline=True)
    assert machine.files() == before
    store.delete(store.paths("visits/state"))
    assert machine.project.status()[0].text_path == rows["web:001"].text_path
    machine.fetch(offline=True)
    assert machine.files() == before


def test_quarantine_keeps_the_newest_three_distinct_captures(machine, site):
    machine.map(site.url("/a"))
    for number in (1, 2, 3, 4, 4):
        site.serve("/a", Page(BLOCK_PAGE.format(number)))
        assert machine.fetch(stages=["raw"])["web:001"].outcome == "blocked"
    quarantined = machine.files("quarantine")
    bodies = [body.decode() for path, body in quarantined.items() if path.endswith(".html")]
    assert (bodies, len(quarantined)) == ([BLOCK_PAGE.format(number) for number in (2, 3, 4)], 6)


def test_no_store_starts_an_archive_among_other_files(machine, site):
    machine.map(site.serve("/a", article("aardvark")))
    store = machine.project.store
    store.prepare()
    store.write({"raw/customers.csv": b"name\n"})
    with pytest.raises(ConfigError, match="not a webarc archive"):
        machine.fetch()
    assert list(machine.files()) == ["raw/customers.csv"]
