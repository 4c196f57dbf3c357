import asyncio
import json
import shutil
from hashlib import sha256

import pytest

from webarc_dagster.errors import ConfigError
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article


def with_etag(body, etag):
    def answer(handler):
        if handler.headers["If-None-Match"] == etag:
            return Page(b"", 304)
        return Page(body, headers={"ETag": etag})

    return answer


def test_a_page_lands_in_every_place_that_the_format_names(workspace, site):
    page = article("Messages are kept for thirty days.")
    workspace.map(site.serve("/a", page), label="Robots Exclusion Protocol")
    status = workspace.fetch()["web:001"]

    files, stem = workspace.files(), "001-robots-exclusion-protocol"
    digest = sha256(page.encode()).hexdigest()
    assert (status.outcome, status.versions, status.sha256) == ("new", 1, digest)
    assert status.raw_path == f"raw/web/{stem}.html"
    assert status.version_path.startswith("versions/web/001/")
    assert files[status.raw_path] == files[status.version_path] == page.encode()
    assert b"thirty days" in files[f"derived/web/extracted/{stem}.md"]
    assert b"All rights" not in files[status.text_path]
    sidecar = json.loads(files[f"{status.version_path}.meta.json"])
    assert (sidecar["url"], sidecar["http_status"]) == (site.url("/a"), 200)
    assert json.loads(files[f"{status.text_path}.meta.json"])["input_sha256"] == digest
    chunk = json.loads(files[f"derived/web/chunks/{stem}.jsonl"])
    assert (chunk["key"], chunk["url"], chunk["sha256"]) == ("web:001", site.url("/a"), digest)
    assert chunk["heading_path"] == ["Notes on queues"]
    assert not (workspace.data / status.version_path).stat().st_mode & 0o222


def test_a_second_run_stores_nothing_and_leaves_the_web_index_alone(workspace, site):
    etagged = site.serve("/b", with_etag(article("two"), '"1"'))
    workspace.map(site.serve("/a", article("one")), etagged, site.url("/missing"))
    workspace.fetch()
    index = workspace.root / "sources/web-index.json"
    before = workspace.files(), index.read_bytes()

    again = workspace.fetch()

    assert [(row.outcome, row.http_status) for row in again.values()] == [
        ("unchanged", 200),
        ("unchanged", 304),
        ("gone", 404),
    ]
    assert (workspace.files(), index.read_bytes()) == before


def test_the_web_index_tells_of_each_tag_and_holds_no_content(workspace, site):
    workspace.map(site.serve("/a", article("zeppelin")), site.url("/missing"))
    status = workspace.fetch()["web:001"]
    text = (workspace.root / "sources/web-index.json").read_text()
    good, gone = json.loads(text).values()
    assert good["text_sha256"] == sha256(workspace.files()[status.text_path]).hexdigest()
    assert (good["health"], good["http_status"], good["sha256"]) == ("ok", 200, status.sha256)
    assert (gone["health"], gone["http_status"], gone["sha256"]) == ("gone", 404, None)
    assert "zeppelin" not in text


def test_a_clone_without_the_archive_keeps_what_the_web_index_says_of_other_tags(workspace, site):
    workspace.map(site.serve("/a", article("one")), site.serve("/b", article("two")))
    workspace.fetch()
    index = workspace.root / "sources/web-index.json"
    before = json.loads(index.read_text())["web:002"]
    shutil.rmtree(workspace.data)
    workspace.fetch("web:1")
    assert json.loads(index.read_text())["web:002"] == before


def test_validators_do_not_follow_a_tag_to_another_url(workspace, site):
    workspace.map(site.serve("/a", with_etag(article("one"), '"1"')))
    workspace.fetch()
    workspace.map(site.serve("/b", with_etag(article("two"), '"1"')))
    status = workspace.fetch()["web:001"]
    assert (status.outcome, status.versions) == ("changed", 2)


def test_a_new_label_moves_the_views_and_keeps_the_history(workspace, site):
    workspace.map(site.serve("/a", article("one")), label="Old")
    workspace.fetch()
    workspace.map(site.url("/a"), label="New")
    assert workspace.fetch()["web:001"].versions == 1
    views = workspace.files("raw", "derived")
    assert len(views) == 5
    assert all("001-new." in path for path in views)


def test_a_further_url_keeps_its_key_when_bullets_are_reordered(workspace, site):
    one, two = site.serve("/1", article("one")), site.serve("/2", article("two"))
    for first, second in ((one, two), (two, one)):
        workspace.write("docs/web-source-mapping.md", f"### web:1 - A\n- {first}\n- {second}\n")
        found = {key: (row.url, row.versions) for key, row in workspace.fetch().items()}
        assert found == {"web:001": (one, 1), "web:001.2": (two, 1)}


