import pytest
from click.testing import CliRunner

from webarc_dagster.archive.stores.local import LocalStore
from webarc_dagster.cli.main import webarc
from webarc_dagster.errors import ArchiveError
from webarc_dagster_tests.support.project import article

TRACES = {
    "watch:gpu": ("zebracard", "1,299.37", "999.41", "modelword"),
    "web:002": ("buffalo", "wallword"),
    "web:004": ("capybara",),
}


def holding(stored, key):
    words = [word.encode() for word in TRACES[key]]
    found = stored.everything().items()
    return {path for path, data in found if any(word in data.lower() for word in words)}


@pytest.mark.parametrize(
    ("key", "forget"), [("watch:gpu", ()), ("web:002", ()), ("web:004", ("data/visits",))]
)
def test_a_purge_leaves_no_word_of_the_content_and_all_else_as_it_was(stored, key, forget):
    content = holding(stored, key)
    others = {
        path: data
        for path, data in stored.files("versions", "raw", "derived").items()
        if key.encode() not in data and stored.data / path not in content
    }
    stored.delete(*forget)
    stored.run("purge", key, "--yes", "--reason", "takedown")
    assert content and not holding(stored, key)
    assert stored.files("versions", "raw", "derived").items() >= others.items()
    assert stored.json("verify") == stored.json("search", TRACES[key][0]) == []
    stored.run("recover", "--apply")
    assert not holding(stored, key)
    assert "was purged" in stored.run("show", key, status=1).stderr
    assert "takedown" in stored.run("history", key).stdout
    (row,) = stored.project.status(key)
    assert row.purged_at and (row.versions, row.raw_path, row.fields) == (0, None, None)


def test_a_purge_reaches_the_previews_in_dagsters_log_and_leaves_it_readable(stored):
    stored.run("fetch", "watch")
    assert any("dagster" in path.parts for path in holding(stored, "watch:gpu"))
    stored.run("purge", "watch:gpu", "--yes")
    assert not holding(stored, "watch:gpu")
    assert stored.json("fetch", "watch")[0]["outcome"] == "new"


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


def test_a_purge_that_was_cut_short_is_reported_and_can_be_finished(stored, monkeypatch):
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
    assert not holding(stored, "watch:gpu")
    assert stored.json("verify") == []
