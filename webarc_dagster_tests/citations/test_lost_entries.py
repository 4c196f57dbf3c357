"""Finding a lost entry in Git, the archive and the documents."""

import shutil

from webarc_dagster.citations import lost_entries
from webarc_dagster.citations.git_history import first_cited
from webarc_dagster_tests.support.mappings import SETTINGS, A, B, C, commit, entry, git
from webarc_dagster_tests.support.project import article


def proposed(workspace):
    return [(it.tag, it.urls, it.origin) for it in lost_entries.proposals(workspace.project)]


def test_a_removed_entry_comes_back_as_it_last_was(workspace):
    workspace.write("README.md", "[web:1] [web:2] [web:3]")
    for day, second in enumerate([entry(2, C), entry(2, B, C, label="Kept"), ""], 1):
        workspace.write(SETTINGS.file, entry(1, A) + second)
        commit(workspace.root, f"2020-01-0{day}")
    assert proposed(workspace) == [("web:002", (B, C), "git"), ("web:003", (), None)]
    found = lost_entries.proposals(workspace.project)
    assert lost_entries.apply(workspace.project, found) == found[:1]
    assert lost_entries.apply(workspace.project, found) == []
    mapping = (workspace.root / SETTINGS.file).read_text()
    assert mapping == entry(1, A) + entry(2, B, C, label="Kept")


def test_an_entry_whose_removal_is_not_committed_comes_from_the_last_commit(workspace):
    workspace.write("README.md", "[web:1]")
    for url in A, B:
        workspace.map(url)
        commit(workspace.root)
    (workspace.root / SETTINGS.file).unlink()
    assert proposed(workspace) == [("web:001", (B,), "git")]


def test_an_entry_is_found_under_the_mappings_former_name(workspace):
    workspace.write("README.md", "[web:2]")
    (workspace.root / SETTINGS.file).unlink()
    for text in entry(1, A) + entry(2, B), entry(1, A):
        workspace.write("old näme.md", text)
        commit(workspace.root)
    git(workspace.root, "mv", "old näme.md", SETTINGS.file)
    commit(workspace.root)
    assert proposed(workspace) == [("web:002", (B,), "git")]


def test_without_git_the_archive_and_then_the_index_are_searched(workspace, site):
    url = site.serve("/a", article("Text."))
    workspace.map(url)
    workspace.fetch()
    workspace.map()
    workspace.write("README.md", "[web:1]")
    assert proposed(workspace) == [("web:001", (url,), "archive")]
    shutil.rmtree(workspace.data)
    assert proposed(workspace) == [("web:001", (url,), "index")]


def test_a_link_at_the_citation_is_the_last_resort(workspace):
    text = f"[web:1]({A}#top) and [the guide]({B}) [web:2], [web:4].\n\n[web:003]\n\n[web:003]: {C}"
    workspace.write("README.md", text)
    assert [urls for _, urls, _ in proposed(workspace)] == [(A,), (B,), (C,), ()]


def test_a_tag_was_first_cited_when_a_document_cited_it_outside_code(workspace):
    workspace.map(A)
    assert first_cited(workspace.root, SETTINGS, "web:001") is None
    for day, text in enumerate(["`[web:001]` [web:010]", "[WEB:1]", "More [web:001]"], 1):
        workspace.write("docs/adr/1.md", text)
        commit(workspace.root, f"2020-01-0{day}")
    assert first_cited(workspace.root, SETTINGS, "web:001.2") == "2020-01-02T12:00:00.000000Z"
    assert first_cited(workspace.root, SETTINGS, "web:002") is None
