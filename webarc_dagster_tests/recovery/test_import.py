import pytest

from webarc_dagster_tests.recovery.stored import BLOCK_PAGE
from webarc_dagster_tests.support.project import article

SAVED = article("A dugong was saved by hand.", "Saved")


def run_import(stored, key, content, *options, name="Saved Page.HTM", status=0):
    (stored.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return stored.run("import", key, str(stored.root / name), *options, status=status)


def test_an_imported_copy_is_searchable_and_marked_wherever_it_is_seen(stored):
    run_import(stored, "web:003", SAVED, "--at", "2024-05-06")
    assert stored.site.requests == stored.json("verify") == []
    assert stored.project.raw("web:003") == SAVED.encode()
    assert stored.json("search", "dugong")[0]["fetched_at"].startswith("2024-05-06")
    assert stored.json("show", "web:003", "--meta")["origin"] == "imported"
    assert "saved by hand" in stored.run("show", "web:003").stderr
    assert "saved by hand" in stored.run("history", "web:003").stdout
    assert "web:003 is imported" in stored.run("status", status=1).stdout
    assert "already" in run_import(stored, "web:003", SAVED).stdout
    stored.delete("data/visits")
    (row,) = stored.project.status("web:003")
    assert (row.outcome, row.origin, row.versions) == ("gone", "imported", 1)


def test_a_copy_is_still_marked_after_its_sidecar_was_lost(stored):
    run_import(stored, "web:003", SAVED)
    stored.delete(f"data/{stored.path('web:003')}.meta.json", "data/raw", "data/visits")
    stored.run("recover", "--apply")
    assert "saved by hand" in stored.run("show", "web:003").stderr


def test_a_real_capture_supersedes_an_imported_copy(stored):
    run_import(stored, "web:003", SAVED)
    assert stored.fetch("web:003")["web:003"].origin == "imported"
    stored.site.serve("/gone", article("The dugong is back.", "Saved"))
    row = stored.fetch("web:003")["web:003"]
    assert (row.outcome, row.origin, row.versions) == ("changed", "fetched", 2)


def test_a_real_capture_supersedes_an_imported_copy_of_the_same_bytes_as_no_change(stored):
    run_import(stored, "web:003", SAVED)
    stored.site.serve("/gone", SAVED)
    for outcome in ("minor", "unchanged"):
        row = stored.fetch("web:003")["web:003"]
        assert (row.outcome, row.origin, row.versions) == (outcome, "fetched", 2)


def test_a_saved_block_page_replaces_a_version_only_by_force(stored):
    assert "--force" in run_import(stored, "web:001", BLOCK_PAGE, status=2).stderr
    assert "may not be the page" in run_import(stored, "web:001", BLOCK_PAGE, "--force").stderr
    assert stored.project.version("web:001").reason == "challenge"


@pytest.mark.parametrize(
    ("key", "content", "options", "message"),
    [
        ("web:077", SAVED, (), "no target"),
        ("web:004", SAVED, (), "no longer listed"),
        ("web:001", " \n", (), "empty"),
        ("web:001", SAVED, ("--at", "2020-01-01"), "later version"),
        ("web:003", SAVED, ("--at", "2999-01-01"), "future"),
    ],
    ids=lambda it: it if isinstance(it, str) and len(it) < 20 else "",
)
def test_an_invalid_import_stores_nothing(stored, key, content, options, message):
    before = stored.files()
    assert message in run_import(stored, key, content, *options, status=2).stderr
    assert stored.files() == before