def test_a_removed_target_keeps_its_history_but_leaves_the_search(workspace, site):
    kept = site.serve("/a", article("aardvark"))
    workspace.map(kept, site.serve("/b", article("buffalo")))
    workspace.fetch()
    workspace.map(kept)
    assert list(workspace.fetch()) == ["web:001"]
    project = workspace.project
    assert "buffalo" in project.text("web:002")
    assert [row.retired for row in project.status(retired=True)] == [False, True]
    assert project.search("buffalo") == []


def test_a_broken_entry_stops_no_other_and_retires_nothing(workspace, site):
    workspace.map(site.serve("/a", article("aardvark")), site.serve("/b", article("buffalo")))
    workspace.fetch()
    workspace.write(
        "docs/web-source-mapping.md", f"### web:001 — A\n- {site.url('/a')}\n\n### web:002 — B\n"
    )
    assert workspace.fetch()["web:001"].outcome == "unchanged"
    assert workspace.project.search("buffalo")[0].key == "web:002"
    assert "web:002" in (workspace.root / "sources/web-index.json").read_text()


def test_deleted_or_edited_views_come_back_with_no_network(workspace, site):
    workspace.map(site.serve("/a", article("aardvark")))
    status = workspace.fetch()["web:001"]
    before, asked = workspace.files(), len(site.requests)
    text = workspace.data / status.text_path
    text.write_text(text.read_text().replace("aardvark", "anteater"))
    shutil.rmtree(workspace.data / "derived/web/chunks")
    assert "aardvark" in workspace.project.text("web:001")

    workspace.fetch(stages=["text", "chunks"])

    assert (workspace.files(), len(site.requests)) == (before, asked)


def test_editing_the_raw_view_does_not_touch_the_evidence(workspace, site):
    workspace.map(site.serve("/a", with_etag(article("one"), '"1"')))
    status = workspace.fetch()["web:001"]
    before = workspace.files()
    (workspace.data / status.raw_path).write_text("scribbles")
    workspace.assert_verifies()
    workspace.fetch()
    assert workspace.files() == before


@pytest.mark.parametrize("stage", ["raw", "text", "chunks"])
def test_a_forced_stage_rewrites_its_own_files_only(workspace, site, stage):
    workspace.map(site.serve("/a", with_etag(article("one"), '"1"')))
    workspace.fetch()
    before = workspace.files()
    inodes = {path: (workspace.data / path).stat().st_ino for path in before}

    workspace.fetch(stages=[stage], force=True)

    folder = {"raw": "raw/", "text": "derived/web/extracted/", "chunks": "derived/web/chunks/"}
    rewritten = {path for path in before if (workspace.data / path).stat().st_ino != inodes[path]}
    assert rewritten == {path for path in before if path.startswith(folder[stage])}
    assert workspace.files() == before
    assert not any(request.headers["If-None-Match"] for request in site.requests)


def test_a_stage_refuses_an_input_that_is_out_of_date(workspace, site):
    workspace.map(site.serve("/a", article("aardvark")))
    workspace.fetch()
    site.serve("/a", article("buffalo"))
    workspace.fetch(stages=["raw"])
    report = workspace.project.fetch(stages=["chunks"])["web"]
    assert "text view is missing or out of date" in report.problems["web:001"]
    assert workspace.project.search("aardvark") == []


def test_nothing_that_breaks_a_limit_is_stored_and_it_stops_nobody(workspace, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private")
    workspace.configure('max_size = "5KB"')
    workspace.map(
        site.serve("/private", article("secret")),
        site.serve("/big", article("word " * 2000)),
        site.serve("/loop", Page(status=302, headers={"Location": "/loop"})),
        "ftp://127.0.0.1/file",
        site.serve("/fine", article("fine")),
    )
    reasons = [row.reason for row in workspace.fetch().values()]
    assert reasons == ["robots", "too_large", "too_many_redirects", "scheme", None]
    assert all(
        "005" in path for path in workspace.files("versions", "quarantine", "raw", "derived")
    )


def test_a_long_pause_holds_for_the_next_run_on_another_machine(workspace, site, monkeypatch):
    workspace.map(site.serve("/a", Page(status=429, headers={"Retry-After": "3600"})))
    assert workspace.fetch()["web:001"].reason == "deferred"
    monkeypatch.setenv("WEBARC_STATE_DIR", str(workspace.root / "elsewhere"))
    asked = len(site.requests)
    assert workspace.fetch()["web:001"].reason == "deferred"
    assert len(site.requests) == asked


def test_it_can_be_called_from_a_running_event_loop_as_in_a_notebook(workspace, site):
    workspace.map(site.serve("/a", article("one")))

    async def cell():
        return workspace.fetch()

    assert asyncio.run(cell())["web:001"].outcome == "new"


def test_a_mapping_that_has_vanished_retires_nothing(workspace, site):
    workspace.map(site.serve("/a", article("one")))
    workspace.fetch()
    (workspace.root / "docs/web-source-mapping.md").unlink()
    with pytest.raises(ConfigError, match="is missing"):
        workspace.fetch()
