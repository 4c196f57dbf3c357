"""The index follows an archive that others write to."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from webarc_dagster.model import WEB
from webarc_dagster.runs import lifecycle
from webarc_dagster.runs.plan import Plan
from webarc_dagster.runs.stage_runner import artifacts_of, run_stages
from webarc_dagster.search import catch_up
from webarc_dagster.search.index import SearchIndex, index_folder
from webarc_dagster.stages import VIEW_STAGES
from webarc_dagster.workspace.catalog import Catalog
from webarc_dagster.workspace.workspace import Workspace
from webarc_dagster_tests.support.project import UserProject, article


@pytest.fixture
def writer(workspace, site):
    workspace.map(site.serve("/a", article("aardvark")), site.serve("/b", article("buffalo")))
    workspace.fetch()
    return workspace


@pytest.fixture
def reader(writer, tmp_path):
    """Another machine: the same archive and mapping, and working files of its own."""
    reader = UserProject(tmp_path / "other")
    reader.configure(f'[archive]\npath = "{writer.data.as_posix()}"\n')
    shutil.copytree(writer.root / "docs", reader.root / "docs", dirs_exist_ok=True)
    return reader


def keys_found(workspace, query):
    return sorted(hit.key for hit in workspace.project.search(query))


@contextmanager
def without(owner, name):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(owner, name)
        yield


def test_another_machine_finds_the_same_and_writes_nothing_to_the_archive(writer, reader, site):
    for word in ("aardvark", "camel"):
        site.serve("/a", article(word))
        writer.fetch()
        before = writer.files(".")
        assert reader.project.search(f"{word} buffalo") == writer.project.search(f"{word} buffalo")
        assert keys_found(reader, word) == ["web:001"]
        assert writer.files(".") == before
    assert keys_found(reader, "aardvark") == []


@pytest.mark.parametrize("lost", ["derived", "visits"])
def test_versions_alone_are_enough(writer, reader, lost):
    expected = writer.project.search("aardvark buffalo")
    shutil.rmtree(writer.data / lost)
    before = writer.files(".")
    assert reader.project.search("aardvark buffalo") == expected
    assert writer.files(".") == before


def test_an_edited_chunk_view_is_not_trusted(writer, reader):
    for file in (writer.data / "derived/web/chunks").iterdir():
        file.write_text(file.read_text().replace("aardvark", "forgery"))
    assert (keys_found(reader, "aardvark"), keys_found(reader, "forgery")) == (["web:001"], [])


def test_a_damaged_target_is_named_as_left_out_and_comes_back(writer, reader):
    shutil.rmtree(writer.data / "derived")
    body = writer.data / writer.project.version("web:1").path
    away = body.rename(writer.root / "away")
    result = reader.run("search", "aardvark buffalo")
    assert "web:002" in result.stdout and "Not searched: 1 target" in result.stderr
    away.rename(body)
    assert keys_found(reader, "aardvark") == ["web:001"]


def test_results_follow_the_mapping_without_a_fetch(writer, site):
    writer.map(None, site.url("/b"))
    assert keys_found(writer, "aardvark buffalo") == ["web:002"]
    writer.map(site.url("/a"), site.url("/b"))
    assert keys_found(writer, "aardvark buffalo") == ["web:001", "web:002"]


def test_a_purged_target_leaves_the_results_and_the_files_of_a_small_index(writer, reader):
    assert keys_found(reader, "aardvark") == ["web:001"]
    writer.run("purge", "web:001", "--yes")
    assert keys_found(writer, "aardvark") == keys_found(reader, "aardvark") == []
    assert SearchIndex(reader.project.state_dir).keys(WEB) == ["web:002"]


def test_an_up_to_date_index_needs_neither_the_mapping_nor_a_check_of_each_target(writer, site):
    with lifecycle.start_run(project := writer.project, Plan(WEB)) as run:
        run_stages(run)
        catch_up.record_checkpoint(project, run)
        lifecycle.finish_run(project, run)
    with without(Catalog, "listing"), without(SearchIndex, "has_chunks"):
        assert keys_found(writer, "aardvark") == ["web:001"]
    site.serve("/a", article("camel"))
    writer.fetch("web:001")
    with without(Catalog, "listing"):
        assert keys_found(writer, "camel") == ["web:001"]
    with without(Workspace, "archive"):
        assert keys_found(writer, "camel") == ["web:001"]


def test_versions_that_arrive_by_git_pull_are_found(writer, reader, site):
    reader.configure("")
    for word in ("camel", "dingo"):
        site.serve("/a", article(word))
        writer.fetch()
        pulled = writer.files() | {"webarc.json": (writer.data / "webarc.json").read_bytes()}
        for path, content in pulled.items():
            if path != "webarc.json" or not (reader.data / path).exists():
                reader.write(f"data/{path}", content.decode())
        assert keys_found(reader, word) == ["web:001"]
    assert keys_found(reader, "camel") == []


def test_a_search_leaves_a_running_fetch_its_work_and_never_waits_for_it(writer, site):
    site.serve("/a", article("camel"))
    shutil.rmtree(index_folder(writer.project.state_dir))
    with lifecycle.start_run(project := writer.project, Plan(WEB, ["web:001"])) as run:
        list(artifacts_of(run, VIEW_STAGES["raw"]).store_all())
        with ThreadPoolExecutor() as threads, SearchIndex(project.state_dir).write_lock():
            assert threads.submit(keys_found, writer, "buffalo").result(60) == []
        assert keys_found(writer, "aardvark buffalo camel") == ["web:002"]
    # The run has ended before its index stage, as a killed one does.
    assert keys_found(writer, "aardvark buffalo camel") == ["web:001", "web:002"]
