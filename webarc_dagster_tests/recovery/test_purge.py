import pytest
from click.testing import CliRunner

from webarc_dagster.archive.stores.local import LocalStore
from webarc_dagster.cli.main import webarc
from webarc_dagster.defs.fact_plots import facts_key, record_facts
from webarc_dagster.defs.instance import open_instance
from webarc_dagster.defs.names import asset_key
from webarc_dagster.errors import ArchiveError
from webarc_dagster_tests.support.project import article

TRACES = {
    "watch:gpu": ("zebracard", "1,299.37", "999.41", "modelword"),
    "web:002": ("buffalo", "blockword"),
    "web:004": ("capybara",),
}


def files_with_traces(stored, key):
    words = [word.encode() for word in TRACES[key]]
    found = stored.all_files().items()
    return {path for path, data in found if any(word in data.lower() for word in words)}


@pytest.mark.parametrize(
    ("key", "forget"), [("watch:gpu", ()), ("web:002", ()), ("web:004", ("data/visits",))]
)
def test_a_purge_leaves_no_word_of_the_content_and_all_else_as_it_was(stored, key, forget):
    content = files_with_traces(stored, key)
    others = {
        path: data
        for path, data in stored.files("versions", "raw", "derived").items()
        if key.encode() not in data and stored.data / path not in content
    }
    stored.delete(*forget)
    stored.run("purge", key, "--yes", "--reason", "takedown")
    assert content and not files_with_traces(stored, key)
    assert stored.files("versions", "raw", "derived").items() >= others.items()
    assert stored.json("verify") == stored.json("search", TRACES[key][0]) == []
    stored.run("recover", "--apply")
    assert not files_with_traces(stored, key)
    assert "was purged" in stored.run("show", key, status=1).stderr
    assert "takedown" in stored.run("history", key).stdout
    (row,) = stored.project.status(key)
    assert row.purged_at and (row.versions, row.raw_path, row.fields) == (0, None, None)


def test_a_purge_reaches_the_previews_in_dagsters_log_and_leaves_it_readable(stored):
    stored.run("fetch", "watch")
    assert any("dagster" in path.parts for path in files_with_traces(stored, "watch:gpu"))
    stored.run("purge", "watch:gpu", "--yes")
    assert not files_with_traces(stored, "watch:gpu")
    assert stored.json("fetch", "watch")[0]["outcome"] == "new"


@pytest.mark.parametrize("name", ["gpu", "größe"])
def test_a_purge_erases_a_watchs_facts_from_dagsters_log_and_keeps_the_others(
    workspace, site, name
):
    watches = {name: "731.59", "other": "204.87"}
    urls = [site.serve(f"/{n}", article(f"<b>{it}</b>")) for n, it in enumerate(watches.values())]
    workspace.configure(
        "".join(
            f'[[watch]]\nname = "{watch}"\nstore_as = "fact"\nfields = {{ price = "b" }}\n'
            f'url = "{url}"\n'
            for watch, url in zip(watches, urls, strict=True)
        )
    )
    workspace.run("fetch")
    with open_instance(workspace.project) as instance:
        record_facts(instance, workspace.project)

    workspace.run("purge", f"watch:{name}", "--yes")

    assert b"731.59" not in working_files(workspace)
    with open_instance(workspace.project) as instance:
        record_facts(instance, workspace.project)
        events = [instance.get_latest_materialization_event(facts_key(it)) for it in watches]
    purged, other = (event.asset_materialization.metadata for event in events)
    assert (purged, other["price"].value) == ({}, 204.87)


def test_a_purge_erases_what_dagster_observed_of_a_bad_page(workspace, site):
    workspace.map(site.serve("/a", "<title>Page not found</title><h1>Page not found</h1>"))
    workspace.run("fetch", status=1)
    workspace.run("purge", "web:001", "--yes")
    with open_instance(workspace.project) as instance:
        (record,) = instance.fetch_observations(asset_key("web", "raw"), 9).records
    assert record.asset_observation.metadata == {}


def working_files(workspace):
    return b"".join(
        path.read_bytes() for path in (workspace.root / ".webarc").rglob("*") if path.is_file()
    )


def test_a_purge_names_the_further_urls_that_it_leaves(workspace, site):
    one, two = (site.serve(f"/{it}", article(it)) for it in ("emu", "dodo"))
    workspace.map(f"{one}\n- {two}")
    workspace.fetch(stages=["raw"])
    assert "web:001.2, a further URL" in workspace.run("purge", "web:001", "--yes").stdout


def test_a_purge_needs_a_yes(stored):
    before = stored.files()
    for answer, status in (("", 2), ("n\n", 2), ("y\n", 0)):
        assert stored.files() == before
        result = CliRunner().invoke(webarc, ["-C", str(stored.root), "purge", "web:1"], answer)
        assert result.exit_code == status
    assert "backups" in result.stdout and "still listed" in result.stdout
    assert '"sha256": null' in (stored.root / "sources/web-index.json").read_text().split("}")[0]
    row = stored.fetch("web:001")["web:001"]
    assert (row.outcome, row.versions, row.purged_at) == ("new", 1, None)
    assert stored.json("verify") == []


def test_a_purge_that_was_interrupted_is_reported_and_can_be_finished(stored, monkeypatch):
    delete = LocalStore.delete

    def failing(self, paths):
        paths = list(paths)
        if any(it.startswith("versions") and it.endswith(".html") for it in paths):
            raise ArchiveError("the disk is gone")
        delete(self, paths)

    with monkeypatch.context() as patch:
        patch.setattr(LocalStore, "delete", failing)
        stored.run("purge", "watch:gpu", "--yes", status=1)
    assert "unpurged" in stored.faults().values()
    stored.run("purge", "watch:gpu", "--yes")
    assert not files_with_traces(stored, "watch:gpu")
    assert stored.json("verify") == []
