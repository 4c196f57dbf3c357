import shutil

from webarc_dagster_tests.support.machines import Machine, git, table
from webarc_dagster_tests.support.project import article


def with_two_versions(project, site):
    project.map(site.serve("/a", article("An aardvark.")), site.url("/gone"))
    project.fetch()
    site.serve("/a", article("An antelope."))
    project.fetch()
    return [version.path for version in project.project.archive.versions("web:001")]


def test_every_command_works_on_each_store(machine, site):
    old, new = with_two_versions(machine, site)
    before, store = machine.files(), machine.project.store
    store.write({new: b"rot"})
    store.delete([f"{new}.meta.json", *machine.files("derived")])
    shutil.rmtree(machine.root / ".webarc")
    assert {new, f"{new}.meta.json"} < {it["path"] for it in machine.json("verify", status=1)}
    machine.run("recover", "--apply")
    assert machine.files() == before

    store.delete([old, f"{old}.meta.json"])
    machine.run("recover", "--apply", "--write-off", "--offline")
    machine.write("saved.md", "# Saved\n\nA dugong.")
    machine.run("import", "web:002", str(machine.root / "saved.md"))
    assert machine.json("search", "dugong")[0]["key"] == "web:002"
    machine.run("purge", "web:001", "--yes")
    files = machine.files("versions", "journal", "raw", "derived", "visits")
    assert not any(b"antelope" in data for path, data in files.items() if "git-" not in path)
    assert machine.json("verify") == machine.json("recover") == []
    if machine.project.config.archive.backend == "git":
        assert git(store.location, "status", "--porcelain") == ""


def test_git_restores_what_was_committed_and_commits_a_purge(tmp_path, site):
    sources = tmp_path / "sources"
    project = Machine(tmp_path / "project", table("git", sources))
    old, _ = with_two_versions(project, site)
    before = project.files()
    segment = next(it for it, data in project.files("journal").items() if old.encode() in data)
    for path in (old, f"{old}.meta.json", segment):
        (sources / path).unlink()
    assert segment in {it["path"] for it in project.json("verify", status=1)}
    assert {it["remedy"] for it in project.json("recover", "--apply")} == {"restore it from Git"}
    assert project.files() == before
    assert "Git history" in project.run("purge", "web:001", "--yes").stdout
    assert not (sources / "versions/web/001").exists()
    assert "versions/" not in git(sources, "ls-files")
    assert git(sources, "status", "--porcelain") == ""
