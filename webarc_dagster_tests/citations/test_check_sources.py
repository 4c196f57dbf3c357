"""`webarc check --sources` and `webarc review`."""

import os
import shutil
from datetime import datetime

import pytest

from webarc_dagster.citations.line_dates import line_dates
from webarc_dagster_tests.support.loopback import Page, Site
from webarc_dagster_tests.support.mappings import commit, git, write
from webarc_dagster_tests.support.project import UserProject, article

LATER = "2090-01-01"
DECISION = """\
Messages are "kept for seven days" [web:001].

It "has enough prose" [web:001#kept], see [web:001#old].

Gone [web:002], moved [web:003], walled [web:004].

Our "happy path" [web:005] is "not said by any version" [web:005].
"""


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Five sources, cited and committed, and what became of them."""
    site, workspace = Site(), UserProject(tmp_path_factory.mktemp("story"))
    first = article("<b id=kept>They</b> are <b id=old>kept</b> for seven days.")
    pages = [first, article("Two."), article("Three."), Page("No", 500), article("Five.")]
    workspace.map(*(site.serve(f"/{n}", page) for n, page in enumerate(pages, 1)))
    workspace.write("docs/adr.md", DECISION)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEBARC_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        workspace.fetch()
        commit(workspace.root)
        site.serve("/1", article("<b id=kept>They</b> are kept for four days."))
        site.pages.pop("/2")
        site.serve("/3", Page(status=301, headers={"Location": site.serve("/new", pages[2])}))
        workspace.fetch()
    commit(workspace.root, LATER)
    site.close()
    return workspace.root


@pytest.fixture
def team(story, tmp_path):
    workspace = UserProject(tmp_path / "team")
    shutil.copytree(story, workspace.root, dirs_exist_ok=True)
    return workspace


def clone(story, tmp_path, *options):
    workspace = UserProject(tmp_path / "clone")
    shutil.rmtree(workspace.root)
    git(tmp_path, "clone", *options, story.as_uri(), "clone")
    return workspace


def found(workspace):
    return [(it["line"], it["code"]) for it in workspace.json("check", "--sources", status=1)]


CHANGED = [(1, "changed"), (3, "changed")]
UNWELL = [(5, "gone"), (5, "moved"), (5, "never_archived")]
UNSUPPORTED = [(1, "quote_missing"), (3, "anchor_missing"), (7, "quote_missing")]


def test_each_way_in_which_a_source_fails_a_citation_is_named_at_its_line(team):
    assert sorted(found(team)) == sorted(CHANGED + UNWELL + UNSUPPORTED)
    said = team.run("check", "--sources", status=1).output
    assert "no longer contains “kept for seven days”; the last that did is version 1" in said
    assert "`webarc diff web:001 1`" in said
    assert "ot checked" not in said
    team.run("check")


def test_a_clone_does_what_the_web_index_allows_and_says_what_it_does_not(story, tmp_path):
    workspace = clone(story, tmp_path)
    assert found(workspace) == CHANGED + UNWELL
    assert "Not checked: quotation (4)" in workspace.run("check", "--sources", status=1).stderr
    assert not workspace.data.exists()


def test_a_clone_that_may_not_read_the_bucket_goes_by_the_web_index(team, site, monkeypatch):
    for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
        monkeypatch.setenv(name, "test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    site.serve("/bucket/a/webarc.json", Page(status=403))
    team.configure(f'[archive]\nbackend = "s3"\nurl = "s3://bucket/a"\nendpoint = "{site.origin}"')
    assert found(team) == CHANGED + UNWELL
    assert "The archive was not read" in team.run("check", "--sources", status=1).stderr


def test_a_shallow_clone_says_that_it_cannot_date_lines(story, tmp_path):
    workspace = clone(story, tmp_path, "--depth=1")
    assert found(workspace) == UNWELL
    assert "this clone is shallow" in workspace.run("check", "--sources", status=1).stderr


def test_a_review_in_a_clone_settles_what_it_saw_but_no_quotation(story, team, tmp_path):
    workspace = clone(story, tmp_path)
    workspace.run("review", "web:1", "web:002", "web:003", "--note", "Still fine")
    assert found(workspace) == [(5, "never_archived")]
    shutil.copy(workspace.root / "sources/web-reviews.json", team.root / "sources")
    assert sorted(found(team)) == sorted([*UNSUPPORTED, (5, "never_archived")])


def test_a_review_does_not_cover_the_next_change_unless_that_undoes_it(workspace, site):
    workspace.map(site.url("/a"))
    workspace.write("README.md", "[web:001]")
    commit(workspace.root)

    def publish(text):
        site.serve("/a", article(text))
        workspace.fetch()

    publish("One.")
    publish("Two.")
    workspace.run("review", "web:001")
    publish("Three.")
    assert "`webarc diff web:001 2`" in workspace.run("check", "--sources", status=1).stdout
    publish("Two.")
    workspace.run("check", "--sources")


def test_a_line_written_after_the_change_is_not_flagged(team):
    team.write("docs/adr.md", DECISION.replace('"kept for seven', '"kept for four'))
    assert not [code for line, code in found(team) if line == 1]
    commit(team.root, LATER)
    assert [it for it in found(team) if it[1] == "changed"] == [(3, "changed")]


def test_a_damaged_record_of_reviews_is_not_written_over(team):
    team.write("sources/web-reviews.json", "<<<<<<< HEAD")
    assert "web-reviews.json is damaged" in team.run("review", "web:001", status=2).stderr
    assert (team.root / "sources/web-reviews.json").read_text() == "<<<<<<< HEAD"


def test_only_a_stored_source_of_the_mapping_can_be_reviewed(team):
    assert "no stored copy" in team.run("review", "web:004", status=1).stderr
    assert "no target web:009" in team.run("review", "web:009", status=2).stderr


def test_annotations_name_the_file_from_the_top_of_the_checkout(workspace, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(workspace.root.parent))
    workspace.write("docs/a, 5%.md", "\n[web:001]")
    said = workspace.run("check", "--format", "github", status=1).stdout
    assert said.startswith("::error file=project/docs/a%2C 5%25.md,line=2,title=webarc unmapped::")


def test_a_line_keeps_its_date_through_a_rename_a_move_and_new_line_ends(tmp_path):
    filler = "".join(f"Line {number}\n" for number in range(20))
    write(tmp_path, "sub/notes/é a.md", f"old\n{filler}")
    commit(tmp_path, "2020-01-01")
    write(tmp_path, "sub/notes/é a.md", f"{filler}++ new\n  old\n")
    commit(tmp_path, "2020-01-02")
    git(tmp_path, "mv", "sub/notes/é a.md", "sub/b.md")
    commit(tmp_path, "2020-01-03")
    write(tmp_path, "sub/b.md", f"{filler}++ new\r\nold\r\n")
    commit(tmp_path, "2020-01-04")
    dates = line_dates(tmp_path / "sub", {"b.md": [21, 22]})
    assert [date.at[:10] for date in dates.values()] == ["2020-01-02", "2020-01-01"]


def test_a_merged_line_has_the_date_of_the_commit_that_wrote_it(tmp_path):
    write(tmp_path, "a.md", "one\n")
    commit(tmp_path, "2020-01-01")
    git(tmp_path, "switch", "--create", "side")
    write(tmp_path, "a.md", "one\nside\n")
    commit(tmp_path, "2020-01-02")
    git(tmp_path, "switch", "main")
    git(tmp_path, "merge", "--no-ff", "--no-commit", "side")
    write(tmp_path, "a.md", "one\nside\nmerge\n")
    commit(tmp_path, "2020-01-03")
    dates = line_dates(tmp_path, {"a.md": [1, 2, 3]})
    assert [date.at[8:10] for date in dates.values()] == ["01", "02", "03"]


@pytest.mark.parametrize(("lead", "codes"), [(0.000_01, ["changed"]), (-0.000_01, [])])
def test_within_the_second_of_a_change_the_saving_of_the_file_tells_which_came_first(
    workspace, site, lead, codes
):
    for text in "One.", "Two.":
        workspace.map(site.serve("/a", article(text)))
        changed_at = workspace.fetch()["web:001"].fetched_at
    workspace.write("README.md", "[web:001]")
    saved = datetime.fromisoformat(changed_at).timestamp() - lead
    os.utime(workspace.root / "README.md", (saved, saved))
    commit(workspace.root, changed_at[:19])
    assert [it.code for it in workspace.project.check_sources().problems] == codes


def test_a_label_excuses_a_quotation_only_if_no_version_held_it(workspace, site):
    url = site.serve("/a", article("They are kept for seven days."))
    title = site.serve("/b", article("Other words."))
    links = f'["kept for seven days"]({url})\n\n["The old name of it"]({title})'
    workspace.write("README.md", links)
    workspace.project.adopt(apply=True)
    workspace.fetch()
    site.serve("/a", article("They are kept for four days."))
    workspace.fetch()
    assert [it for it in found(workspace) if it[1] != "changed"] == [(1, "quote_missing")]


def test_a_change_that_a_new_clone_fetches_first_is_not_lost(workspace, site, tmp_path):
    workspace.map(site.serve("/a", article("One.")), site.serve("/b", article("Same.")))
    workspace.write("README.md", "[web:001]\n[web:002]")
    workspace.fetch()
    commit(workspace.root)
    site.serve("/a", article("Two."))
    site.serve("/b", article("Same.", aside="Sale"))
    colleague = clone(workspace.root, tmp_path)
    for _ in range(2):
        colleague.fetch()
        assert found(colleague) == [(1, "changed")]
