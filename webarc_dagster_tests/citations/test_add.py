"""`webarc add`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from webarc_dagster.citations.add import add
from webarc_dagster_tests.support.mappings import SETTINGS, A, B, C, commit, entry, git, urls_of
from webarc_dagster_tests.support.project import article


def next_tag(workspace):
    return add(workspace.project, C, offline=True).key


def test_a_page_is_mapped_under_its_title_and_stored(workspace, site):
    workspace.map(A)
    url = site.serve("/a", article("Text.", title="Queue limits"))
    assert workspace.run("add", url).stdout == "web:002\n"
    assert (workspace.root / SETTINGS.file).read_text().endswith(f"— Queue limits\n- {url}\n")
    assert workspace.project.status("web:002")[0].raw_path == "raw/web/002-queue-limits.html"


def test_a_page_that_cannot_be_fetched_keeps_its_tag_and_says_so(workspace, site):
    found = workspace.json("add", site.url("/lost"), status=1)
    assert (found["tag"], found["label"], found["outcome"]) == ("web:001", "127.0.0.1 lost", "gone")


@pytest.mark.parametrize("url", [A, f"{A}#part", "HTTPS://EXAMPLE.org:443/a", f" <{A}> "])
def test_a_mapped_url_returns_its_key_and_changes_nothing(workspace, url):
    workspace.write(SETTINGS.file, entry(7, B, A))
    assert workspace.run("add", url).stdout == "web:007.2\n"
    assert (workspace.root / SETTINGS.file).read_text() == entry(7, B, A)


@pytest.mark.parametrize("url", ["example.org", "ftp://example.org/", "https://", ""])
def test_anything_but_a_web_url_is_refused(workspace, url):
    assert "not a whole" in workspace.run("add", url, status=2).stderr


@pytest.mark.parametrize(
    ("file", "text", "tag"),
    [
        (SETTINGS.file, f"```\n{entry(900, A)}```\n", "web:001"),
        (SETTINGS.file, entry(999, A) + entry(3, B), "web:1000"),
        (SETTINGS.file, entry(8), "web:009"),
        (SETTINGS.file, f"{entry(1, A)}<!-- {entry(8, B)}-->", "web:009"),
        (SETTINGS.file, f"{entry(1, A)}## Notes\n\nWe removed web:008 in May.", "web:009"),
        (
            SETTINGS.file,
            f"Up to web:99.\n\n```\n{entry(900, A)}```\n{entry(1, A)}",
            "web:002",
        ),
        (SETTINGS.file, f"<!-- {entry(1, A)}-->", "web:001"),
        (SETTINGS.index, json.dumps({"web:008.2": {"url": A}}), "web:009"),
        ("README.md", "[web:8] and `[web:900]`", "web:009"),
    ],
)
def test_the_tag_is_above_all_that_the_files_use(workspace, file, text, tag):
    workspace.write(file, text)
    assert next_tag(workspace) == tag


def test_a_tag_that_only_the_archive_has_is_not_used_again(workspace, site):
    workspace.map(None, site.serve("/a", article("Text.")))
    workspace.fetch()
    workspace.map()
    (workspace.root / SETTINGS.index).unlink()
    assert next_tag(workspace) == "web:003"


def test_a_tag_of_a_past_commit_on_any_branch_is_not_used_again(workspace):
    workspace.write(SETTINGS.file, f"```\n{entry(900, A)}```\n")
    commit(workspace.root)
    git(workspace.root, "switch", "--create", "side")
    for text in entry(41, A), entry(2, A):
        workspace.write(SETTINGS.file, text)
        commit(workspace.root)
    git(workspace.root, "switch", "main")
    assert next_tag(workspace) == "web:042"


def test_concurrent_adds_each_get_a_tag_and_one_url_gets_one(workspace):
    urls = [f"{A}{number % 6}" for number in range(12)]
    with ThreadPoolExecutor(12) as threads:
        keys = list(threads.map(lambda url: add(workspace.project, url, offline=True).key, urls))
    mapped = urls_of((workspace.root / SETTINGS.file).read_text())
    assert [mapped[key] for key in keys] == [[url] for url in urls]
    assert len(mapped) == 6


def test_a_linked_mapping_stays_a_link_with_its_mode(workspace):
    real, link = workspace.root / "real.md", workspace.root / SETTINGS.file
    link.rename(real).chmod(0o640)
    link.symlink_to(real)
    next_tag(workspace)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert urls_of(real.read_text()) == {"web:001": [C]}
